// The URL Standard's host parser. Its functions return null for what is invalid.

const native = require("./native.js");
const { percentDecode, percentEncode } = require("./percent.js");

/** @param {string} text @param {boolean} special whether the scheme is one of the web's own */
function parseHost(text, special) {
  if (text.startsWith("[")) return text.endsWith("]") ? parseIPv6(text.slice(1, -1)) : null;
  if (!special) return /[\0 #/:<>?@[\\\]^|]/.test(text) ? null : percentEncode(text, "opaque");
  const decoded = percentDecode(text);
  const host = /[^ -~]|xn--/i.test(decoded) ? native.asciiHost(decoded) : decoded.toLowerCase();
  if (host === "" || /[^!-~]|[#%/:<>?@[\\\]^|]/.test(host)) return null;
  return /(^|\.)(\d+|0x[0-9a-f]*)\.?$/.test(host) ? parseIPv4(host) : host;
}

/** @param {string} text */
function parseIPv4(text) {
  const numbers = text.replace(/\.$/, "").split(".").map((part) => {
    if (/^0x[0-9a-f]*$/.test(part)) return parseInt("0" + part.slice(2), 16);
    if (/^0[0-7]*$/.test(part)) return parseInt(part, 8);
    return /^[1-9]\d*$/.test(part) ? Number(part) : NaN;
  });
  const last = numbers.pop() ?? NaN; // fills all the bytes that are left
  if (numbers.length > 3 || !numbers.every((number) => number < 256) || !(last < 256 ** (4 - numbers.length))) return null;
  const address = numbers.reduce((sum, number, i) => sum + number * 256 ** (3 - i), last);
  return [24, 16, 8, 0].map((bits) => (address >>> bits) & 0xff).join(".");
}

/** @param {string} text */
function parseIPv6(text) {
  const inHex = text.replace(/:(\d+)\.(\d+)\.(\d+)\.(\d+)$/, (whole, ...groups) => {
    const [a, b, c, d] = groups.map(Number);
    return Math.max(a, b, c, d) > 255 ? whole : `:${(a * 256 + b).toString(16)}:${(c * 256 + d).toString(16)}`;
  });
  const [head, tail, extra] = inHex.split("::").map((half) => (half ? half.split(":") : []));
  const gap = 8 - head.length - (tail?.length ?? 0);
  if (extra || (tail ? gap < 1 : gap !== 0)) return null;
  const pieces = [...head, ...Array(gap).fill("0"), ...(tail ?? [])];
  if (!pieces.every((piece) => /^[0-9a-f]{1,4}$/i.test(piece))) return null;
  const full = `:${pieces.map((piece) => parseInt(piece, 16).toString(16)).join(":")}:`;
  const [longestZeros] = (full.match(/(?::0){2,}:/g) ?? []).sort((a, b) => b.length - a.length);
  const short = longestZeros ? full.replace(longestZeros, "::") : full;
  return `[${short.slice(short.startsWith("::") ? 0 : 1, short.endsWith("::") ? undefined : -1)}]`;
}

module.exports = { parseHost };
