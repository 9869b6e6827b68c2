const parts = (url) => [url.href, url.origin, url.host, url.pathname, url.search, url.hash, [...url.searchParams]];
const schemes = ["https://", "https://", "HTTP://", "http:", "http:/", "file://", "s3://", "postgres://", "mailto:", "//", "/", "", "", "\\\\"];
const hosts = ["example.com", "EXAMPLE.com", "u:p@example.com", "a@b@c.test", "bücher.example", "127.1", "0x7f.0.0.1", "1.2.3.256",
  "[::1]", "[2001:DB8:0:0:1:0:0:0]", "[::ffff:1.2.3.4]", "[1:2]", "a b", "a%41.test", "localhost", "", "x_y.test."];
const ports = ["", "", "", "", ":443", ":80", ":8080", ":", ":99999", ":x"];
const paths = ["", "/", "/a/b", "/a/../b/./c", "/a/..", "/%2e%2E/x", "/a b/é", "//x//y", "/a\\b", "/{x}^|`", "/100%", "/😀"];
const queries = ["", "", "?", "?a=1&b=2", "?q=a b+c&é='\"", "?a=%zz&b=%C3&&c", "?x=1=2"];
const hashes = ["", "", "#", "#a b", "#é#`"];
const bases = ["https://base.test/one/two?q#h", "s3://bucket/key/x", "file:///tmp/a"];

repeat(150, () =>
  check((input, base) => parts(new URL(input, base)),
    pick(...schemes) + pick(...hosts) + pick(...ports) + pick(...paths) + pick(...queries) + pick(...hashes), maybe(0.5, ...bases)));
repeat(20, () => check((input, base) => parts(new URL(input, base)), pick("", ".", "..", "../x", "y", " y\n") + pick(...queries) + pick(...hashes), pick(...bases)));

const settings = {
  protocol: ["http", "wss:", "s3", "1"], username: ["a b", ""], password: ["p@:", ""], host: ["h.test:81", "h.test", "a b", "h.test:443/x"],
  hostname: ["H.test", "h.test:1", "[::1]"], port: ["", "443", 8080, "1x", "x", "70000"], pathname: ["", "a b", "/a/../?#"],
  search: ["", "?a=1", "a=#é"], hash: ["", "#x", "a b"], href: ["http://other.test/?z=1", "nope"],
};
repeat(60, () => {
  const name = pick(...Object.keys(settings));
  check((start, name, value) => {
    const url = new URL(start);
    void url.searchParams;
    url[name] = value;
    return parts(url);
  }, pick("https://u:p@example.com:8443/a?b=c#d", "mailto:a@b.test", ...bases), name, pick(...settings[name]));
});

check(() => String(new URLSearchParams({ q: "a b&c=d", n: 1, u: undefined, list: [1, 2], "é~*'": "😀" })));
check(() => {
  const params = new URLSearchParams("?b=1&a=2&b=3&c");
  params.set("b", 4), params.append("a", 0), params.delete("c"), params.sort();
  return [[...params.keys()], params.getAll("a"), params.has("a", "0"), params.get("c"), params.size, Object.fromEntries(params)];
});
check(() => {
  const url = new URL("https://example.com/?a=1#x");
  url.searchParams.delete("a");
  return [url, `${url}`, URL.canParse("x"), URL.parse("x")];
});
check(() => new URLSearchParams([["a"]]));
check(() => String(new URLSearchParams(new Map([["a", "+"]]))));
