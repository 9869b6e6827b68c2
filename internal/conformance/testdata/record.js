// Runs every snippet in Node.js 22 and writes its value to expected.json. Run it with `go generate`.

const fs = require("node:fs");
const path = require("node:path");

const read = (...names) => fs.readFileSync(path.join(__dirname, ...names), "utf8");
const AsyncFunction = (async () => {}).constructor;

/** A tool answers by its first rule whose `when` matches the arguments and whose `times` is not used up. */
function makeTools() {
  const tools = {};
  for (const [name, rules] of Object.entries(JSON.parse(read("tools.json")))) {
    const [source, tool] = name.split(".");
    (tools[source] ??= {})[tool] = async (args = {}) => {
      const matches = ({ when = {} }) => Object.entries(when).every(([key, value]) => args[key] === value);
      const rule = rules.find((candidate) => matches(candidate) && (candidate.times === undefined || candidate.times-- > 0));
      await new Promise(setImmediate);
      if (rule.error) throw Object.assign(new Error(rule.error), { name: "ToolError", tool: name });
      return structuredClone(rule.result);
    };
  }
  return tools;
}

/** Sluice's rules for what JSON cannot hold, as far as the snippets need them. */
function toValue(_, value) {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
}

async function main() {
  if (!process.version.startsWith("v22.")) throw new Error(`this needs Node.js 22, not ${process.version}`);
  if (Intl.DateTimeFormat().resolvedOptions().locale !== "en-US") throw new Error("set LC_ALL=en_US.UTF-8");
  process.env.TZ = "UTC";
  const lines = [];
  for (const file of fs.readdirSync(path.join(__dirname, "snippets")).sort()) {
    for (const [, name, code] of read("snippets", file).matchAll(/^-- (.+) --\n((?:(?!-- ).*\n)*)/gm)) {
      const value = await new AsyncFunction("tools", code)(makeTools());
      lines.push(`${JSON.stringify(`${path.parse(file).name}/${name}`)}: ${JSON.stringify(value, toValue)}`);
    }
  }
  fs.writeFileSync(path.join(__dirname, "expected.json"), `{\n${lines.join(",\n")}\n}\n`);
}

main();
