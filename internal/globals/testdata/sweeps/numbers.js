const amount = () =>
  pick(1, 1, -1) *
  pick(0, 1, 2, 0.5, 1.005, 2.5, 999.9996, 999999, 1000, 1e6, 21, NaN, Infinity, 1e21, 1.5e-7,
    ...Array.from({ length: 25 }, () => Number((random() * 10 ** pick(-2, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 13, 16)).toPrecision(pick(1, 2, 3, 8)))));
const currency = () => pick("USD", "EUR", "usd", "GBP", "JPY", "INR", "CHF", "CAD", "BRL", "SEK", "KWD", "BTC", "CNY", "MXN");
const digits = () => ({
  minimumFractionDigits: maybe(0.2, 0, 1, 2),
  maximumFractionDigits: maybe(0.3, 0, 1, 2, 4),
  minimumSignificantDigits: maybe(0.05, 1, 3),
  maximumSignificantDigits: maybe(0.1, 2, 3, 5),
  minimumIntegerDigits: maybe(0.05, 2, 5),
  useGrouping: maybe(0.1, false, true, "min2"),
  signDisplay: maybe(0.2, "always", "never", "exceptZero", "negative"),
  roundingMode: maybe(0.1, "ceil", "floor", "trunc", "expand", "halfEven", "halfTrunc", "halfCeil", "halfFloor"),
  trailingZeroDisplay: maybe(0.05, "stripIfInteger"),
  notation: maybe(0.3, "compact", "compact", "compact", "scientific", "engineering"),
});
const show = (value, locale, options) => Number(value).toLocaleString(locale, options);

repeat(100, () => check(show, String(amount()), pick(...locales), { ...digits(), compactDisplay: maybe(0.3, "long") }));
repeat(30, () => check(show, String(amount()), pick(...locales), { ...digits(), notation: undefined, style: "percent" }));
// ICU drops the space between a currency's code and NaN or ∞; we keep it.
repeat(120, () =>
  check(show, String(amount()).replace(/NaN|Infinity/, "7"), pick(...locales), {
    ...digits(), style: "currency", currency: currency(),
    currencyDisplay: maybe(0.3, "code", "narrowSymbol"), currencySign: maybe(0.2, "accounting"),
  }));
repeat(30, () =>
  check(show, String(amount()), pick(...english), {
    ...digits(), style: "unit", unitDisplay: maybe(0.6, "long", "narrow"),
    unit: pick("byte", "megabyte", "kilometer-per-hour", "celsius", "hour", "percent", "foot", "liter"),
  }));
repeat(10, () =>
  check(show, String(amount()), pick(...english), { ...digits(), style: "currency", currency: pick("USD", "EUR", "JPY"), currencyDisplay: "name" }));

check(() => (12345678901234567890n).toLocaleString("de"));
check(() => Intl.NumberFormat().format("12345678901234567890.125"));
check(() => [null, undefined, "", "12px", -0, true].map(new Intl.NumberFormat("en").format));
check(() => new Intl.NumberFormat("de", { style: "currency", currency: "EUR" }).formatToParts(-1234.5));
check(() => new Intl.NumberFormat("en", { notation: "compact", compactDisplay: "long" }).formatToParts(1.2e6));
check(() => new Intl.NumberFormat("en", { style: "currency", currency: "JPY" }).resolvedOptions().maximumFractionDigits);
check(() => [1234.5, null, new Date(0)].toLocaleString("de-DE"));
check(() => (1).toLocaleString("en", { style: "currency" }));
check(() => (1).toLocaleString("en", { style: "money" }));
check(() => (1).toLocaleString("en", { maximumFractionDigits: 101 }));
check(() => (1234).toLocaleString(["EN-us"]) + (1234).toLocaleString([]) + (1234).toLocaleString("default"));
