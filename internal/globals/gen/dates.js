// Date patterns for every combination of options, and the names of time zones.
//
// In a pattern, {d2} is the day in at least two digits, {M@3} the month from
// the locale's fourth list of names, and {h1K} an hour that runs from 0 to 11.
// {D} and {T} stand for the date's and the time's own patterns.

const { choices, combinations, fields } = require("../js/date-patterns.js");
const { isEnglish } = require("./words.js");

/** @typedef {Intl.DateTimeFormatOptions} Options */

/** A moment in which every field has one digit. @param {{month?: number, day?: number, hour?: number}} change */
const sample = ({ month = 2, day = 4, hour = 5 }) => Date.UTC(2009, month, day, hour, 6, 7, 89);
/** @param {number} length */
const range = (length) => [...Array(length).keys()];

/** @type {Record<string, number[]>} */
const cycles = {
  month: range(12).map((month) => sample({ month })),
  weekday: range(7).map((day) => sample({ day: day + 1 })), // from a Sunday
  dayPeriod: range(24).map((hour) => sample({ hour })),
};
const letters = Object.fromEntries(Object.entries(fields).map(([letter, type]) => [type, letter]));

// Every locale names these zones in full; English names them all.
const majorZones = `UTC Africa/Johannesburg America/Chicago America/Denver America/Los_Angeles America/Mexico_City
  America/New_York America/Sao_Paulo America/Toronto Asia/Calcutta Asia/Dubai Asia/Hong_Kong Asia/Jakarta Asia/Seoul
  Asia/Shanghai Asia/Singapore Asia/Taipei Asia/Tokyo Australia/Sydney Europe/Amsterdam Europe/Berlin Europe/Lisbon
  Europe/London Europe/Madrid Europe/Moscow Europe/Paris Europe/Rome Europe/Stockholm Europe/Zurich`.split(/\s+/);

/** @param {string[]} pool @param {string} item */
function intern(pool, item) {
  return pool.includes(item) ? pool.indexOf(item) : pool.push(item) - 1;
}

/** @param {string} locale @param {string[]} names collects the lists of names @param {Options} options */
function pattern(locale, names, options) {
  const format = new Intl.DateTimeFormat(locale, { ...options, timeZone: "UTC" });
  const pieces = format.formatToParts(sample({})).map(({ type, value }) => {
    if (type === "literal") return value;
    if (!letters[type]) throw new Error(`${locale} has a ${type} field for ${JSON.stringify(options)}`);
    if (type === "timeZoneName") return "{z}";
    const at = (/** @type {number} */ time) => format.formatToParts(time).find((part) => part.type === type)?.value;
    if (!/^\d+$/.test(value)) return `{${letters[type]}@${intern(names, cycles[type].map(at).join("|"))}}`;
    const noonIsZero = type === "hour" && Number(at(sample({ hour: 12 }))) === 0;
    return `{${letters[type]}${value.length === 2 ? 2 : 1}${noonIsZero ? "K" : ""}}`;
  });
  return pieces.join("");
}

/** The distinct patterns, and which of them each combination takes, as one letter. @param {string[]} patterns */
function pack(patterns) {
  /** @type {string[]} */
  const pool = [];
  const index = patterns.map((item) => String.fromCharCode(0x100 + intern(pool, item)));
  return pool.length === 1 ? { pool } : { pool, index: index.join("") };
}

/** @param {string} locale */
function dateEntries(locale) {
  /** @type {string[]} */
  const names = [];
  const of = (/** @type {Options} */ options) => pattern(locale, names, options);
  /** @param {Options} date @param {Options} time */
  const around = (date, time) => of({ ...date, ...time }).replace(of(time), "{T}");
  const [dates, times] = [combinations(choices.date), combinations(choices.time)];
  /** @type {Record<string, unknown>} */
  const table = {
    date: pack(dates.map(of)),
    time: pack(times.map(of)),
    style: pack(combinations(choices.style).map(of)),
    dateZone: pack(dates.map((date) => of({ ...date, timeZoneName: "short" }).replace(of(date), "{D}"))),
    dateTime: pack(dates.map((date) => around(date, { hour: "numeric", minute: "2-digit" }).replace(of(date), "{D}"))),
  };
  for (const weekday of /** @type {const} */ (["narrow", "short", "long"])) {
    table["weekdayTime:" + weekday] = pack(times.map((time) => around({ weekday }, time)));
  }
  table.hourCycles = [undefined, true, false].map((hour12) => {
    return new Intl.DateTimeFormat(locale, { hour: "numeric", hour12 }).resolvedOptions().hourCycle;
  });
  return { ...table, dateNames: names };
}

/** @param {string} locale @param {string} timeZone @param {Options["timeZoneName"]} timeZoneName */
function zoneNamer(locale, timeZone, timeZoneName) {
  const format = new Intl.DateTimeFormat(locale, { timeZone, timeZoneName });
  return (/** @type {number} */ time) => format.formatToParts(time).find(({ type }) => type === "timeZoneName")?.value;
}

/** A zone's names by its offset in minutes. @param {string} locale @param {string} zone @param {"short" | "long"} width */
function namesByOffset(locale, zone, width) {
  const [name, offset] = [zoneNamer(locale, zone, width), zoneNamer("en", zone, "longOffset")];
  /** @type {Record<string, string>} */
  const names = {};
  for (const time of [2005, 2015, 2020, 2025].flatMap((year) => [Date.UTC(year, 0, 15), Date.UTC(year, 6, 15)])) {
    const [, sign = "+", hours = 0, minutes = 0] = /([+-])(\d+):(\d+)/.exec(offset(time) ?? "") ?? [];
    const text = name(time) ?? "";
    if (!/\d/.test(text)) names[Number(sign + (Number(hours) * 60 + Number(minutes)))] = text;
  }
  return names;
}

/** @param {string} locale @param {string[]} zones */
function zoneEntries(locale, zones) {
  /** @type {Record<string, unknown>} */
  const table = {};
  for (const style of /** @type {const} */ (["shortOffset", "longOffset"])) {
    // Zero, then +5:30, -3:30, +5 and -3, whose digits are replaced.
    const samples = ["UTC", "Asia/Kolkata", "America/St_Johns", "Etc/GMT-5", "Etc/GMT+3"];
    table[style] = samples.map((zone) => zoneNamer(locale, zone, style)(Date.UTC(2025, 0)));
  }
  for (const zone of zones) {
    const short = namesByOffset(locale, zone, "short");
    if (Object.keys(short).length > 0) table["short:" + zone] = short;
    if (isEnglish(locale) || majorZones.includes(zone)) table["long:" + zone] = namesByOffset(locale, zone, "long");
  }
  return table;
}

module.exports = { dateEntries, zoneEntries };
