const { percentDecode, percentEncode } = require("./percent.js");

/** @typedef {[string, string]} Pair */

/** @param {string} query @returns {Pair[]} */
function parse(query) {
  const fields = query.replaceAll("+", " ").split("&").filter(Boolean);
  return fields.map((field) => {
    const [name, ...value] = field.split("=");
    return [percentDecode(name), percentDecode(value.join("="))];
  });
}

/** @param {any} init @returns {Pair[]} */
function pairsOf(init) {
  if (typeof init !== "object" || init === null) return parse(String(init ?? "").replace(/^\?/, ""));
  return Array.from(init[Symbol.iterator] ? init : Object.entries(init), (/** @type {any} */ pair) => {
    const items = typeof pair === "object" ? [...pair] : [];
    if (items.length !== 2) throw new TypeError("Each query pair must be an iterable [name, value] tuple");
    return [String(items[0]), String(items[1])];
  });
}

/**
 * Ties parameters to a URL: gives them its query, and has them report changes.
 * @type {(params: URLSearchParams, query: string, onChange: (query: string) => void) => void}
 */
let attach;

class URLSearchParams {
  #pairs;
  /** @type {((query: string) => void) | undefined} */
  #onChange;

  static {
    attach = (params, query, onChange) => {
      params.#pairs = parse(query);
      params.#onChange = onChange;
    };
  }

  /** @param {unknown} [init] */
  constructor(init) {
    this.#pairs = pairsOf(init);
  }

  #changed() {
    this.#onChange?.(this.toString());
  }

  /** @param {unknown} name @param {unknown} [value] */
  #matcher(name, value) {
    return (/** @type {Pair} */ pair) => pair[0] === String(name) && (value === undefined || pair[1] === String(value));
  }

  get size() {
    return this.#pairs.length;
  }

  /** @param {unknown} name @param {unknown} value */
  append(name, value) {
    this.#pairs.push([String(name), String(value)]);
    this.#changed();
  }

  /** @param {unknown} name @param {unknown} [value] */
  delete(name, value) {
    const matches = this.#matcher(name, value);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#changed();
  }

  /** @param {unknown} name */
  get(name) {
    return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
  }

  /** @param {unknown} name */
  getAll(name) {
    return this.#pairs.filter(this.#matcher(name)).map((pair) => pair[1]);
  }

  /** @param {unknown} name @param {unknown} [value] */
  has(name, value) {
    return this.#pairs.some(this.#matcher(name, value));
  }

  /** @param {unknown} name @param {unknown} value */
  set(name, value) {
    const matches = this.#matcher(name);
    const first = this.#pairs.findIndex(matches);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#pairs.splice(first < 0 ? this.size : first, 0, [String(name), String(value)]);
    this.#changed();
  }

  sort() {
    this.#pairs.sort(([a], [b]) => (a < b ? -1 : Number(a > b)));
    this.#changed();
  }

  /** @param {(value: string, name: string, params: URLSearchParams) => void} visit @param {unknown} [self] */
  forEach(visit, self) {
    for (const [name, value] of this.entries()) visit.call(self, value, name, this);
  }

  *entries() {
    for (let i = 0; i < this.#pairs.length; i++) yield [...this.#pairs[i]];
  }

  *keys() {
    for (const [name] of this.entries()) yield name;
  }

  *values() {
    for (const [, value] of this.entries()) yield value;
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    const fields = this.#pairs.map(([name, value]) => `${percentEncode(name, "form")}=${percentEncode(value, "form")}`);
    return fields.join("&").replaceAll(" ", "+");
  }

  /** Without a tag, a cell that ends with one would show an empty object. */
  get [Symbol.toStringTag]() {
    return "URLSearchParams";
  }

  /** @param {number} _depth @param {object} _options @param {(value: unknown) => string} inspect */
  [Symbol.for("nodejs.util.inspect.custom")](_depth, _options, inspect) {
    const items = this.#pairs.map((pair) => pair.map(inspect).join(" => "));
    return items.length > 0 ? `URLSearchParams { ${items.join(", ")} }` : "URLSearchParams {}";
  }
}

module.exports = { URLSearchParams, attach };
