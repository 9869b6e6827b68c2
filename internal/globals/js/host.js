// The globals that draw on the host's clock and randomness.

const native = require("./native.js");

/** @param {number} range */
const below = (range) => Math.floor(native.random() * range);
/** @param {number} digits */
const hex = (digits) => below(16 ** digits).toString(16).padStart(digits, "0");

const crypto = {
  randomUUID() {
    return `${hex(8)}-${hex(4)}-4${hex(3)}-${"89ab"[below(4)]}${hex(3)}-${hex(4)}${hex(8)}`;
  },

  /** @param {ArrayBufferView} array */
  getRandomValues(array) {
    if (!ArrayBuffer.isView(array) || /Float|DataView/.test(Object.prototype.toString.call(array))) {
      throw new TypeError("getRandomValues needs a typed array of integers");
    }
    if (array.byteLength > 65536) throw new RangeError("getRandomValues fills at most 65,536 bytes");
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    for (let i = 0; i < bytes.length; i++) bytes[i] = below(256);
    return array;
  },
};

const performance = {
  now() {
    return native.elapsed();
  },
};

module.exports = { crypto, performance };
