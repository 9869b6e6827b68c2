// The parts of the language that goja lacks.

/** @param {any} items @param {(item: unknown, index: number) => unknown} [map] @param {unknown} [self] */
async function fromAsync(items, map, self) {
  if (map !== undefined && typeof map !== "function") throw new TypeError(`${String(map)} is not a function`);
  /** @type {unknown[]} */
  const list = [];
  const add = async (/** @type {unknown} */ item) => list.push(map ? await map.call(self, item, list.length) : item);
  if (!items[Symbol.asyncIterator]) {
    for (const item of items[Symbol.iterator] ? items : Array.from(items)) await add(await item);
    return list;
  }
  const iterator = items[Symbol.asyncIterator]();
  for (let step = await iterator.next(); !step.done; step = await iterator.next()) {
    try {
      await add(step.value);
    } catch (error) {
      await iterator.return?.();
      throw error;
    }
  }
  return list;
}

/** @this {any[]} @param {unknown} locales @param {unknown} options */
function listToLocaleString(locales, options) {
  return Array.from(this, (item) => item?.toLocaleString(locales, options)).join(",");
}

/** An Error already has the stack of its construction. @param {object} target */
function captureStackTrace(target) {
  if ("stack" in target) return;
  const value = Error.prototype.toString.call(target);
  Object.defineProperty(target, "stack", { value, writable: true, configurable: true });
}

/** Never lets go, since a replay has to see what the first run saw. */
class WeakRef {
  #target;

  /** @param {object} target */
  constructor(target) {
    if (Object(target) !== target) throw new TypeError("WeakRef: the target must be an object");
    this.#target = target;
  }

  deref() {
    return this.#target;
  }
}

module.exports = { WeakRef, captureStackTrace, fromAsync, listToLocaleString };
