// Intl.DateTimeFormat. gen/dates.js describes the patterns.

const { choices, fields, position } = require("./date-patterns.js");
const { choice, defined, integer, join, localeOf, memoize, unsupported } = require("./intl-options.js");
const native = require("./native.js");
const { zoneName, zoneOf } = require("./time-zone.js");

/**
 * @typedef {import("./intl-options.js").Locale} Locale
 * @typedef {Record<string, any>} Options
 * @typedef {{type: string, text?: string, width?: number, noonIsZero?: boolean, names?: string[]}} Field
 * @typedef {"format" | "toLocaleString" | "toLocaleDateString" | "toLocaleTimeString"} Caller
 */

const numericDate = { year: "numeric", month: "numeric", day: "numeric" };
const numericTime = { hour: "numeric", minute: "numeric", second: "numeric" };

/** @param {Options} options */
const hasDate = (options) => Boolean(options.weekday || options.year || options.month || options.day);
/** @param {Options} options */
const hasTime = (options) => Boolean(options.hour || options.minute || options.second || options.fractionalSecondDigits);

/** @param {any} given @returns {Options} */
function readFields(given) {
  /** @type {Options} */
  const options = {};
  for (const name of ["era", "dayPeriod"]) if (given[name] !== undefined) unsupported(`the option ${name}`);
  for (const name of Object.keys(choices.date)) options[name] = choice(given, name, choices.date[name]);
  for (const name of Object.keys(numericTime)) options[name] = choice(given, name, choices.time[name]);
  options.fractionalSecondDigits = integer(given, "fractionalSecondDigits", 1, 3);
  options.timeZoneName = choice(given, "timeZoneName", choices.time.timeZoneName);
  for (const name of ["dateStyle", "timeStyle"]) options[name] = choice(given, name, choices.style[name]);
  return options;
}

/** Adds the fields that a method shows unless told otherwise. @param {Options} options @param {Caller} caller */
function withDefaults(options, caller) {
  const [date, time] = [hasDate(options), hasTime(options)];
  if (options.dateStyle || options.timeStyle) {
    if (date || time || options.timeZoneName) {
      throw new TypeError("dateStyle and timeStyle cannot be used with options for single fields");
    }
    if (caller === "toLocaleDateString" && options.timeStyle) throw new TypeError("Invalid option : timeStyle");
    if (caller === "toLocaleTimeString" && options.dateStyle) throw new TypeError("Invalid option : dateStyle");
    return options;
  }
  if (caller === "toLocaleDateString") return date ? options : { ...options, ...numericDate };
  if (caller === "toLocaleTimeString") return time ? options : { ...options, ...numericTime };
  return date || time ? options : { ...options, ...numericDate, ...(caller === "format" ? {} : numericTime) };
}

/** @param {Locale} locale @param {any} given @returns {{hour12?: boolean, hourCycle: string}} */
function readClock(locale, given) {
  const [usual, twelve, twentyFour] = locale.get("hourCycles");
  const hourCycle = choice(given, "hourCycle", [undefined, "h12", "h23"]);
  if (given.hour12 !== undefined) return { hour12: Boolean(given.hour12), hourCycle: given.hour12 ? twelve : twentyFour };
  return hourCycle ? { hour12: hourCycle !== "h23", hourCycle } : { hourCycle: usual };
}

/** @param {Locale} locale @param {Options} options @returns {string} */
function patternFor(locale, options) {
  /** @param {string} key @param {number} at @returns {string} */
  const pick = (key, at) => {
    const { pool, index } = locale.get(key);
    return pool[index ? index.charCodeAt(at) - 0x100 : 0];
  };
  if (options.dateStyle || options.timeStyle) return pick("style", position(choices.style, options));
  const dateAt = position(choices.date, options);
  const date = pick("date", dateAt);
  if (!hasTime(options)) return options.timeZoneName ? pick("dateZone", dateAt).replace("{D}", date) : date;
  const timeAt = position(choices.time, { ...options, fractionalSecondDigits: options.fractionalSecondDigits && 3 });
  const time = pick("time", timeAt);
  if (!hasDate(options)) return time;
  const onlyWeekday = !(options.year || options.month || options.day);
  const both = onlyWeekday ? pick("weekdayTime:" + options.weekday, timeAt) : pick("dateTime", dateAt);
  return both.replace("{D}", date).replace("{T}", time);
}

/** @param {Locale} locale @param {string} token @returns {Field} */
function toField(locale, token) {
  if (token[0] !== "{") return { type: "literal", text: token };
  const type = fields[token[1]];
  if (token[2] === "@") return { type, names: locale.get("dateNames")[token.slice(3, -1)].split("|") };
  return { type, width: Number(token[2]), noonIsZero: token[3] === "K" };
}

/** @type {Record<string, (wall: Date) => number>} */
const readers = {
  weekday: (wall) => wall.getUTCDay(),
  year: (wall) => (wall.getUTCFullYear() > 0 ? wall.getUTCFullYear() : 1 - wall.getUTCFullYear()),
  month: (wall) => wall.getUTCMonth(),
  day: (wall) => wall.getUTCDate(),
  dayPeriod: (wall) => wall.getUTCHours(),
  hour: (wall) => wall.getUTCHours(),
  minute: (wall) => wall.getUTCMinutes(),
  second: (wall) => wall.getUTCSeconds(),
  fractionalSecond: (wall) => wall.getUTCMilliseconds(),
};

class DateTimeFormat {
  /** @param {unknown} locales @param {any} given @param {Caller} caller */
  constructor(locales, given = {}, caller = "format") {
    const locale = (this.locale = localeOf(locales));
    choice(given, "calendar", ["gregory"]);
    choice(given, "numberingSystem", ["latn"]);
    choice(given, "formatMatcher", ["best fit"]);
    this.zone = zoneOf(given.timeZone);
    this.options = withDefaults(readFields(given), caller);
    const { hour12, hourCycle } = readClock(locale, given);
    this.hourCycle = hourCycle;
    const tokens = patternFor(locale, { ...this.options, hour12 }).match(/\{[^}]*\}|[^{]+/g) ?? [];
    this.fields = tokens.map((token) => toField(locale, token));
  }

  /** @param {unknown} [date] */
  format(date) {
    return join(this.formatToParts(date)).replaceAll("\u202f", " "); // as V8 does, here only
  }

  /** @param {unknown} [date] */
  formatToParts(date) {
    const time = new Date(date === undefined ? native.now() : Number(date)).getTime();
    if (Number.isNaN(time)) throw new RangeError("Invalid time value");
    const offset = this.zone.offsetAt(time);
    const wall = new Date(time + offset * 1000);
    return this.fields.map((field) => ({ type: field.type, value: field.text ?? this.show(field, wall, offset) }));
  }

  resolvedOptions() {
    const { options, hourCycle } = this;
    const clock = options.hour || options.timeStyle ? { hourCycle, hour12: hourCycle !== "h23" } : {};
    const base = { locale: this.locale.tag, calendar: "gregory", numberingSystem: "latn", timeZone: this.zone.name };
    return defined({ ...base, ...clock, ...options });
  }

  /** @param {Field} field @param {Date} wall the zone's time, in the UTC fields @param {number} offset */
  show({ type, width = 1, noonIsZero, names }, wall, offset) {
    const { options } = this;
    if (type === "timeZoneName") {
      const style = options.timeZoneName ?? (options.timeStyle === "full" ? "long" : "short");
      return zoneName(this.locale, this.zone, style, offset);
    }
    let value = readers[type](wall);
    if (names) return names[value];
    if (type === "fractionalSecond") return String(value).padStart(3, "0").slice(0, options.fractionalSecondDigits);
    if (type === "month") value += 1;
    else if (type === "year" && width === 2) value %= 100;
    else if (type === "hour" && this.hourCycle !== "h23") value = value % 12 || (noonIsZero && this.hourCycle === "h11" ? 0 : 12);
    return String(value).padStart(width, "0");
  }
}

/** @param {Caller} caller */
function dateMethod(caller) {
  const formatterFor = memoize((locales, options) => new DateTimeFormat(locales, options, caller));
  /** @this {Date} @param {unknown} locales @param {unknown} options */
  return function (locales, options) {
    const time = Date.prototype.getTime.call(this);
    return Number.isNaN(time) ? "Invalid Date" : formatterFor(locales, options).format(time);
  };
}

module.exports = {
  DateTimeFormat,
  toLocaleString: dateMethod("toLocaleString"),
  toLocaleDateString: dateMethod("toLocaleDateString"),
  toLocaleTimeString: dateMethod("toLocaleTimeString"),
};
