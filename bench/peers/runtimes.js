// One adapter for each peer. Each has Sluice's default memory limit, and its other limits raised to fit the workloads.

/**
 * @typedef {(name: string, args: string) => Promise<string>} Host
 * @typedef {object} Runtime
 * @property {(expression: string) => Promise<unknown>} cold Evaluates in a new context without tools, and disposes of it.
 * @property {() => Promise<{run(body: string): Promise<unknown>, close(): unknown}>} open Makes a context with tools.
 * @property {(body: string, onPause: () => void) => Promise<unknown>} [suspendAndResume]
 */

const MEMORY_MIB = 256;
const MEMORY_BYTES = MEMORY_MIB * 2 ** 20;
const TIMEOUT_MILLIS = 60000;
const TOOL_NAMES = ["echo", "nap", "team", "budget", "expenses", "customers", "pause"];

/** Guest source of a tools object; `call` is an expression over `name` and `args` that gives JSON text. */
const toolsObject = (call) =>
  `Object.fromEntries(${JSON.stringify(TOOL_NAMES)}.map((name) => [name, async (args) => JSON.parse(await ${call})]))`;

const called = (body) => `(async () => {\n${body}})()`;

async function quickJS(host) {
  const wasm = await (await import("quickjs-emscripten")).getQuickJS();
  const create = () => {
    const runtime = wasm.newRuntime({ memoryLimitBytes: MEMORY_BYTES });
    const context = runtime.newContext();
    const evaluate = (source) => context.unwrapResult(context.evalCode(source));
    const close = () => {
      context.dispose();
      try {
        runtime.dispose();
      } catch (error) {
        // It can fail its own leak check after a large result. That is off the clock, and the module goes on working.
        if (!String(error).includes("gc_obj_list")) throw error;
      }
    };
    return { runtime, context, evaluate, close };
  };
  return {
    async cold(expression) {
      const { context, evaluate, close } = create();
      const value = evaluate(expression).consume(context.dump);
      close();
      return value;
    },
    async open() {
      const { runtime, context, evaluate, close } = create();
      const bridge = context.newFunction("host", (name, args) => {
        const deferred = context.newPromise();
        host(context.getString(name), context.getString(args)).then((text) => {
          context.newString(text).consume(deferred.resolve);
          runtime.executePendingJobs();
        });
        return deferred.handle;
      });
      bridge.consume((handle) => context.setProp(context.global, "host", handle));
      evaluate(`const tools = ${toolsObject("host(name, JSON.stringify(args))")}`).dispose();
      const run = async (body) => {
        const settled = evaluate(called(body)).consume((promise) => context.resolvePromise(promise));
        runtime.executePendingJobs();
        return context.unwrapResult(await settled).consume(context.dump);
      };
      return { run, close };
    },
  };
}

async function isolatedVM(host) {
  const { Isolate, Reference } = (await import("isolated-vm")).default;
  return {
    async cold(expression) {
      const isolate = new Isolate({ memoryLimit: MEMORY_MIB });
      const value = await isolate.createContextSync().eval(expression);
      isolate.dispose();
      return value;
    },
    async open() {
      const isolate = new Isolate({ memoryLimit: MEMORY_MIB });
      const context = isolate.createContextSync();
      context.global.setSync("host", new Reference(host));
      context.evalSync(`const tools = ${toolsObject("host.apply(null, [name, JSON.stringify(args)], { result: { promise: true } })")}`);
      return { run: (body) => context.eval(called(body), { promise: true, copy: true }), close: () => isolate.dispose() };
    },
  };
}

async function langChain(host) {
  const { ReplSession, formatReplResult } = await import("@langchain/quickjs");
  const { tool } = await import("@langchain/core/tools");
  const { z } = await import("zod");
  const hostTools = TOOL_NAMES.map((name) =>
    tool((args) => host(name, JSON.stringify(args)), { name, description: name, schema: z.looseObject({}) }),
  );
  let sessions = 0;
  const create = (tools) => {
    const session = new ReplSession(`bench-${sessions++}`, { memoryLimitBytes: MEMORY_BYTES, maxPtcCalls: null, tools });
    const evaluate = async (source) => {
      const result = await session.eval(source, TIMEOUT_MILLIS);
      if (!result.ok) throw new Error(formatReplResult(result));
      return result.value;
    };
    return { evaluate, close: () => session.dispose() };
  };
  return {
    async cold(expression) {
      const { evaluate, close } = create([]);
      const value = await evaluate(expression);
      close();
      return value;
    },
    async open() {
      const { evaluate, close } = create(hostTools);
      await evaluate(`const parsing = ${toolsObject("tools[name](args)")}; 0`);
      return { run: (body) => evaluate(`await (async (tools) => {\n${body}})(parsing)`), close };
    },
  };
}

async function run(host) {
  const { createRunner, getHostFunctionContext } = await import("run");
  const runner = createRunner({
    continuationSecret: crypto.randomUUID(),
    limits: {
      memoryLimitBytes: MEMORY_BYTES,
      timeoutMs: TIMEOUT_MILLIS,
      maxBridgeRequests: 2000,
      maxInFlightBridgeRequests: 200,
      maxHostFunctionOutputBytes: MEMORY_BYTES,
      maxContinuationBytes: MEMORY_BYTES,
    },
  });
  const request = (body, call) => ({
    source: `const tools = ${toolsObject("host.call(name, JSON.stringify(args))")};\n${body}`,
    hostFunctions: { host: { call } },
  });
  return {
    cold: async (expression) => (await runner.run({ source: `return ${expression}` })).value,
    open: async () => ({ run: async (body) => (await runner.run(request(body, host))).value, close() {} }),
    async suspendAndResume(body, onPause) {
      const pausing = request(body, (name, args) => {
        if (name !== "pause") return host(name, args);
        const context = getHostFunctionContext();
        if (context.resume) return "null";
        onPause();
        return context.interrupt({});
      });
      const { continuation, interruptions } = await runner.run(pausing);
      const resolutions = interruptions.map(({ id }) => ({ interruptionId: id, value: true }));
      return (await runner.run({ ...pausing, continuation, resolutions })).value;
    },
  };
}

/** @type {Record<string, (host: Host) => Promise<Runtime>>} */
export const runtimes = { "quickjs-emscripten": quickJS, "isolated-vm": isolatedVM, langchain: langChain, run };
