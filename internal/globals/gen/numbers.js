// Number templates. In one, # is the number, ¤ the currency, %, + and - the
// locale's signs, and <text> a compact suffix or a unit.

const { byPlural, isEnglish } = require("./words.js");

/** @type {Record<string, string>} */
const marks = { currency: "¤", percentSign: "%", plusSign: "+", minusSign: "-" };
const rates = ["kilometer-per-hour", "mile-per-hour", "meter-per-second", "mile-per-gallon"].concat(
  ["byte", "kilobyte", "megabyte", "gigabyte", "kilobit", "megabit", "gigabit"].map((unit) => unit + "-per-second"),
);

/** @param {Intl.NumberFormat} format @param {number} value @param {Record<string, string>} symbols */
function template(format, value, symbols = marks) {
  const pieces = format.formatToParts(value).map(({ type, value: text }) => {
    if (["integer", "group", "decimal", "fraction"].includes(type)) return "#";
    return type === "literal" ? text : (symbols[type] ?? `<${text}>`);
  });
  return pieces.join("").replace(/#+/, "#");
}

/** @param {Intl.NumberFormat} format @param {number} value @param {string} type */
function part(format, value, type) {
  return format.formatToParts(value).find((candidate) => candidate.type === type)?.value;
}

/**
 * Returns a function that gives "unsigned;negative;positive" for a value, or
 * just the first when the sign simply leads.
 * @param {string} locale @param {Intl.NumberFormatOptions} options
 */
function signedTemplates(locale, options) {
  const plain = new Intl.NumberFormat(locale, options);
  const signed = new Intl.NumberFormat(locale, { ...options, signDisplay: "always" });
  return (/** @type {number} */ value) => {
    const [none, minus, plus] = [template(plain, value), template(plain, -value), template(signed, value)];
    return minus === "-" + none && plus === "+" + none ? none : `${none};${minus};${plus}`;
  };
}

/**
 * For each magnitude from thousands up: the power of ten divided out, and the templates.
 * @param {string} locale @param {Intl.NumberFormatOptions} style @param {"short" | "long"} compactDisplay
 */
function compactSteps(locale, style, compactDisplay) {
  /** @type {Intl.NumberFormatOptions} */
  const options = { ...style, notation: "compact", compactDisplay, maximumFractionDigits: 1, minimumFractionDigits: 0 };
  const templates = signedTemplates(locale, options);
  const ungrouped = new Intl.NumberFormat(locale, { ...options, useGrouping: false });
  const steps = [];
  for (let magnitude = 3; magnitude <= 18; magnitude++) {
    const width = part(ungrouped, 2 * 10 ** magnitude, "integer")?.length ?? 1;
    const power = magnitude - width + 1;
    const at = (/** @type {number} */ shown) => templates(shown * 10 ** power);
    const forms = byPlural(locale, at, 10 ** (width - 1));
    if (width === 1 && at(1) !== (forms.one ?? forms.other)) forms["1"] = at(1);
    steps.push([power, forms]);
  }
  return steps;
}

/** @param {string} locale @param {Intl.NumberFormatOptions} style */
function layout(locale, style) {
  const format = new Intl.NumberFormat(locale, { ...style, minimumFractionDigits: 1, maximumFractionDigits: 1 });
  const scale = style.style === "percent" ? 100 : 1;
  return {
    group: part(format, 1e9, "group"),
    decimal: part(format, 1, "decimal"),
    groupSize: format.formatToParts(1e9).filter(({ type }) => type === "integer")[1].value.length,
    minGrouped: part(format, 1000 / scale, "group") ? 4 : 5,
    standard: signedTemplates(locale, style)(2),
    accounting: signedTemplates(locale, { ...style, currencySign: "accounting" })(2),
  };
}

/** @param {string} locale */
function numberEntries(locale) {
  const scientific = new Intl.NumberFormat(locale, { notation: "scientific" });
  /** @type {Record<string, unknown>} */
  const table = {
    symbols: {
      minusSign: part(scientific, -1, "minusSign"),
      nan: scientific.format(NaN),
      exponent: part(scientific, 10, "exponentSeparator"),
    },
  };
  /** @param {string} name @param {Intl.NumberFormatOptions} style */
  const addLayout = (name, style) => {
    table["layout:" + name] = layout(locale, style);
    if (name !== "percent") table["short:" + name] = compactSteps(locale, style, "short");
    if (name === "decimal") table["long:" + name] = compactSteps(locale, style, "long");
  };
  addLayout("decimal", {});
  addLayout("percent", { style: "percent" });
  Object.assign(table, currencyEntries(locale, addLayout));
  return isEnglish(locale) ? { ...table, ...nameEntries(locale) } : table;
}

/**
 * Gives each currency [symbol, layout] for the displays symbol, narrowSymbol and
 * code. Those shown only by their code, in layout 0, are left out.
 * @param {string} locale @param {(name: string, style: Intl.NumberFormatOptions) => void} addLayout
 */
function currencyEntries(locale, addLayout) {
  /** @type {string[]} */
  const known = [];
  /** @param {string} currency @param {"symbol" | "narrowSymbol" | "code"} currencyDisplay */
  const describe = (currency, currencyDisplay) => {
    /** @type {Intl.NumberFormatOptions} */
    const style = { style: "currency", currency, currencyDisplay };
    const compact = template(new Intl.NumberFormat(locale, { ...style, notation: "compact" }), 2e6);
    const key = JSON.stringify([layout(locale, style), compact]);
    if (!known.includes(key)) addLayout(String(known.push(key) - 1), style);
    return [part(new Intl.NumberFormat(locale, style), 1, "currency"), known.indexOf(key)];
  };
  describe("ZZZ", "code");
  const entries = Intl.supportedValuesOf("currency").flatMap((currency) => {
    const displays = [describe(currency, "symbol"), describe(currency, "narrowSymbol"), describe(currency, "code")];
    const isPlain = displays.every(([symbol, index]) => symbol === currency && index === 0);
    return isPlain ? [] : [["currency:" + currency, displays.flat()]];
  });
  return Object.fromEntries(entries);
}

/** Units and currency names, which wrap the signed number. @param {string} locale */
function nameEntries(locale) {
  /** @type {Record<string, unknown>} */
  const table = {};
  /** @param {Intl.NumberFormatOptions} options */
  const forms = (options) => {
    const format = new Intl.NumberFormat(locale, { ...options, minimumFractionDigits: 0, maximumFractionDigits: 1 });
    return byPlural(locale, (value) => template(format, value, {}));
  };
  for (const unit of [...Intl.supportedValuesOf("unit"), ...rates]) {
    for (const unitDisplay of /** @type {const} */ (["short", "narrow", "long"])) {
      table[`unit:${unit}:${unitDisplay}`] = forms({ style: "unit", unit, unitDisplay });
    }
  }
  for (const currency of Intl.supportedValuesOf("currency")) {
    table["currencyName:" + currency] = forms({ style: "currency", currency, currencyDisplay: "name" });
  }
  return table;
}

module.exports = { numberEntries };
