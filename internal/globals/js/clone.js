const { DOMException } = require("./exception.js");

/** @typedef {Map<unknown, unknown>} Copies each object met so far, and its copy */

const errorTypes = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const typedArray = Object.getPrototypeOf(Uint8Array);

/** @param {unknown} value @param {{transfer?: unknown[]}} [options] */
function structuredClone(value, options) {
  if (options?.transfer?.length) throw new TypeError("structuredClone's transfer option is not supported");
  return clone(value, new Map());
}

/** @param {string} what @returns {never} */
function refuse(what) {
  throw new DOMException(`${what} could not be cloned.`, "DataCloneError");
}

/** @param {any} value @param {Copies} copies @returns {any} */
function clone(value, copies) {
  if (typeof value === "function" || typeof value === "symbol") refuse(String(value));
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  const isPlain = Object.getPrototypeOf(value) === Object.prototype;
  const special = isPlain || Array.isArray(value) ? undefined : cloneBuiltin(value, copies);
  if (special) return special;
  /** @type {any} */
  const copy = Array.isArray(value) ? new Array(value.length) : {};
  copies.set(value, copy);
  for (const key of Object.keys(value)) {
    const item = clone(value[key], copies);
    if (key !== "__proto__") copy[key] = item;
    else Object.defineProperty(copy, key, { value: item, writable: true, enumerable: true, configurable: true });
  }
  return copy;
}

/** @param {any} value @param {Copies} copies @returns {object | undefined} nothing for an instance of the script's own class */
function cloneBuiltin(value, copies) {
  if (value instanceof Promise) refuse("A Promise (missing await?)");
  if (value instanceof WeakMap || value instanceof WeakSet) refuse("A weak collection");
  const copy = shellOf(value, copies);
  if (!copy) return undefined;
  copies.set(value, copy);
  if (value instanceof Map) {
    for (const [key, item] of value) copy.set(clone(key, copies), clone(item, copies));
  } else if (value instanceof Set) {
    for (const item of value) copy.add(clone(item, copies));
  } else if (value instanceof Error) {
    for (const key of /** @type {const} */ (["stack", "cause"])) {
      if (!(key in value)) continue;
      Object.defineProperty(copy, key, { value: clone(value[key], copies), writable: true, configurable: true });
    }
  }
  return copy;
}

/** A copy of a built-in object, without what may lead back to it. @param {any} value @param {Copies} copies @returns {any} */
function shellOf(value, copies) {
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof Error) return new (errorTypes.find(({ name }) => name === value.name) ?? Error)(value.message);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (value instanceof DataView) return new DataView(clone(value.buffer, copies), value.byteOffset, value.byteLength);
  if (value instanceof typedArray) {
    let type = value.constructor; // a Buffer becomes a Uint8Array
    while (Object.getPrototypeOf(type) !== typedArray) type = Object.getPrototypeOf(type);
    return new type(clone(value.buffer, copies), value.byteOffset, value.length);
  }
  return [Number, String, Boolean, BigInt].some((type) => value instanceof type) ? Object(value.valueOf()) : undefined;
}

module.exports = { structuredClone };
