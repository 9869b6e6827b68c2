/** Every key, value, accessor and prototype that can be reached from the built-ins and the lazy globals. */
function reachable() {
  const lazy = Object.getPrototypeOf((() => this)());
  const objects = new Set([lazy, ...Object.getOwnPropertyNames(lazy).map((name) => lazy[name])]);
  const found = [];
  for (const object of objects) {
    // Sorted, since goja moves a function's "prototype" key when it is first read.
    const keys = Reflect.ownKeys(object).sort((a, b) => (String(a) < String(b) ? -1 : 1));
    const members = keys.flatMap((key) => [key, ...Object.values(Object.getOwnPropertyDescriptor(object, key))]);
    for (const member of [Object.getPrototypeOf(object), ...members]) {
      found.push(member);
      if (Object(member) === member) objects.add(member);
    }
  }
  return found;
}
