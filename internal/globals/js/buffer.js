// Node's Buffer.

const native = require("./native.js");

const codecs = new Map([
  ...["utf8", "hex", "base64", "base64url", "latin1", "ascii", "utf16le"].map((name) => /** @type {const} */ ([name, name])),
  ["utf-8", "utf8"],
  ["binary", "latin1"],
  ["utf-16le", "utf16le"],
  ["ucs2", "utf16le"],
  ["ucs-2", "utf16le"],
]);

/** @param {unknown} encoding */
function codecOf(encoding) {
  const codec = codecs.get(String(encoding || "utf8").toLowerCase());
  if (!codec) throw new TypeError(`Unknown encoding: ${encoding}`);
  return codec;
}

/** @param {Uint8Array} bytes */
const asText = (bytes) => native.decode(bytes, "latin1");

/** What fill and the searches take: a byte, a string or bytes. @param {unknown} value @param {unknown} encoding */
function toPattern(value, encoding) {
  return typeof value === "number" ? Uint8Array.of(value) : Buffer.from(value, encoding);
}

/** Node's methods differ in type from those that they override. @type {new (...args: any[]) => any} */
const Bytes = Uint8Array;

class Buffer extends Bytes {
  /** @param {any} source @param {any} [encodingOrOffset] @param {number} [length] */
  constructor(source, encodingOrOffset, length) {
    if (typeof source === "string") super(native.encode(source, codecOf(encodingOrOffset)));
    else super(source, encodingOrOffset, length);
  }

  /** @param {any} source @param {any} [encodingOrOffset] @param {number} [length] @returns {any} */
  static from(source, encodingOrOffset, length) {
    if (typeof source === "string" || source instanceof ArrayBuffer) return new Buffer(source, encodingOrOffset, length);
    if (typeof source === "object" && typeof source?.length === "number") return new Buffer(source);
    if (source?.type === "Buffer" && Array.isArray(source.data)) return new Buffer(source.data);
    throw new TypeError(`Buffer.from needs a string, bytes or an array, not ${source === null ? null : typeof source}`);
  }

  /** @param {number} size @param {unknown} [fill] @param {string} [encoding] */
  static alloc(size, fill, encoding) {
    if (typeof size !== "number") throw new TypeError("The size of a Buffer must be a number");
    return fill === undefined ? new Buffer(size) : new Buffer(size).fill(fill, 0, size, encoding);
  }

  /** @param {number} size */
  static allocUnsafe(size) {
    return Buffer.alloc(size);
  }

  /** @param {any} source @param {string} [encoding] @returns {number} */
  static byteLength(source, encoding) {
    if (source instanceof ArrayBuffer || ArrayBuffer.isView(source)) return source.byteLength;
    if (typeof source !== "string") throw new TypeError(`Buffer.byteLength needs a string or bytes, not ${typeof source}`);
    return native.encode(source, codecOf(encoding)).byteLength;
  }

  /** @param {Uint8Array[]} list @param {number} length */
  static concat(list, length = list.reduce((sum, item) => sum + item.length, 0)) {
    const whole = new Buffer(length);
    let at = 0;
    for (const item of list) {
      if (!(item instanceof Uint8Array)) throw new TypeError("Buffer.concat needs a list of Buffers or Uint8Arrays");
      at += Buffer.prototype.copy.call(item, whole, at);
    }
    return whole;
  }

  /** @param {any} a @param {any} b */
  static compare(a, b) {
    const [left, right] = [asText(a), asText(b)];
    return left < right ? -1 : Number(left > right);
  }

  /** @param {unknown} value */
  static isBuffer(value) {
    return value instanceof Buffer;
  }

  /** @param {unknown} encoding */
  static isEncoding(encoding) {
    return codecs.has(String(encoding).toLowerCase());
  }

  /** @param {string} [encoding] @param {number} start @param {number} end */
  toString(encoding, start = 0, end = this.length) {
    return native.decode(this.subarray(Math.max(start, 0), Math.max(end, 0)), codecOf(encoding));
  }

  toJSON() {
    return { type: "Buffer", data: Array.from(/** @type {any} */ (this)) };
  }

  /** Shares memory, unlike a Uint8Array's. @param {number} [start] @param {number} [end] */
  slice(start, end) {
    return this.subarray(start, end);
  }

  /** @param {Uint8Array} other */
  equals(other) {
    return Buffer.compare(this, other) === 0;
  }

  /** @param {Uint8Array} other @param {number} [otherStart] @param {number} [otherEnd] @param {number} [start] @param {number} [end] */
  compare(other, otherStart, otherEnd, start, end) {
    return Buffer.compare(this.subarray(start, end), other.subarray(otherStart, otherEnd));
  }

  /** @param {any} target @param {number} at @param {number} [start] @param {number} [end] @returns {number} */
  copy(target, at = 0, start, end) {
    const bytes = this.subarray(start, end).subarray(0, Math.max(target.length - at, 0));
    if (bytes.length > 0) target.set(bytes, at);
    return bytes.length;
  }

  /** @param {string} text @param {any[]} rest [offset[, length]][, encoding] */
  write(text, ...rest) {
    const codec = codecOf(typeof rest.at(-1) === "string" ? rest.pop() : undefined);
    const [offset = 0, length = Infinity] = rest;
    if (!(offset >= 0 && offset <= this.length)) throw new RangeError(`The offset ${offset} is outside the Buffer`);
    const bytes = new Buffer(text, codec);
    let count = Math.min(bytes.length, length, this.length - offset);
    if (codec === "utf16le") count -= count % 2;
    while (codec === "utf8" && (bytes[count] & 0xc0) === 0x80) count--; // whole characters only
    return bytes.copy(this, offset, 0, count);
  }

  /** @param {unknown} value @param {any[]} rest [start[, end]][, encoding] */
  fill(value, ...rest) {
    const pattern = toPattern(value, typeof rest.at(-1) === "string" ? rest.pop() : undefined);
    const range = this.subarray(rest[0], rest[1]);
    if (pattern.length <= 1) Uint8Array.prototype.fill.call(range, pattern[0] ?? 0);
    else for (let i = 0; i < range.length; i++) range[i] = pattern[i % pattern.length];
    return this;
  }

  /** @param {unknown} value @param {any} [from] @param {string} [encoding] @returns {number} */
  indexOf(value, from, encoding) {
    if (typeof from === "string") return this.indexOf(value, 0, from);
    if (typeof value === "number") return super.indexOf(value & 0xff, from);
    return this.toString("latin1").indexOf(asText(toPattern(value, encoding)), from < 0 ? this.length + from : from);
  }

  /** @param {unknown} value @param {any} [from] @param {string} [encoding] @returns {number} */
  lastIndexOf(value, from, encoding) {
    if (typeof from === "string") return this.lastIndexOf(value, undefined, from);
    return this.toString("latin1").lastIndexOf(asText(toPattern(value, encoding)), from < 0 ? this.length + from : from);
  }

  /** @param {unknown} value @param {any} [from] @param {string} [encoding] */
  includes(value, from, encoding) {
    return this.indexOf(value, from, encoding) >= 0;
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    const more = this.length > 50 ? ` ... ${this.length - 50} more bytes` : "";
    return `<Buffer ${this.toString("hex", 0, 50).replace(/../g, "$& ").trimEnd()}${more}>`;
  }
}

/**
 * Adds readName and writeName, such as readUInt16LE.
 * @param {string} name @param {string} type DataView's name for it @param {number} size @param {boolean} littleEndian
 */
function addNumberMethods(name, type, size, littleEndian) {
  /** @param {Buffer} buffer @param {number} offset @returns {any} */
  const viewAt = (buffer, offset) => {
    if (!(offset >= 0 && offset + size <= buffer.length)) throw new RangeError(`The offset ${offset} is outside the Buffer`);
    return new DataView(buffer.buffer, buffer.byteOffset + offset, size);
  };
  const methods = {
    /** @this {Buffer} */
    ["read" + name](offset = 0) {
      return viewAt(this, offset)["get" + type](0, littleEndian);
    },
    /** @this {Buffer} @param {number} value */
    ["write" + name](value, offset = 0) {
      const least = type.includes("Int") ? -(2 ** (8 * size - 1)) : 0;
      if (!type.startsWith("Float") && (value < least || value >= least + 2 ** (8 * size))) {
        throw new RangeError(`The value ${value} is out of range for ${name}`);
      }
      viewAt(this, offset)["set" + type](0, value, littleEndian);
      return offset + size;
    },
  };
  Object.assign(Buffer.prototype, methods);
}

for (const type of "Int8 Uint8 Int16 Uint16 Int32 Uint32 BigInt64 BigUint64 Float32 Float64".split(" ")) {
  const size = Number(type.replace(/\D+/, "")) / 8;
  const name = type === "Float32" ? "Float" : type === "Float64" ? "Double" : type;
  for (const spelling of new Set([name, name.replace("Uint", "UInt")])) {
    for (const order of size === 1 ? [""] : ["LE", "BE"]) addNumberMethods(spelling + order, type, size, order === "LE");
  }
}

module.exports = { Buffer };
