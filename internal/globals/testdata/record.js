// Writes what Node.js 22 prints for each sweep beside it. Run it with `go generate`.

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

if (!process.version.startsWith("v22.")) throw new Error(`this needs Node.js 22, not ${process.version}`);
const prelude = fs.readFileSync(path.join(__dirname, "prelude.js"), "utf8");
const folder = path.join(__dirname, "sweeps");
for (const name of fs.readdirSync(folder).filter((file) => file.endsWith(".js"))) {
  const input = prelude + fs.readFileSync(path.join(folder, name), "utf8");
  const output = execFileSync(process.execPath, [], { input, env: { TZ: "UTC", LC_ALL: "en_US.UTF-8" }, maxBuffer: Infinity });
  fs.writeFileSync(path.join(folder, name.replace(/\.js$/, ".txt")), output);
}
