// Puts Node's reading of date text in front of goja's Date.

/** @param {DateConstructor} Builtin @param {(text: string) => number} parse */
function wrap(Builtin, parse) {
  /** @param {any[]} args */
  return function Date(...args) {
    if (!new.target) return Builtin();
    if (args.length === 1 && typeof args[0] === "string") args[0] = parse(args[0]);
    const date = args.length === 1 ? new Builtin(args[0]) : new Builtin(.../** @type {[]} */ (args));
    return new.target === Date ? date : Object.setPrototypeOf(date, new.target.prototype);
  };
}

module.exports = { wrap };
