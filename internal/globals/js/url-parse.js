// The URL Standard's parser. Its functions return null for what is invalid.

const { percentEncode } = require("./percent.js");
const { parseHost } = require("./url-host.js");

/**
 * Every part is percent-encoded. An opaque path, as in mailto:, has no leading slash.
 * @typedef {{username: string, password: string, host: string | null, port: string}} Authority
 * @typedef {Authority & {scheme: string, path: string, query: string | null, fragment: string | null}} Parts
 */

const defaultPorts = new Map(Object.entries({ http: "80", https: "443", ws: "80", wss: "443", ftp: "21", file: "" }));

/** @type {Authority} */
const noAuthority = { username: "", password: "", host: null, port: "" };

/** @param {string} scheme */
const isSpecial = (scheme) => defaultPorts.has(scheme);

/** @param {Parts} url */
const isOpaque = (url) => url.host === null && !url.path.startsWith("/");

/** @param {string} text @param {string} mark @returns {[string, string | null]} */
function cut(text, mark) {
  const at = text.indexOf(mark);
  return at < 0 ? [text, null] : [text.slice(0, at), text.slice(at + 1)];
}

/** @param {string} text @param {string} scheme */
function encodeQuery(text, scheme) {
  return percentEncode(text, isSpecial(scheme) ? "specialQuery" : "query");
}

/** Resolves . and .. in a path that is empty or starts with a slash. @param {string} text @param {string} scheme */
function parsePath(text, scheme) {
  if (text === "") return isSpecial(scheme) ? "/" : "";
  const given = text.slice(1).split("/");
  const segments = [];
  for (const [i, segment] of given.entries()) {
    const dots = segment.length <= 6 ? segment.replace(/%2e/gi, ".") : segment;
    if (dots === "..") segments.pop();
    if (dots !== "." && dots !== "..") segments.push(segment);
    else if (i === given.length - 1) segments.push("");
  }
  return percentEncode("/" + segments.join("/"), "path");
}

/** @param {string} digits @param {string} scheme */
function parsePort(digits, scheme) {
  if (!/^\d*$/.test(digits) || Number(digits) > 65535) return null;
  const port = digits && String(Number(digits));
  return port === defaultPorts.get(scheme) ? "" : port;
}

/** @param {string} text @param {string} scheme @returns {Authority | null} */
function parseAuthority(text, scheme) {
  if (scheme === "file") {
    const host = text && parseHost(text, true);
    return host === null ? null : { ...noAuthority, host: host === "localhost" ? "" : host };
  }
  const at = text.lastIndexOf("@");
  const [username, password] = cut(text.slice(0, Math.max(at, 0)), ":").map((part) => percentEncode(part ?? "", "userinfo"));
  const address = text.slice(at + 1);
  const colon = address.indexOf(":", address.startsWith("[") ? address.indexOf("]") : 0);
  const host = parseHost(colon < 0 ? address : address.slice(0, colon), isSpecial(scheme));
  const port = colon < 0 ? "" : parsePort(address.slice(colon + 1), scheme);
  return host === null || port === null || (host === "" && text !== "") ? null : { username, password, host, port };
}

/**
 * Parses what stands between the scheme and the query.
 * @param {string} text @param {string} scheme @param {Parts} [base] given when text may be relative to it
 * @returns {(Authority & {path: string}) | null}
 */
function parseLocation(text, scheme, base) {
  const needsHost = isSpecial(scheme) && scheme !== "file";
  if (text.startsWith("//") || (needsHost && !base)) {
    const [authorityText, path] = cut(needsHost ? text.replace(/^\/+/, "") : text.slice(2), "/");
    const authority = parseAuthority(authorityText, scheme);
    return authority && { ...authority, path: parsePath(path === null ? "" : "/" + path, scheme) };
  }
  const authority = base ?? { ...noAuthority, host: scheme === "file" ? "" : null };
  if (text.startsWith("/")) return { ...authority, path: parsePath(text, scheme) };
  if (!base && scheme !== "file") return { ...authority, path: percentEncode(text, "opaque") };
  if (base && text === "") return base;
  const folder = base?.path.slice(0, base.path.lastIndexOf("/") + 1) || "/";
  return { ...authority, path: parsePath(folder + text, scheme) };
}

/** @param {string} input @param {Parts} [base] @returns {Parts | null} */
function parseURL(input, base) {
  const clean = input.replace(/^[\0- ]+|[\0- ]+$|[\t\n\r]/g, "");
  const [beforeFragment, fragment] = cut(clean, "#");
  const [beforeQuery, query] = cut(beforeFragment, "?");
  const prefix = /^[a-z][a-z0-9+.-]*:/i.exec(beforeQuery)?.[0] ?? "";
  const scheme = prefix ? prefix.slice(0, -1).toLowerCase() : base?.scheme;
  if (!scheme || (!prefix && base && isOpaque(base) && !clean.startsWith("#"))) return null;
  const text = beforeQuery.slice(prefix.length);
  const from = !prefix || (scheme === base?.scheme && isSpecial(scheme)) ? base : undefined;
  const location = parseLocation(isSpecial(scheme) ? text.replaceAll("\\", "/") : text, scheme, from);
  if (!location) return null;
  const inherited = from && text === "" ? from.query : null;
  return {
    ...location,
    scheme,
    query: query === null ? inherited : encodeQuery(query, scheme),
    fragment: fragment && percentEncode(fragment, "fragment"),
  };
}

module.exports = { encodeQuery, isOpaque, isSpecial, parseAuthority, parsePath, parsePort, parseURL };
