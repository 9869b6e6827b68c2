// What every Intl service needs: the locale's table, and checked options.

const native = require("./native.js");

/**
 * @typedef {object} Locale
 * @property {string} tag
 * @property {(key: string) => any} get an entry of its table, or null
 */

/** @param {string} name @returns {(key: string) => any} */
function table(name) {
  const entries = new Map();
  return (key) => {
    if (!entries.has(key)) entries.set(key, JSON.parse(native.lookup(name, key)));
    return entries.get(key);
  };
}

const common = table("common");

/** @type {Map<string, Locale>} */
const known = new Map();

/** @param {unknown} locales @returns {Locale} */
function localeOf(locales) {
  const requested = native.requestedTag(locales);
  let locale = known.get(requested);
  if (!locale) {
    const [tag, name] = native.locale(requested);
    known.set(requested, (locale = { tag, get: table(name) }));
  }
  return locale;
}

/** @param {string} what @returns {never} */
function unsupported(what) {
  throw new RangeError(`${what} is not supported`);
}

/**
 * Reads an option that has a fixed set of values, the first being its default.
 * @param {any} options @param {string} name @param {unknown[]} values @returns {any}
 */
function choice(options, name, values) {
  const value = options[name];
  if (value === undefined) return values[0];
  if (values.includes(String(value))) return String(value);
  throw new RangeError(`${name}: "${value}" is not supported; use ${values.filter(Boolean).join(", ")}`);
}

/** @param {any} options @param {string} name @param {number} least @param {number} most */
function integer(options, name, least, most) {
  const value = options[name];
  if (value === undefined) return undefined;
  if (!(value >= least && value <= most)) throw new RangeError(`${name} value is out of range.`);
  return Math.floor(value);
}

/** @param {{value: string}[]} parts */
function join(parts) {
  let text = "";
  for (let i = 0; i < parts.length; i++) text += parts[i].value;
  return text;
}

/** Drops the undefined properties. @param {object} options */
function defined(options) {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

/**
 * Wraps a formatter's constructor so that the toLocale methods, called in a loop
 * with the same arguments, build it once.
 * @template T
 * @param {(locales: unknown, options: any) => T} create
 * @returns {(locales: unknown, options: any) => T}
 */
function memoize(create) {
  /** @type {Map<string, T>} */
  const made = new Map();
  return (locales, options) => {
    let key = native.requestedTag(locales);
    if (options !== undefined) {
      if (Object.getPrototypeOf(options) !== Object.prototype) return create(locales, options);
      for (const name in options) key += `\n${name} ${typeof options[name]} ${options[name]}`;
    }
    let formatter = made.get(key);
    if (!formatter) {
      if (made.size >= 256) made.clear();
      made.set(key, (formatter = create(locales, options)));
    }
    return formatter;
  };
}

module.exports = { choice, common, defined, integer, join, localeOf, memoize, unsupported };
