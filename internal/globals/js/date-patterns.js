// The order of the date patterns in the locale tables, shared with their generator.

/** @typedef {Record<string, unknown[]>} Choices */

const digits = [undefined, "numeric", "2-digit"];
const widths = ["narrow", "short", "long"];
const styles = [undefined, "full", "long", "medium", "short"];
const hour12 = [undefined, true, false];

/** @type {{date: Choices, time: Choices, style: Choices}} */
const choices = {
  date: { weekday: [undefined, ...widths], year: digits, month: [...digits, ...widths], day: digits },
  time: {
    hour12,
    timeZoneName: [undefined, "short", "long", "shortOffset", "longOffset"],
    fractionalSecondDigits: [undefined, 3],
    hour: digits,
    minute: digits,
    second: digits,
  },
  style: { hour12, dateStyle: styles, timeStyle: styles },
};

/** The part that each letter in a pattern stands for. @type {Record<string, string>} */
const fields = {
  E: "weekday",
  y: "year",
  M: "month",
  d: "day",
  a: "dayPeriod",
  h: "hour",
  m: "minute",
  s: "second",
  S: "fractionalSecond",
  z: "timeZoneName",
};

/** Every combination of the choices. @param {Choices} among @returns {object[]} */
function combinations(among) {
  let all = [{}];
  for (const [name, values] of Object.entries(among)) {
    all = all.flatMap((options) => values.map((value) => ({ ...options, [name]: value })));
  }
  return all;
}

/** Where options stand in combinations(among). @param {Choices} among @param {Record<string, unknown>} options */
function position(among, options) {
  let index = 0;
  for (const name of Object.keys(among)) index = index * among[name].length + among[name].indexOf(options[name]);
  return index;
}

module.exports = { choices, combinations, fields, position };
