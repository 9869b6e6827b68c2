repeat(20, () => check((power) => Math.log10(Number("1e" + power)), Math.floor(random() * 600) - 300));
repeat(20, () => check((value) => Math.log10(value).toPrecision(14), Math.ceil(random() * 1e6) / pick(1, 1e3, 1e9)));
check(() => [0, -1, Infinity, NaN, "100"].map((value) => String(Math.log10(value))));

check(() => {
  const shared = { n: 1n };
  const source = { list: [shared, shared], map: new Map([[shared, new Set([shared])]]), at: new Date(5), pattern: /a/gi };
  source.self = source;
  const copy = structuredClone(source);
  return [copy.self === copy, copy.list[0] === copy.list[1], copy.list[0] !== shared, copy.map.get(copy.list[0]).has(copy.list[0]), copy.at, String(copy.pattern)];
});
check(() => structuredClone(new (class Point { x = 1; get y() { return 2; } })()));
check(() => [structuredClone(Buffer.from("a")).constructor.name, [...structuredClone(new Float64Array([1.5, 2]).subarray(1))]]);
check(() => {
  const copy = structuredClone(new RangeError("no", { cause: { a: 1 } }));
  return [copy instanceof RangeError, copy.message, copy.cause];
});
check(() => Object.keys(structuredClone(JSON.parse('{"__proto__": {"a": 1}}'))));
check(() => structuredClone({ run() {} }));
check(() => structuredClone(Promise.resolve()));
check(() => {
  const controller = new AbortController();
  const [either, seen] = [AbortSignal.any([controller.signal]), []];
  controller.signal.addEventListener("abort", (event) => seen.push(event.type));
  controller.abort(), controller.abort("again");
  return [seen, either.aborted, either.reason.name, either.reason.code, either.reason instanceof Error];
});
check(() => AbortSignal.abort(new TypeError("x")).throwIfAborted());
check(() => {
  const target = { name: "Odd", message: "thing" };
  Error.captureStackTrace(target);
  return [target.stack.split("\n")[0], Object.keys(target), new WeakRef(target).deref() === target];
});
check(() => [/^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/.test(crypto.randomUUID()), crypto.getRandomValues(new Uint32Array(8)).some(Boolean)]);
