// The web's URL. As the standard has it, a setter ignores a value that is invalid.

const { percentEncode } = require("./percent.js");
const { URLSearchParams, attach } = require("./url-params.js");
const { encodeQuery, isOpaque, isSpecial, parseAuthority, parsePath, parsePort, parseURL } = require("./url-parse.js");

/** @param {unknown} input @param {unknown} [base] */
function resolve(input, base) {
  const from = base === undefined ? undefined : parseURL(String(base));
  return from === null ? null : parseURL(String(input), from);
}

/** @param {unknown} input @param {unknown} [base] */
function mustResolve(input, base) {
  const parts = resolve(input, base);
  if (!parts) throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: String(input) });
  return parts;
}

/** @param {unknown} value */
const oneLine = (value) => String(value).replace(/[\t\n\r]/g, "");

class URL {
  #parts;
  /** @type {InstanceType<typeof URLSearchParams> | undefined} */
  #params;

  /** @param {unknown} input @param {unknown} [base] */
  constructor(input, base) {
    this.#parts = mustResolve(input, base);
  }

  /** @param {unknown} input @param {unknown} [base] */
  static canParse(input, base) {
    return resolve(input, base) !== null;
  }

  /** @param {unknown} input @param {unknown} [base] */
  static parse(input, base) {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  get href() {
    const { scheme, username, password, host, path, query, fragment } = this.#parts;
    const user = username || password ? `${username}${password && ":" + password}@` : "";
    const authority = host !== null ? "//" + user + this.host : path.startsWith("//") ? "/." : "";
    return `${scheme}:${authority}${path}${query === null ? "" : "?" + query}${fragment === null ? "" : "#" + fragment}`;
  }

  set href(value) {
    this.#parts = mustResolve(value);
    this.#refreshParams();
  }

  /** @returns {string} */
  get origin() {
    const { scheme, path } = this.#parts;
    if (scheme === "blob" && /^https?:/.test(path)) return URL.parse(path)?.origin ?? "null";
    return isSpecial(scheme) && scheme !== "file" ? `${scheme}://${this.host}` : "null";
  }

  get protocol() {
    return this.#parts.scheme + ":";
  }

  set protocol(value) {
    const scheme = /^([a-z][a-z0-9+.-]*)(:|$)/.exec(oneLine(value).toLowerCase())?.[1];
    if (!scheme || isSpecial(scheme) !== isSpecial(this.#parts.scheme)) return;
    if (scheme === "file" ? this.username || this.password || this.port : isSpecial(scheme) && !this.host) return;
    this.#parts.scheme = scheme;
    this.#parts.port = parsePort(this.port, scheme) ?? "";
  }

  get username() {
    return this.#parts.username;
  }

  set username(value) {
    if (this.#hasServer()) this.#parts.username = percentEncode(String(value), "userinfo");
  }

  get password() {
    return this.#parts.password;
  }

  set password(value) {
    if (this.#hasServer()) this.#parts.password = percentEncode(String(value), "userinfo");
  }

  get host() {
    return this.hostname + (this.port && ":" + this.port);
  }

  set host(value) {
    const [address] = oneLine(value).split(/[/\\?#]/);
    const authority = address.includes("@") ? null : parseAuthority(address, this.#parts.scheme);
    if (!authority || isOpaque(this.#parts)) return;
    this.#parts.host = authority.host;
    if (/:\d+$/.test(address)) this.#parts.port = authority.port;
  }

  get hostname() {
    return this.#parts.host ?? "";
  }

  set hostname(value) {
    if (!/^[^/\\?#]*:\d*([/\\?#]|$)/.test(value)) this.host = value;
  }

  get port() {
    return this.#parts.port;
  }

  set port(value) {
    const digits = /^\d+|^$/.exec(oneLine(value))?.[0];
    if (digits !== undefined && this.#hasServer()) this.#parts.port = parsePort(digits, this.#parts.scheme) ?? this.port;
  }

  get pathname() {
    return this.#parts.path;
  }

  set pathname(value) {
    const { scheme } = this.#parts;
    if (isOpaque(this.#parts)) return;
    const path = isSpecial(scheme) ? oneLine(value).replaceAll("\\", "/") : oneLine(value);
    this.#parts.path = parsePath(path.startsWith("/") || (path === "" && this.host) ? path : "/" + path, scheme);
  }

  get search() {
    return this.#parts.query ? "?" + this.#parts.query : "";
  }

  set search(value) {
    this.#parts.query = value === "" ? null : encodeQuery(oneLine(value).replace(/^\?/, ""), this.#parts.scheme);
    this.#refreshParams();
  }

  get searchParams() {
    if (!this.#params) {
      this.#params = new URLSearchParams();
      this.#refreshParams();
    }
    return this.#params;
  }

  get hash() {
    return this.#parts.fragment ? "#" + this.#parts.fragment : "";
  }

  set hash(value) {
    this.#parts.fragment = value === "" ? null : percentEncode(oneLine(value).replace(/^#/, ""), "fragment");
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return `URL { ${this.href} }`;
  }

  #hasServer() {
    return Boolean(this.#parts.host) && this.#parts.scheme !== "file";
  }

  #refreshParams() {
    if (this.#params) attach(this.#params, this.#parts.query ?? "", (query) => (this.#parts.query = query || null));
  }
}

module.exports = { URL };
