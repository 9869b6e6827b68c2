// The Intl namespace: public faces for the formatters, whose fields stay out of sight.

const { DateTimeFormat } = require("./intl-date.js");
const { NumberFormat } = require("./intl-number.js");
const { unsupported } = require("./intl-options.js");
const { Collator, DisplayNames, ListFormat, PluralRules, RelativeTimeFormat } = require("./intl-words.js");
const native = require("./native.js");

const Intl = Object.defineProperty({}, Symbol.toStringTag, { value: "Intl", configurable: true });

/** @param {object} on @param {PropertyKey} name @param {any} value */
function define(on, name, value) {
  void value.prototype; // goja adds it on first read, which would later look like a change
  Object.defineProperty(on, name, { value, writable: true, configurable: true });
}

/** @param {string} what */
function refusal(what) {
  return function () {
    unsupported(what);
  };
}

/** @param {string | string[]} locales */
function supportedLocalesOf(locales = []) {
  return [locales].flat().map(native.spelling).filter(Boolean);
}

/**
 * Adds a constructor, which also works without `new`.
 * @param {new (locales: unknown, options: any) => any} Formatter
 * @param {{bound?: string, methods?: string[], missing?: string[]}} members bound works detached from its object
 */
function addService(Formatter, { bound, methods = [], missing = [] }) {
  /** @type {WeakMap<object, {formatter: any, detached?: Function}>} */
  const hidden = new WeakMap();
  /** @param {object} face */
  const behind = (face) => {
    const found = hidden.get(face);
    if (!found) throw new TypeError(`this is not an Intl.${Formatter.name}`);
    return found;
  };
  /** @param {unknown} locales @param {unknown} options */
  function Service(locales, options) {
    const face = Object.create((new.target ?? Service).prototype);
    const formatter = new Formatter(locales, options);
    hidden.set(face, { formatter, detached: bound && formatter[bound].bind(formatter) });
    return face;
  }
  const { prototype } = Service;
  for (const name of [...methods, "resolvedOptions"]) {
    /** @this {object} @param {unknown[]} args */
    const method = function (...args) {
      return behind(this).formatter[name](...args);
    };
    define(prototype, name, method);
  }
  if (bound) {
    Object.defineProperty(prototype, bound, {
      configurable: true,
      get() {
        return behind(this).detached;
      },
    });
  }
  for (const name of missing) define(prototype, name, refusal(`Intl.${Formatter.name}'s ${name}`));
  define(prototype, Symbol.toStringTag, "Intl." + Formatter.name);
  define(Service, "name", Formatter.name);
  define(Service, "supportedLocalesOf", supportedLocalesOf);
  define(Intl, Formatter.name, Service);
}

const ranges = ["formatRange", "formatRangeToParts"];
addService(Collator, { bound: "compare" });
addService(DateTimeFormat, { bound: "format", methods: ["formatToParts"], missing: ranges });
addService(DisplayNames, { methods: ["of"] });
addService(ListFormat, { methods: ["format", "formatToParts"] });
addService(NumberFormat, { bound: "format", methods: ["formatToParts"], missing: ranges });
addService(PluralRules, { methods: ["select"], missing: ["selectRange"] });
addService(RelativeTimeFormat, { methods: ["format", "formatToParts"] });
for (const name of ["Locale", "Segmenter", "getCanonicalLocales", "supportedValuesOf"]) {
  define(Intl, name, refusal("Intl." + name));
}

module.exports = { Intl };
