// console.table as a Markdown table without padding. Node's box drawing costs
// three bytes a character, and alignment tells a model nothing.

const { inspect } = require("./inspect.js");

/** @param {unknown} value @returns {value is Record<string, unknown>} */
function hasColumns(value) {
  if (typeof value !== "object" || value === null) return false;
  return ![Promise, Date, RegExp, Error, Map, Set].some((type) => value instanceof type);
}

/** @param {unknown} value */
function cell(value) {
  const text = typeof value === "string" ? value : inspect(value);
  return text.replaceAll("|", "\\|").replaceAll("\n", "\\n");
}

/** @param {any} data an object @param {string[]} [only] the columns to show */
function table(data, only) {
  if (data instanceof Promise) return inspect(data);
  /** @type {[unknown, unknown][]} */
  const rows = data instanceof Map ? [...data] : Object.entries(data instanceof Set ? [...data] : data);
  const columns = only ?? [...new Set(rows.flatMap(([, row]) => (hasColumns(row) ? Object.keys(row) : [])))];
  const hasValues = rows.some(([, row]) => !hasColumns(row));
  const header = ["(index)", ...columns, ...(hasValues ? ["Values"] : [])];
  const body = rows.map(([index, row]) => {
    const cells = columns.map((column) => (hasColumns(row) && Object.hasOwn(row, column) ? row[column] : ""));
    return [index, ...cells, ...(hasValues ? [hasColumns(row) ? "" : row] : [])];
  });
  return [header, header.map(() => "-"), ...body].map((cells) => `| ${cells.map(cell).join(" | ")} |`).join("\n");
}

module.exports = { table };
