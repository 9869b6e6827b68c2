// Output short enough for Node to keep on one line.

console.log();
console.log("text", 1, -0, 1e21, 5n, null, undefined, true, Symbol("s"));
console.log("%s has %d items at %f, %i%% %j", "cart", "3", "1.5x", 9.9, { a: [1] }, "and more");
console.log("%O|%c|%s|%x|%s", { a: "b" }, "color: red", 7n);
console.log("100%", "%s");
console.log("%% alone");
console.log({ a: 1, "b-c": "it's", [Symbol("k")]: [], nested: { deep: {} } });
console.log(["a\nb", 'say "it\'s"', "\x1b\\"], [undefined, null], -0, [-0]);
console.log(new Map([["k", { v: 1 }]]), new Set([1, "2"]), new Map());
console.log(new Date(0), new Date(NaN), /a/g, new Uint8Array([1, 2]), Buffer.from("hi"));
console.log(function named() {}, () => {}, async function later() {}, class Shape {});
console.log(new (class Point { x = 1; })(), Object.create(null), new Number(1), { get a() { return 1; } });
console.log(new URLSearchParams("a=1&a=2"), new Proxy({ a: [1] }, {}));
console.dir({ a: { b: { c: 1 } } }, { depth: 0 });
console.group("outer");
console.info("two\nlines");
console.groupCollapsed();
console.count(), console.count(), console.count("x"), console.countReset(), console.count();
console.groupEnd(), console.groupEnd(), console.groupEnd();
console.debug("back");
