// Rounding on decimal digits, as Intl does it: 1.005 is a tie, whatever its binary value.

const { choice, integer } = require("./intl-options.js");

/**
 * The magnitude is 0.digits × 10^point, without zeros at either end of digits.
 * @typedef {{negative: boolean, digits: string, point: number}} Decimal
 * @typedef {{whole: string, fraction: string}} Digits
 * @typedef {ReturnType<typeof readPrecision>} Precision
 */

const modes = ["halfExpand", "ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfTrunc", "halfEven"];

/** @param {boolean} negative @param {string} digits @param {number} point @returns {Decimal} */
function decimal(negative, digits, point) {
  let start = 0;
  let end = digits.length;
  while (digits[start] === "0") start++;
  while (end > start && digits[end - 1] === "0") end--;
  return { negative, digits: digits.slice(start, end), point: start === end ? 0 : point - start };
}

/** Strings and BigInts keep all their digits. @param {any} value @returns {Decimal | number} a number if not finite */
function toDecimal(value) {
  const number = Number(value);
  if (typeof value !== "bigint" && !Number.isFinite(number)) return number;
  const exact = typeof value === "bigint" || (typeof value === "string" && /^[+-]?\d+(\.\d+)?$/.test(value));
  // Indexes, not destructuring: this runs for every row of a report, and goja's iterators are slow.
  const written = (exact ? String(value).replace(/^[+-]/, "") : String(Math.abs(number))).split("e");
  const halves = written[0].split(".");
  return decimal(number < 0 || Object.is(number, -0), halves.join(""), halves[0].length + Number(written[1] ?? 0));
}

/** Multiplies by a power of ten. @param {Decimal} value @param {number} power @returns {Decimal} */
function shift({ negative, digits, point }, power) {
  return { negative, digits, point: digits ? point + power : 0 };
}

/** @param {Decimal} value @param {number} keep how many leading digits stay @param {string} mode */
function roundsAway({ negative, digits }, keep, mode) {
  if (mode.startsWith("half")) {
    const dropped = keep < 0 ? "0" : digits.slice(keep);
    if (dropped !== "5") return dropped > "5";
    if (mode === "halfEven") return Number(digits[keep - 1] ?? 0) % 2 === 1;
    mode = mode.slice(4).toLowerCase();
  }
  return mode === "expand" || mode === (negative ? "floor" : "ceil");
}

/** @param {Decimal} value @param {Precision} precision @returns {Decimal} */
function round(value, precision) {
  const { negative, digits, point } = value;
  const byFraction = point + (precision.maximumFractionDigits ?? -Infinity);
  const keep = Math.max(byFraction, precision.maximumSignificantDigits ?? -Infinity);
  if (digits === "" || keep >= digits.length) return value;
  const kept = digits.slice(0, Math.max(keep, 0));
  if (!roundsAway(value, keep, precision.roundingMode)) return decimal(negative, kept, point);
  const raised = String(BigInt(kept) + 1n);
  return decimal(negative, raised, point - keep + raised.length);
}

/** Writes a rounded value out, with the zeros that are asked for. @param {Decimal} value @param {Precision} precision */
function toDigits({ digits, point }, precision) {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "0";
  let fraction = point > 0 ? digits.slice(point) : "0".repeat(-point) + digits;
  if (fraction !== "" || precision.trailingZeroDisplay === "auto") {
    const bySignificance = (precision.minimumSignificantDigits ?? -Infinity) - (digits ? point : 1);
    fraction = fraction.padEnd(precision.minimumFractionDigits ?? bySignificance, "0");
  }
  return { whole: whole.padStart(precision.minimumIntegerDigits, "0"), fraction };
}

/** @param {any} options @param {number} least @param {number} most the default numbers of fraction digits */
function readFractionDigits(options, least, most) {
  const minimum = integer(options, "minimumFractionDigits", 0, 100);
  const maximum = integer(options, "maximumFractionDigits", minimum ?? 0, 100);
  return [minimum ?? Math.min(least, maximum ?? least), maximum ?? Math.max(most, minimum ?? most)];
}

/**
 * Reads the digit options. When both maxima are set, the more precise one wins.
 * @param {any} options @param {number} least @param {number} most the default numbers of fraction digits
 * @param {boolean} [compact]
 */
function readPrecision(options, least, most, compact) {
  const minimum = integer(options, "minimumSignificantDigits", 1, 21);
  const maximum = integer(options, "maximumSignificantDigits", minimum ?? 1, 21);
  /** @type {(number | undefined)[][]} */
  let [fraction, significant] = [[], []];
  if (minimum || maximum) {
    significant = [minimum ?? 1, maximum ?? 21];
  } else if (compact && options.minimumFractionDigits === undefined && options.maximumFractionDigits === undefined) {
    fraction = [0, 0];
    significant = [1, 2];
  } else {
    fraction = readFractionDigits(options, least, most);
  }
  return {
    minimumIntegerDigits: integer(options, "minimumIntegerDigits", 1, 21) ?? 1,
    minimumFractionDigits: fraction[0],
    maximumFractionDigits: fraction[1],
    minimumSignificantDigits: significant[0],
    maximumSignificantDigits: significant[1],
    roundingIncrement: Number(choice(options, "roundingIncrement", ["1"])),
    roundingMode: choice(options, "roundingMode", modes),
    roundingPriority: choice(options, "roundingPriority", ["auto"]),
    trailingZeroDisplay: choice(options, "trailingZeroDisplay", ["auto", "stripIfInteger"]),
  };
}

/** @type {Record<string, string>} */
const categories = { 1: "one", t: "two", f: "few", m: "many", o: "other" };

/** The plural category of a number as it is written. @param {any} rules from a locale's table @param {Digits} digits */
function pluralOf(rules, { whole, fraction }) {
  const count = Number(whole);
  if (fraction) return categories[(Number(fraction) ? rules.fraction : rules.zeroFraction)[Math.min(count, 2)]];
  if (count > 0 && whole.endsWith("000000")) return categories[rules.millions];
  const { length } = rules.whole;
  return categories[rules.whole[count < length ? count : length - 100 + Number(whole.slice(-2))]];
}

module.exports = { pluralOf, readPrecision, round, shift, toDecimal, toDigits };
