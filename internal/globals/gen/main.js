// Writes ../tables from what Node.js 22 prints. Run it with `go generate`.
//
// A table is a flat JSON object. Its "parent" key names the table that supplies
// the keys it leaves out, and null hides a parent's key.

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { dateEntries, zoneEntries } = require("./dates.js");
const { numberEntries } = require("./numbers.js");
const { wordEntries } = require("./words.js");

/** @typedef {Record<string, unknown>} Table */

// A bare language stands for its first locale here.
const locales = `en-US en-GB en-AU en-CA en-IE en-IN en-NZ en-SG en-ZA cs-CZ da-DK de-DE de-AT de-CH
  es-ES es-MX es-AR es-CO es-US fi-FI fr-FR fr-BE fr-CA fr-CH hi-IN id-ID it-IT ja-JP ko-KR nb-NO nl-NL nl-BE
  pl-PL pt-BR pt-PT ru-RU sv-SE tr-TR uk-UA vi-VN zh-CN zh-TW`.split(/\s+/);

/** Maps each zone that both Go and Node know, in lower case, to Node's name for it. */
function zoneNames() {
  const root = execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim();
  const archive = fs.readFileSync(path.join(root, "lib", "time", "zoneinfo.zip"));
  const names = new Map();
  const entry = Buffer.from("PK\x01\x02", "latin1"); // starts a record of the zip's directory
  for (let at = archive.indexOf(entry); at >= 0; at = archive.indexOf(entry, at + 1)) {
    const timeZone = archive.toString("latin1", at + 46, at + 46 + archive.readUInt16LE(at + 28));
    try {
      names.set(timeZone.toLowerCase(), new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone);
    } catch {
      console.error("Node does not know the zone", timeZone);
    }
  }
  return names;
}

/** @param {Map<string, string>} zones @returns {Table} */
function commonTable(zones) {
  /** @type {Table} */
  const table = { locales };
  for (const currency of Intl.supportedValuesOf("currency")) {
    const digits = new Intl.NumberFormat("en", { style: "currency", currency }).resolvedOptions().maximumFractionDigits;
    if (digits !== 2) table["digits:" + currency] = digits;
  }
  for (const [spelling, zone] of zones) table["zone:" + spelling] = zone;
  return table;
}

/** @param {Table} table @param {string} name @param {Table} parent @returns {Table} */
function difference(table, name, parent) {
  const keys = [...new Set([...Object.keys(table), ...Object.keys(parent)])];
  const changed = keys.filter((key) => JSON.stringify(table[key]) !== JSON.stringify(parent[key]));
  return { parent: name, ...Object.fromEntries(changed.map((key) => [key, table[key] ?? null])) };
}

/** One key a line, with odd spaces escaped so that a diff shows them. @param {Table} table */
function serialize(table) {
  const lines = Object.entries(table).map(([key, value]) => `${JSON.stringify(key)}:${JSON.stringify(value)}`);
  return `{\n${lines.join(",\n")}\n}\n`.replace(/[\xa0\u2009\u202f]/g, (space) => {
    return "\\u" + space.charCodeAt(0).toString(16).padStart(4, "0");
  });
}

function main() {
  if (!process.version.startsWith("v22.")) throw new Error(`this needs Node.js 22, not ${process.version}`);
  const folder = path.join(__dirname, "..", "tables");
  const zones = zoneNames();
  fs.writeFileSync(path.join(folder, "common.json"), serialize(commonTable(zones)));
  /** @type {[string, Table][]} */
  const written = [];
  for (const locale of locales) {
    const table = {
      ...numberEntries(locale),
      ...dateEntries(locale),
      ...wordEntries(locale),
      ...zoneEntries(locale, [...new Set(zones.values())]),
    };
    const relatives = written.filter(([name]) => name.slice(0, 2) === locale.slice(0, 2));
    const texts = [table, ...relatives.map(([name, parent]) => difference(table, name, parent))].map(serialize);
    fs.writeFileSync(path.join(folder, locale + ".json"), texts.sort((a, b) => a.length - b.length)[0]);
    written.push([locale, table]);
  }
}

main();
