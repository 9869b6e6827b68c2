// Percent-encoding as the URL Standard defines it. Each set also takes in the
// controls and all that is not ASCII.

const native = require("./native.js");

const sets = {
  opaque: /[^ -~]+/g,
  fragment: /(?:[^!-~]|["<>`])+/g,
  query: /(?:[^!-~]|["#<>])+/g,
  specialQuery: /(?:[^!-~]|["#<>'])+/g,
  path: /(?:[^!-~]|["#<>?`{}])+/g,
  userinfo: /(?:[^!-~]|["#<>?`{}/:;=@[\\\]^|])+/g,
  form: /[^\w*. -]+/g,
};

/** @param {string} text */
function escapeAll(text) {
  const hex = native.decode(new Uint8Array(native.encode(text, "utf8")), "hex");
  return hex.toUpperCase().replace(/../g, "%$&");
}

/** @param {string} text @param {keyof typeof sets} set */
function percentEncode(text, set) {
  return text.replace(sets[set], escapeAll);
}

/** Unlike decodeURIComponent, never fails. @param {string} text */
function percentDecode(text) {
  if (!text.includes("%")) return text;
  return text.replace(/(?:%[0-9a-f]{2})+/gi, (run) => {
    return native.decode(new Uint8Array(native.encode(run.replaceAll("%", ""), "hex")), "utf8");
  });
}

module.exports = { percentDecode, percentEncode };
