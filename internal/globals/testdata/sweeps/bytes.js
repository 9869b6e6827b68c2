const encodings = ["utf8", "UTF-8", "hex", "base64", "base64url", "latin1", "binary", "ascii", "utf16le"];
const text = () => Array.from({ length: pick(0, 1, 3, 6, 9) }, () => pick(..."aF09+/-_= \né€😀")).join("");
const bytes = () => Array.from({ length: pick(0, 1, 3, 6) }, () => pick(0, 65, 0x80, 0xa9, 0xc3, 0xe2, 0x82, 0xac, 0xf0, 0x9f, 0xff, 0xed, 0xd8));

repeat(50, () => check((value, encoding) => [...Buffer.from(value, encoding)], text(), pick("utf8", "latin1", "ascii", "utf16le")));
repeat(40, () => check((value, encoding) => [...Buffer.from(value, encoding)], text().replace(/[^\0-~]/g, "Q"), pick("hex", "base64", "base64url")));
repeat(50, () => check((value, encoding) => Buffer.from(value).toString(encoding), bytes(), pick(...encodings)));
repeat(20, () => check((value) => atob(value), text()));
repeat(10, () => check((value) => btoa(value), text()));
repeat(30, () =>
  check((chunks, fatal) => {
    const decoder = new TextDecoder("utf-8", { fatal });
    return chunks.map((chunk) => decoder.decode(new Uint8Array(chunk), { stream: true })).join("") + decoder.decode();
  }, [bytes(), bytes()], random() < 0.2));

check(() => [Buffer.from("a") instanceof Uint8Array, Buffer.isBuffer(new Uint8Array(1)), Buffer.byteLength("é😀"), Buffer.from("hi")]);
check(() => Buffer.concat([Buffer.from("ab"), new Uint8Array([99])]).toString() + Buffer.concat([Buffer.from("abc")], 2));
check(() => {
  const whole = Buffer.from("hello world");
  whole.slice(0, 5).fill("xy");
  return [`${whole}`, whole.indexOf("wor"), whole.lastIndexOf("x"), whole.includes(32), whole.toString("utf8", 6, 9), whole.subarray(-3).toString()];
});
check(() => {
  const buffer = Buffer.alloc(16);
  return [buffer.writeUInt32BE(0xdeadbeef), buffer.writeDoubleLE(1.5, 4), buffer.write("é€", 12), buffer.toString("hex"), buffer.readInt16LE(0), buffer.readBigUInt64BE(0)];
});
check(() => Buffer.alloc(1).writeUInt8(256));
check(() => Buffer.alloc(1).readUInt16BE(0));
check(() => Buffer.from({ a: 1 }));
check(() => Buffer.from(5));
check(() => Buffer.from("a", "utf32"));
check(() => [Buffer.from("a").equals(Buffer.from("a")), Buffer.compare(Buffer.from("a"), Buffer.from("b")), Buffer.from("ab").map((byte) => byte + 1)]);
check(() => Buffer.from(JSON.parse(JSON.stringify(Buffer.from("é")))).toString());
check(() => Buffer.from(new Uint8Array([1, 2, 3, 4]).buffer, 1, 2));
check(() => [new TextDecoder().decode(Buffer.from("\ufeffa")), new TextDecoder("utf-16le").decode(Buffer.from("é😀", "utf16le")), new TextDecoder("latin1").decode(new Uint8Array([233]))]);
check(() => [[...new TextEncoder().encode("\ud800")], new TextEncoder().encodeInto("a€", new Uint8Array(3))]);
check(() => new TextDecoder().decode("text"));
