// The Intl services that deal in words. gen/words.js describes their tables.

const { pluralOf, readPrecision, round, toDecimal, toDigits } = require("./decimal.js");
const { NumberFormat } = require("./intl-number.js");
const { choice, defined, join, localeOf, unsupported } = require("./intl-options.js");
const native = require("./native.js");

const styles = ["long", "short", "narrow"];

class Collator {
  /** @param {unknown} locales @param {unknown} options */
  constructor(locales, options) {
    const [compare, resolved] = native.collator(locales, options);
    this.compare = compare;
    this.options = resolved;
  }

  resolvedOptions() {
    return JSON.parse(this.options);
  }
}

class PluralRules {
  /** @param {unknown} locales @param {any} options */
  constructor(locales, options = {}) {
    this.locale = localeOf(locales);
    this.type = choice(options, "type", ["cardinal", "ordinal"]);
    this.rules = this.locale.get(this.type);
    this.precision = readPrecision(options, 0, 3);
  }

  /** @param {unknown} value */
  select(value) {
    const exact = toDecimal(Number(value));
    if (typeof exact === "number") return "other";
    const { whole, fraction } = toDigits(round(exact, this.precision), this.precision);
    const isWholeOrdinal = this.type === "ordinal" && Number(fraction) === 0;
    return pluralOf(this.rules, { whole, fraction: isWholeOrdinal ? "" : fraction });
  }

  resolvedOptions() {
    const pluralCategories = [...this.rules.categories];
    return defined({ locale: this.locale.tag, type: this.type, ...this.precision, pluralCategories });
  }
}

class RelativeTimeFormat {
  /** @param {unknown} locales @param {any} options */
  constructor(locales, options = {}) {
    this.locale = localeOf(locales);
    this.style = choice(options, "style", styles);
    this.numeric = choice(options, "numeric", ["always", "auto"]);
    this.numbers = new NumberFormat(locales, { numberingSystem: options.numberingSystem });
    this.plurals = new PluralRules(locales);
  }

  /** @param {unknown} value @param {unknown} unit */
  format(value, unit) {
    return join(this.formatToParts(value, unit));
  }

  /** @param {unknown} value @param {unknown} units */
  formatToParts(value, units) {
    const [amount, unit] = [Number(value), String(units).replace(/s$/, "")];
    const words = this.locale.get(`relative:${unit}:${this.style}`);
    if (!words) throw new RangeError(`Invalid unit argument for format() '${units}'`);
    if (!Number.isFinite(amount)) throw new RangeError(`Invalid argument for format(): ${amount}`);
    if (this.numeric === "auto" && words.named[amount]) return [{ type: "literal", value: words.named[amount] }];
    const forms = amount < 0 || Object.is(amount, -0) ? words.past : words.future;
    const [before, after] = (forms[this.plurals.select(amount)] ?? forms.other).split("#");
    const number = this.numbers.formatToParts(Math.abs(amount)).map((part) => ({ ...part, unit }));
    const parts = [{ type: "literal", value: before }, ...number, { type: "literal", value: after }];
    return parts.filter((part) => part.value);
  }

  resolvedOptions() {
    return { locale: this.locale.tag, style: this.style, numeric: this.numeric, numberingSystem: "latn" };
  }
}

/** Spanish changes a conjunction before a word that starts with its sound. @param {string} separator @param {string} next */
function spanishSeparator(separator, next) {
  if (/^(i|hi(?![ae]))/i.test(next)) return separator.replace(" y ", " e ");
  return /^(o|ho|8|11( |$))/i.test(next) ? separator.replace(" o ", " u ") : separator;
}

class ListFormat {
  /** @param {unknown} locales @param {any} options */
  constructor(locales, options = {}) {
    this.locale = localeOf(locales);
    this.type = choice(options, "type", ["conjunction", "disjunction", "unit"]);
    this.style = choice(options, "style", styles);
  }

  /** @param {Iterable<unknown>} [list] */
  format(list) {
    return join(this.formatToParts(list));
  }

  /** @param {Iterable<unknown>} list */
  formatToParts(list = []) {
    const items = [...list];
    const [pair, start, middle, end] = this.locale.get(`list:${this.type}:${this.style}`);
    return items.flatMap((value, i) => {
      if (typeof value !== "string") throw new TypeError(`Iterable yielded ${String(value)} which is not a string`);
      let separator = items.length === 2 ? pair : i === 1 ? start : i === items.length - 1 ? end : middle;
      if (this.locale.tag.startsWith("es")) separator = spanishSeparator(separator, value);
      const element = { type: "element", value };
      return i > 0 && separator ? [{ type: "literal", value: separator }, element] : [element];
    });
  }

  resolvedOptions() {
    return { locale: this.locale.tag, type: this.type, style: this.style };
  }
}

class DisplayNames {
  /** @param {unknown} locales @param {any} options */
  constructor(locales, options = {}) {
    const locale = localeOf(locales);
    if (options.type === undefined) throw new TypeError("Intl.DisplayNames needs the option type");
    this.options = {
      locale: locale.tag,
      style: choice(options, "style", ["long"]),
      type: choice(options, "type", ["region", "language"]),
      fallback: choice(options, "fallback", ["code", "none"]),
    };
    this.names = locale.get("names:" + this.options.type) ?? unsupported(`Intl.DisplayNames in ${locale.tag}`);
  }

  /** @param {string} code */
  of(code) {
    const { type, fallback } = this.options;
    if (!/^[a-z]{2}$/i.test(code)) throw new RangeError(`the ${type} "${code}" is not supported; use two letters`);
    return this.names[type === "language" ? code.toLowerCase() : code] ?? (fallback === "code" ? code : undefined);
  }

  resolvedOptions() {
    return { ...this.options };
  }
}

module.exports = { Collator, DisplayNames, ListFormat, PluralRules, RelativeTimeFormat };
