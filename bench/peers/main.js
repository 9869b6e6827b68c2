// Usage: node main.js PEER
// Reads a workload as a line of JSON, then one line for each turn: its length in
// milliseconds. Answers each turn with a line that lists its samples.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { runtimes } from "./runtimes.js";

const NAP_MILLIS = 50;

/** The host's tools, which take and return JSON text, as Sluice's do. */
function hostOf({ answers }) {
  return async (name, args) => {
    if (name === "nap") await sleep(NAP_MILLIS);
    return name === "nap" || name === "echo" ? args : answers[name + args];
  };
}

const since = (start, value) => ({ millis: performance.now() - start, answer: JSON.stringify(value) });

/** Runs a workload once. Only cold counts the making of the context against the peer. */
async function sample(runtime, workload) {
  if (workload.name === "cold") {
    const start = performance.now();
    return since(start, await runtime.cold(workload.source));
  }
  if (workload.name === "snapshot") {
    let start;
    const value = await runtime.suspendAndResume(workload.source, () => (start = performance.now()));
    return since(start, value);
  }
  const context = await runtime.open();
  const start = performance.now();
  const result = since(start, await context.run(workload.source));
  await context.close();
  return result;
}

let workload, runtime;
for await (const line of createInterface({ input: process.stdin })) {
  if (!workload) {
    workload = JSON.parse(line);
    continue;
  }
  runtime ??= await runtimes[process.argv[2]](hostOf(workload));
  const samples = [];
  const end = performance.now() + Number(line);
  do samples.push(await sample(runtime, workload));
  while (performance.now() < end);
  console.log(JSON.stringify(samples));
}
process.exit(0); // run's worker threads would keep the process alive
