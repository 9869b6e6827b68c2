// Intl.NumberFormat. gen/numbers.js describes the templates.

const { pluralOf, readPrecision, round, shift, toDecimal, toDigits } = require("./decimal.js");
const { choice, common, defined, join, localeOf, memoize, unsupported } = require("./intl-options.js");

/**
 * @typedef {import("./decimal.js").Decimal} Decimal
 * @typedef {import("./decimal.js").Digits} Digits
 * @typedef {{type: string, value: string}} Part
 * @typedef {Record<string, string>} Forms templates by plural category
 */

const currencyDisplays = ["symbol", "narrowSymbol", "code", "name"];

/** @param {any} options */
function readStyle(options) {
  const style = choice(options, "style", ["decimal", "percent", "currency", "unit"]);
  if (style === "currency") {
    if (options.currency === undefined) throw new TypeError("Currency code is required with currency style.");
    if (!/^[a-z]{3}$/i.test(options.currency)) throw new RangeError(`Invalid currency code : ${options.currency}`);
    return {
      style,
      currency: String(options.currency).toUpperCase(),
      currencyDisplay: choice(options, "currencyDisplay", currencyDisplays),
      currencySign: choice(options, "currencySign", ["standard", "accounting"]),
    };
  }
  if (style !== "unit") return { style };
  if (options.unit === undefined) throw new TypeError("Unit is required with unit style.");
  return { style, unit: String(options.unit), unitDisplay: choice(options, "unitDisplay", ["short", "narrow", "long"]) };
}

/** @param {any} options @param {boolean} compact */
function readGrouping(options, compact) {
  const { useGrouping } = options;
  if (useGrouping === undefined) return compact ? "min2" : "auto";
  if (useGrouping === true) return "always";
  return useGrouping ? choice(options, "useGrouping", ["auto", "always", "min2"]) : false;
}

/** @param {any} options */
function readOptions(options) {
  const style = readStyle(options);
  const notation = choice(options, "notation", ["standard", "compact", "scientific", "engineering"]);
  const compact = notation === "compact";
  const least = style.currency ? (common("digits:" + style.currency) ?? 2) : 0;
  return {
    numberingSystem: choice(options, "numberingSystem", ["latn"]),
    ...style,
    ...readPrecision(options, least, style.style === "percent" || style.currency ? least : 3, compact),
    useGrouping: readGrouping(options, compact),
    notation,
    compactDisplay: compact ? choice(options, "compactDisplay", ["short", "long"]) : undefined,
    signDisplay: choice(options, "signDisplay", ["auto", "never", "always", "exceptZero", "negative"]),
  };
}

/** @type {Map<string, string[][]>} */
const parsed = new Map();

/** The tokens of a template for no sign, a minus and a plus. @param {string} template */
function tokensOf(template) {
  let tokens = parsed.get(template);
  if (!tokens) {
    const signed = template.includes(";") ? template.split(";") : [template, "-" + template, "+" + template];
    tokens = signed.map((text) => text.match(/<[^>]*>|[#¤%+-]|[^<#¤%+-]+/g) ?? []);
    parsed.set(template, tokens);
  }
  return tokens;
}

class NumberFormat {
  /** @param {unknown} locales @param {any} options */
  constructor(locales, options = {}) {
    const locale = (this.locale = localeOf(locales));
    const { style, currency, currencyDisplay, unit, unitDisplay, compactDisplay } = (this.options = readOptions(options));
    let layout = style === "percent" ? "percent" : "decimal";
    this.symbol = currency ?? "";
    /** @type {Forms | undefined} the unit or the currency's name, around the number */
    this.name = undefined;
    if (unit) {
      this.name = locale.get(`unit:${unit}:${unitDisplay}`) ?? unsupported(`the unit "${unit}" in ${locale.tag}`);
    } else if (currencyDisplay === "name") {
      this.name = locale.get("currencyName:" + currency) ?? unsupported(`the name of ${currency} in ${locale.tag}`);
    } else if (currency) {
      const at = 2 * currencyDisplays.indexOf(currencyDisplay);
      [this.symbol, layout] = locale.get("currency:" + currency)?.slice(at) ?? [currency, 0];
    }
    this.symbols = locale.get("symbols");
    this.layout = locale.get("layout:" + layout);
    /** @type {[number, Forms][] | undefined} */
    this.steps = undefined;
    if (compactDisplay) {
      this.steps = locale.get(`${compactDisplay}:${layout}`) ?? unsupported(`${compactDisplay} compact ${style} style`);
    }
  }

  /** @param {unknown} value */
  format(value) {
    return join(this.formatToParts(value));
  }

  /** @param {unknown} value @returns {Part[]} */
  formatToParts(value) {
    const exact = toDecimal(value);
    const standard = this.layout[this.options.currencySign ?? "standard"];
    if (typeof exact === "number") {
      const nan = Number.isNaN(exact);
      const body = [nan ? { type: "nan", value: this.symbols.nan } : { type: "infinity", value: "∞" }];
      return this.addName(this.fill(standard, this.sign(exact < 0, nan), body, ""), undefined);
    }
    const { rounded, power, forms } = this.scale(this.options.style === "percent" ? shift(exact, 2) : exact);
    const digits = toDigits(rounded, this.options);
    const body = this.digitParts(digits);
    if (this.options.notation !== "standard" && !this.steps) body.push(...this.exponentParts(power));
    const template = forms ? this.select(forms, digits) : standard;
    const parts = this.fill(template, this.sign(rounded.negative, rounded.digits === ""), body, "compact");
    return this.addName(parts, power === 0 ? digits : undefined);
  }

  resolvedOptions() {
    return defined({ locale: this.locale.tag, ...this.options });
  }

  /** Divides out the notation's power of ten, and rounds. @param {Decimal} value */
  scale(value) {
    if (this.options.notation === "standard") return { rounded: round(value, this.options), power: 0 };
    let [power, forms] = this.step(value.digits ? value.point - 1 : 0);
    let rounded = round(shift(value, -power), this.options);
    if (rounded.digits && rounded.point + power > value.point) {
      [power, forms] = this.step(rounded.point + power - 1); // 999.9K became 1000K, which is 1M
      rounded = round(shift(value, -power), this.options);
    }
    return { rounded, power, forms };
  }

  /** @param {number} magnitude @returns {[number, Forms?]} */
  step(magnitude) {
    const { notation } = this.options;
    if (notation === "scientific") return [magnitude];
    if (notation === "engineering") return [Math.floor(magnitude / 3) * 3];
    const step = this.steps?.[Math.min(magnitude - 3, this.steps.length - 1)];
    return step?.[0] ? step : [0];
  }

  /** Which of a template's three forms to use. @param {boolean} negative @param {boolean} zero */
  sign(negative, zero) {
    const display = this.options.signDisplay;
    if (display === "never" || (zero && (display === "exceptZero" || display === "negative"))) return 0;
    if (negative) return 1;
    return display === "always" || display === "exceptZero" ? 2 : 0;
  }

  /** @param {Forms} forms @param {Digits} digits */
  select(forms, digits) {
    const exactlyOne = digits.whole === "1" && digits.fraction === "" ? forms["1"] : undefined;
    return exactlyOne ?? forms[pluralOf(this.locale.get("cardinal"), digits)] ?? forms.other;
  }

  /** @param {Digits} digits @returns {Part[]} */
  digitParts({ whole, fraction }) {
    const { group, groupSize, decimal, minGrouped } = this.layout;
    const { useGrouping } = this.options;
    const parts = [];
    let end = whole.length;
    if (useGrouping && end >= (useGrouping === "auto" ? minGrouped : useGrouping === "min2" ? 5 : 4)) {
      for (let size = 3; end > size; end -= size, size = groupSize) {
        parts.push({ type: "integer", value: whole.slice(end - size, end) }, { type: "group", value: group });
      }
    }
    parts.push({ type: "integer", value: whole.slice(0, end) });
    parts.reverse();
    if (fraction) parts.push({ type: "decimal", value: decimal }, { type: "fraction", value: fraction });
    return parts;
  }

  /** @param {number} power @returns {Part[]} */
  exponentParts(power) {
    return [
      { type: "exponentSeparator", value: this.symbols.exponent },
      ...(power < 0 ? [{ type: "exponentMinusSign", value: this.symbols.minusSign }] : []),
      { type: "exponentInteger", value: String(Math.abs(power)) },
    ];
  }

  /** @param {Part[]} parts @param {Digits} [digits] absent when they do not give the whole amount */
  addName(parts, digits) {
    if (!this.name) return parts;
    const template = digits ? this.select(this.name, digits) : this.name.other;
    return this.fill(template, 0, parts, this.options.style);
  }

  /** @param {string} template @param {number} sign @param {Part[]} body @param {string} wordType the type of <text> */
  fill(template, sign, body, wordType) {
    /** @type {Part[]} */
    let parts = [];
    const tokens = tokensOf(template)[sign];
    for (let i = 0; i < tokens.length; i++) {
      const token = tokens[i];
      if (token === "#") parts = parts.concat(body);
      else if (token === "¤") parts.push({ type: "currency", value: this.symbol });
      else if (token === "%") parts.push({ type: "percentSign", value: token });
      else if (token === "+") parts.push({ type: "plusSign", value: token });
      else if (token === "-") parts.push({ type: "minusSign", value: this.symbols.minusSign });
      else if (token[0] === "<") parts.push({ type: wordType, value: token.slice(1, -1) });
      else parts.push({ type: "literal", value: token });
    }
    return parts;
  }
}

const formatterFor = memoize((locales, options) => new NumberFormat(locales, options));

/** @this {number | bigint} @param {unknown} locales @param {unknown} options */
function toLocaleString(locales, options) {
  return formatterFor(locales, options).format(this.valueOf());
}

module.exports = { NumberFormat, toLocaleString };
