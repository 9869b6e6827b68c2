// The module that native.go provides.

export function now(): number;
export function elapsed(): number;
export function random(): number;
/** What a global name means to the script. */
export function global(name: string): any;

/** The JSON under a key of a table. */
export function lookup(table: string, key: string): string;
export function requestedTag(locales: unknown): string;
/** Throws if the locale is not supported. */
export function locale(tag: string): [spelling: string, table: string];
/** Empty if the locale is not supported. */
export function spelling(tag: string): string;
export function zoneOffset(zone: string, time: number): number;
export function collator(locales: unknown, options: unknown): [compare: (a: string, b: string) => number, options: string];

export function encode(text: string, encoding: string): ArrayBuffer;
export function decode(bytes: Uint8Array, encoding: string): string;
/** Empty if the host is not valid. */
export function asciiHost(host: string): string;
