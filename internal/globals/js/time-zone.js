// Time zones: their offsets come from Go, their names from the locale tables.

const { common, unsupported } = require("./intl-options.js");
const native = require("./native.js");

/** @typedef {{name: string, offsetAt: (time: number) => number}} Zone offsets are seconds east of UTC */

/** @param {unknown} requested @returns {Zone} */
function zoneOf(requested) {
  if (requested === undefined) {
    const isUTC = [0, 6].every((month) => native.zoneOffset("", Date.UTC(2025, month)) === 0);
    // In the host's process the zone is the host's, and Go does not know its name.
    return { name: isUTC ? "UTC" : "Etc/Unknown", offsetAt: (time) => native.zoneOffset("", time) };
  }
  const fixed = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d))?$/.exec(String(requested));
  if (fixed) {
    const [, sign, hours, minutes = "00"] = fixed;
    const offset = (sign === "-" ? -60 : 60) * (Number(hours) * 60 + Number(minutes));
    return { name: `${sign}${hours}:${minutes}`, offsetAt: () => offset };
  }
  const name = common("zone:" + String(requested).toLowerCase());
  if (!name) throw new RangeError(`Invalid time zone specified: ${requested}`);
  return { name, offsetAt: (time) => native.zoneOffset(name, time) };
}

/** @param {string[]} samples zero, +5:30, -3:30, +5 and -3 as the locale writes them @param {number} minutes */
function offsetName(samples, minutes) {
  if (minutes === 0) return samples[0];
  const size = Math.abs(minutes);
  const numbers = [Math.floor(size / 60), size % 60];
  const sample = samples[(size % 60 ? 1 : 3) + (minutes < 0 ? 1 : 0)];
  return sample.replace(/\d+/g, (digits) => String(numbers.shift()).padStart(digits.length, "0"));
}

/**
 * @param {import("./intl-options.js").Locale} locale @param {Zone} zone
 * @param {string} style a value of timeZoneName @param {number} offset
 */
function zoneName(locale, zone, style, offset) {
  const minutes = Math.trunc(offset / 60);
  if (style.endsWith("Offset")) return offsetName(locale.get(style), minutes);
  const names = locale.get(`${style}:${zone.name}`);
  if (!names && style === "long" && common("zone:" + zone.name.toLowerCase())) {
    unsupported(`the long name of ${zone.name} in ${locale.tag}`);
  }
  return names?.[minutes] ?? offsetName(locale.get(style + "Offset"), minutes);
}

module.exports = { zoneName, zoneOf };
