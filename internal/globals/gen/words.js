// Plural rules, relative times, lists and display names.

const styles = /** @type {const} */ (["long", "short", "narrow"]);
const timeUnits = /** @type {const} */ (["second", "minute", "hour", "day", "week", "month", "quarter", "year"]);

/** @param {string} locale */
const isEnglish = (locale) => locale.startsWith("en-");

/**
 * Returns a text for each plural category that differs from "other".
 * @param {string} locale @param {(sample: number) => string} text @param {number} least the smallest sample
 * @returns {Record<string, string>}
 */
function byPlural(locale, text, least = 1) {
  const rules = new Intl.PluralRules(locale);
  const samples = least === 1 ? [5, 2, 1.5, 1, 2.5] : [5, 2, 1, 0.5].map((units) => 2 * least + units);
  /** @type {Record<string, string>} */
  const forms = {};
  for (const sample of samples) forms[rules.select(sample)] ??= text(sample);
  return Object.fromEntries(Object.entries(forms).filter(([name, form]) => name === "other" || form !== forms.other));
}

/**
 * Categories as letters (1 is "one", o is "other"). The last hundred of `whole` repeats.
 * @param {string} locale @param {Intl.PluralRuleType} type
 */
function pluralRules(locale, type) {
  /** @param {number[]} values @param {number} minimumFractionDigits */
  const letters = (values, minimumFractionDigits) => {
    const rules = new Intl.PluralRules(locale, { type, minimumFractionDigits });
    return values.map((value) => (rules.select(value) === "one" ? "1" : rules.select(value)[0])).join("");
  };
  let whole = letters([...Array(1100).keys()], 0);
  while (whole.slice(-200, -100) === whole.slice(-100)) whole = whole.slice(0, -100);
  return {
    categories: new Intl.PluralRules(locale, { type }).resolvedOptions().pluralCategories,
    whole,
    millions: letters([1e6], 0),
    zeroFraction: letters([0, 1, 2], 1),
    fraction: letters([0.5, 1.5, 2.5], 1),
  };
}

/** @param {string} locale @param {Intl.RelativeTimeFormatStyle} style @param {Intl.RelativeTimeFormatUnit} unit */
function relativeTime(locale, style, unit) {
  const always = new Intl.RelativeTimeFormat(locale, { style });
  const auto = new Intl.RelativeTimeFormat(locale, { style, numeric: "auto" });
  const template = (/** @type {number} */ value) => always.format(value, unit).replace(/\d+([.,]\d+)?/, "#");
  const named = [-2, -1, 0, 1, 2].filter((value) => auto.format(value, unit) !== always.format(value, unit));
  return {
    future: byPlural(locale, template),
    past: byPlural(locale, (value) => template(-value)),
    named: Object.fromEntries(named.map((value) => [value, auto.format(value, unit)])),
  };
}

/**
 * The separators of a pair, then those at the start, middle and end of a longer list.
 * @param {string} locale @param {Intl.ListFormatOptions} options
 */
function listSeparators(locale, options) {
  const format = new Intl.ListFormat(locale, options);
  return [2, 4].flatMap((length) => format.format(Array(length).fill("#")).split("#").slice(1, -1));
}

/** @param {string} locale @param {"region" | "language"} type */
function displayNames(locale, type) {
  const names = new Intl.DisplayNames(locale, { type, fallback: "none" });
  const letters = [...(type === "region" ? "ABCDEFGHIJKLMNOPQRSTUVWXYZ" : "abcdefghijklmnopqrstuvwxyz")];
  const codes = letters.flatMap((first) => letters.map((second) => first + second));
  return Object.fromEntries(codes.map((code) => [code, names.of(code)]));
}

/** @param {string} locale */
function wordEntries(locale) {
  /** @type {Record<string, unknown>} */
  const table = { cardinal: pluralRules(locale, "cardinal"), ordinal: pluralRules(locale, "ordinal") };
  for (const style of styles) {
    for (const unit of timeUnits) table[`relative:${unit}:${style}`] = relativeTime(locale, style, unit);
    for (const type of /** @type {const} */ (["conjunction", "disjunction", "unit"])) {
      table[`list:${type}:${style}`] = listSeparators(locale, { type, style });
    }
  }
  if (isEnglish(locale)) {
    table["names:region"] = displayNames(locale, "region");
    table["names:language"] = displayNames(locale, "language");
  }
  return table;
}

module.exports = { byPlural, isEnglish, wordEntries };
