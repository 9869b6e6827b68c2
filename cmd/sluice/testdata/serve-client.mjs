// Drives `sluice serve` with npm's MCP client, and exits non-zero if it misbehaves.
// Usage: node serve-client.mjs NODE_MODULES FOLDER (URL | COMMAND ARGS...)
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";

const [modules = "", folder = "", target = "", ...args] = process.argv.slice(2);
const load = createRequire(join(modules, "any.js"));
const { Client } = load("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = load("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = load("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { ElicitRequestSchema } = load("@modelcontextprotocol/sdk/types.js");

const overHTTP = target.startsWith("http://");
const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });

/** @type {string[]} */
const questions = [];
client.setRequestHandler(ElicitRequestSchema, (/** @type {{params: {message: string}}} */ { params }) => {
  questions.push(params.message);
  return params.message.includes("report.txt") ? { action: "accept", content: { approve: true } } : { action: "decline" };
});
await client.connect(
  overHTTP
    ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: `Bearer ${process.env.TOKEN}` } } })
    : new StdioClientTransport({ command: target, args }),
);

/** @type {unknown[]} */
const protocolErrors = [];
client.onerror = (/** @type {unknown} */ error) => protocolErrors.push(error);

/**
 * @param {string} code
 * @param {object} [options]
 */
function run(code, options) {
  return client.callTool({ name: "run_code", arguments: overHTTP ? { code, session: "chat" } : { code } }, undefined, options);
}

/** @param {string} code */
async function value(code) {
  const result = await run(code);
  assert.ok(!result.isError, result.content[0].text);
  return JSON.parse(result.content[0].text);
}

const { tools } = await client.listTools();
assert.equal(tools.length, 1);
assert.equal("session" in tools[0].inputSchema.properties, overHTTP);
for (const source of ["everything", "files", "memory"]) assert.match(tools[0].description, new RegExp(`tools\\.${source}`));

// One script joins two servers: the files' people with the graph's teams.
await value(`await tools.memory.create_entities({entities: [
  {name: "ada", entityType: "person", observations: ["engines"]},
  {name: "grace", entityType: "person", observations: ["compilers"]}]})`);
const joined = await value(`
  const folder = ${JSON.stringify(folder)};
  const {entities} = await tools.memory.readGraph();
  const hours = await Promise.all(entities.map(async person => {
    const {content} = await tools.files.read_text_file({path: folder + "/" + person.name + ".json"});
    return [person.observations[0], JSON.parse(content).hours];
  }));
  Object.fromEntries(hours)`);
assert.deepEqual(joined, { engines: 12, compilers: 30 });
assert.match((await value(`[await tools.everything.getSum({a: hours[0][1], b: hours[1][1]})]`))[0], /42/);

const image = await run(`await tools.everything.getTinyImage(); "drawn"`);
assert.equal(image.content[1].type, "image");
assert.equal(image.content[1].mimeType, "image/png");

const failed = await run(`await tools.files.read_txt_file({})`);
assert.equal(failed.isError, true);
assert.match(failed.content[0].text, /read_text_file/);

const written = await value(`(await Promise.allSettled(["report.txt", "other.txt"].map(name =>
  tools.files.write_file({path: folder + "/" + name, content: "42"})))).map(r => r.status)`);
assert.deepEqual(written, ["fulfilled", "rejected"]);
assert.equal(questions.length, 2);
assert.deepEqual(protocolErrors, []);

// Progress shows that the slow call has begun; cancelling it frees the session at once.
const cancel = new AbortController();
const slow = run(`await tools.everything.triggerLongRunningOperation({duration: 3600, steps: 1})`, {
  signal: cancel.signal,
  onprogress: (/** @type {{message: string}} */ { message }) => message.includes("trigger-long-running-operation") && cancel.abort(),
});
await assert.rejects(slow, /abort/i);
assert.match((await run("hours.length")).content[0].text, /^2\n.*interrupted/);

await client.close();
