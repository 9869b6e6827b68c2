// Node's util.inspect, kept to one line and made deeper: a model pays for
// indentation, and cannot expand an [Object].

const custom = Symbol.for("nodejs.util.inspect.custom");
const identifier = /^[A-Za-z_][A-Za-z_0-9]*$/;
const needsEscape = /[^ -&(-[\]-~\xa0-\uffff]/;
/** @type {Record<string, string>} */
const escapes = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\b": "\\b", "\f": "\\f", "\\": "\\\\" };

/** @typedef {{depth: number, maxItems: number, parents: object[]}} Walk */

/**
 * @param {unknown} value
 * @param {{depth?: number | null, maxArrayLength?: number | null}} [options] null lifts a bound
 * @returns {string}
 */
function inspect(value, options) {
  const { depth = 8, maxArrayLength = 100 } = options ?? {};
  return show(value, { depth: depth ?? Infinity, maxItems: maxArrayLength ?? Infinity, parents: [] });
}

/** @param {string} text */
function quote(text) {
  if (!needsEscape.test(text)) return `'${text}'`;
  const mark = ["'", '"', "`"].find((candidate) => !text.includes(candidate)) ?? "'";
  const escaped = text.replace(/[^ -[\]-~\xa0-\uffff]/g, (char) => {
    return escapes[char] ?? "\\x" + char.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0");
  });
  return mark + escaped.replaceAll(mark, "\\" + mark) + mark;
}

/** @param {any} value @param {Walk} walk @returns {string} */
function show(value, walk) {
  switch (typeof value) {
    case "string":
      return quote(value);
    case "number":
      return Object.is(value, -0) ? "-0" : String(value);
    case "bigint":
      return value + "n";
    case "function":
      return showFunction(value);
    case "object":
      return value === null ? "null" : showObject(value, walk);
    default:
      return String(value);
  }
}

/** @param {Function} value */
function showFunction(value) {
  if (/^class\b/.test(Function.prototype.toString.call(value))) return `[class ${value.name || "(anonymous)"}]`;
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  return value.name ? `[${kind}: ${value.name}]` : `[${kind} (anonymous)]`;
}

/** @param {any} value @param {Walk} walk */
function showObject(value, walk) {
  // First, because a tool call's promise throws when its properties are read.
  if (value instanceof Promise) return "Promise { missing await? }";
  if (walk.parents.includes(value)) return "[Circular]";
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString();
  if (value instanceof RegExp) return String(value);
  const name = className(value);
  if (walk.parents.length > walk.depth) return `[${name}]`;
  walk.parents.push(value);
  const text = showContents(value, name, walk);
  walk.parents.pop();
  return text;
}

/** @param {object} value @returns {string} */
function className(value) {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype) return "Object";
  if (prototype === null) return "[Object: null prototype]";
  return prototype.constructor?.name || prototype[Symbol.toStringTag] || "Object";
}

/** @param {any} value @param {string} name @param {Walk} walk @returns {string} */
function showContents(value, name, walk) {
  if (typeof value[custom] === "function") {
    const own = value[custom](walk.depth, {}, (/** @type {unknown} */ part) => show(part, walk));
    if (own !== value) return typeof own === "string" ? own : show(own, walk);
  }
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
    const list = /** @type {unknown[]} */ (value);
    const items = showItems(list, list.length, walk, (item) => show(item, walk));
    return (name === "Array" ? "" : `${name}(${list.length}) `) + enclose("[", items, "]");
  }
  if (value instanceof Map) {
    const items = showItems(value, value.size, walk, ([key, item]) => `${show(key, walk)} => ${show(item, walk)}`);
    return `${name}(${value.size}) ` + enclose("{", items, "}");
  }
  if (value instanceof Set) {
    const items = showItems(value, value.size, walk, (item) => show(item, walk));
    return `${name}(${value.size}) ` + enclose("{", items, "}");
  }
  if (value instanceof Error) return showError(value, walk);
  if (value instanceof Number || value instanceof String || value instanceof Boolean) {
    return `[${name}: ${show(value.valueOf(), walk)}]`;
  }
  if (value instanceof ArrayBuffer || value instanceof DataView) return `${name} { byteLength: ${value.byteLength} }`;
  const tag = value[Symbol.toStringTag];
  const prefix = typeof tag === "string" && tag !== name ? `${name} [${tag}] ` : name === "Object" ? "" : name + " ";
  return prefix + enclose("{", showProperties(value, walk), "}");
}

/**
 * @template T
 * @param {Iterable<T>} items @param {number} count @param {Walk} walk @param {(item: T) => string} showItem
 */
function showItems(items, count, walk, showItem) {
  const shown = [];
  for (const item of items) {
    if (shown.length >= walk.maxItems) break;
    shown.push(showItem(item));
  }
  const more = count - shown.length;
  if (more > 0) shown.push(`... ${more} more item${more > 1 ? "s" : ""}`);
  return shown;
}

/** @param {object} value @param {Walk} walk */
function showProperties(value, walk) {
  const shown = [];
  for (const key of Reflect.ownKeys(value)) {
    const property = Object.getOwnPropertyDescriptor(value, key);
    if (!property?.enumerable) continue;
    const label = typeof key === "symbol" ? `[${String(key)}]` : identifier.test(key) ? key : quote(key);
    shown.push(`${label}: ${"value" in property ? show(property.value, walk) : showAccessor(property)}`);
  }
  return shown;
}

/** @param {PropertyDescriptor} property */
function showAccessor({ get, set }) {
  return get && set ? "[Getter/Setter]" : get ? "[Getter]" : "[Setter]";
}

/** @param {Error} error @param {Walk} walk */
function showError(error, walk) {
  const summary = Error.prototype.toString.call(error);
  const details = showProperties(error, walk).filter((detail) => !/^(name|message|stack):/.test(detail));
  for (const key of ["cause", "errors"]) {
    const property = Object.getOwnPropertyDescriptor(error, key);
    if (property && !property.enumerable) details.push(`[${key}]: ${show(property.value, walk)}`);
  }
  const head = walk.parents.length > 1 ? `[${summary}]` : summary;
  return details.length > 0 ? `${head} ${enclose("{", details, "}")}` : head;
}

/** @param {string} open @param {string[]} items @param {string} close */
function enclose(open, items, close) {
  return items.length > 0 ? `${open} ${items.join(", ")} ${close}` : open + close;
}

module.exports = { inspect };
