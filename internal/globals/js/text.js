// Between text and bytes, as the web does it.

const { DOMException } = require("./exception.js");
const native = require("./native.js");

/** @param {unknown} data */
function btoa(data) {
  const text = String(data);
  if (/[\u0100-\uffff]/.test(text)) {
    throw new DOMException('btoa takes only Latin-1; use Buffer.from(text).toString("base64")', "InvalidCharacterError");
  }
  return native.decode(new Uint8Array(native.encode(text, "latin1")), "base64");
}

/** @param {unknown} data */
function atob(data) {
  let text = String(data).replace(/[\t\n\f\r ]+/g, "");
  if (text.length % 4 === 0 && text.endsWith("=")) text = text.slice(0, text.endsWith("==") ? -2 : -1);
  if (text.length % 4 === 1 || /[^A-Za-z0-9+/]/.test(text)) {
    throw new DOMException("The string to be decoded is not correctly encoded.", "InvalidCharacterError");
  }
  return native.decode(new Uint8Array(native.encode(text, "base64")), "latin1");
}

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return new Uint8Array(native.encode(String(text), "utf8"));
  }

  /** @param {string} text @param {Uint8Array} target */
  encodeInto(text, target) {
    const bytes = this.encode(text);
    let written = Math.min(bytes.length, target.length);
    while ((bytes[written] & 0xc0) === 0x80) written--;
    target.set(bytes.subarray(0, written));
    return { read: native.decode(bytes.subarray(0, written), "utf8").length, written };
  }
}

/** How many bytes at the end begin a UTF-8 character that is still to be finished. @param {Uint8Array} bytes */
function unfinishedUTF8(bytes) {
  for (let back = 1; back <= 3 && back <= bytes.length; back++) {
    const byte = bytes[bytes.length - back];
    if ((byte & 0xc0) !== 0x80) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1) ? back : 0;
  }
  return 0;
}

/** @param {Uint8Array} bytes */
function unfinishedUTF16(bytes) {
  const odd = bytes.length % 2;
  return (bytes[bytes.length - odd - 1] & 0xfc) === 0xd8 ? odd + 2 : odd;
}

const encodings = [
  { name: "utf-8", labels: /^utf-?8$/, codec: "utf8", unfinished: unfinishedUTF8 },
  { name: "utf-16le", labels: /^utf-16(le)?$/, codec: "utf16le", unfinished: unfinishedUTF16 },
  { name: "windows-1252", labels: /^(latin1|iso-?8859-1|(us-)?ascii|(windows-|cp)1252)$/, codec: "windows-1252" },
];

/** @param {unknown} input */
function toBytes(input) {
  if (input instanceof ArrayBuffer) return new Uint8Array(input);
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  throw new TypeError("TextDecoder needs an ArrayBuffer or a view of one, such as a Uint8Array");
}

class TextDecoder {
  #encoding;
  #fatal;
  #ignoreBOM;
  #held = new Uint8Array(0); // the start of a character, from the previous chunk
  #started = false;

  /** @param {string} label @param {{fatal?: boolean, ignoreBOM?: boolean}} [options] */
  constructor(label = "utf-8", options) {
    const encoding = encodings.find(({ labels }) => labels.test(String(label).trim().toLowerCase()));
    if (!encoding) throw new RangeError(`The "${label}" encoding is not supported; use utf-8, utf-16le or latin1`);
    this.#encoding = encoding;
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
  }

  get encoding() {
    return this.#encoding.name;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  /** @param {unknown} input @param {{stream?: boolean}} [options] */
  decode(input = new Uint8Array(0), options) {
    const chunk = toBytes(input);
    const bytes = new Uint8Array(this.#held.length + chunk.length);
    bytes.set(this.#held);
    bytes.set(chunk, this.#held.length);
    const end = bytes.length - (options?.stream ? (this.#encoding.unfinished?.(bytes) ?? 0) : 0);
    this.#held = bytes.slice(end);
    const dropMark = !this.#started && !this.#ignoreBOM;
    this.#started = Boolean(options?.stream) && (this.#started || end > 0);
    const text = this.#convert(bytes.subarray(0, end));
    return dropMark && text[0] === "\ufeff" ? text.slice(1) : text;
  }

  /** @param {Uint8Array} bytes */
  #convert(bytes) {
    const { name, codec } = this.#encoding;
    let text = native.decode(bytes, codec);
    if (codec === "utf16le") text = text.toWellFormed() + (bytes.length % 2 ? "\ufffd" : "");
    if (this.#fatal && text.includes("\ufffd")) {
      // The data may hold that character in earnest, and then it encodes back to the same bytes.
      const again = new Uint8Array(native.encode(text, codec));
      if (native.decode(again, "hex") !== native.decode(bytes, "hex")) {
        throw new TypeError(`The encoded data was not valid for encoding ${name}`);
      }
    }
    return text;
  }
}

module.exports = { TextDecoder, TextEncoder, atob, btoa };
