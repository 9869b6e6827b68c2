const count = () => pick(0, 1, 1, 2, 3, 5, 11, 12, 21, 22, 101, 111, 1.5, 0.5, 2.25, 1000, 1234, 1e6);
const style = () => maybe(0.4, "short", "narrow");
repeat(50, () =>
  check((value, unit, locale, options) => new Intl.RelativeTimeFormat(locale, options).format(value, unit),
    count() * pick(1, -1), pick("second", "minutes", "hour", "day", "days", "week", "month", "quarter", "year"),
    pick(...locales), { style: style(), numeric: maybe(0.5, "auto") }));
repeat(40, () =>
  check((value, locale, options) => new Intl.PluralRules(locale, options).select(value),
    count(), pick(...locales), { minimumFractionDigits: maybe(0.2, 1) }));
repeat(20, () =>
  check((value, locale) => new Intl.PluralRules(locale, { type: "ordinal" }).select(value), Math.floor(count()), pick(...locales)));
repeat(30, () =>
  check((list, locale, options) => new Intl.ListFormat(locale, options).format(list),
    ["Ana", "Iris", "Otto", "Bo", "Cy"].slice(0, pick(0, 1, 2, 3, 5)), pick(...locales),
    { style: style(), type: maybe(0.5, "disjunction", "unit") }));
check(() => ["US", "DE", "GB", "KR", "QQ"].map((code) => new Intl.DisplayNames(["en"], { type: "region" }).of(code)));
check(() => new Intl.DisplayNames("en", { type: "language" }).of("ja"));
check(() => new Intl.RelativeTimeFormat("en").formatToParts(-1500, "day"));
check(() => new Intl.RelativeTimeFormat("en").format(1, "fortnight"));
check(() => ["İi".toLocaleUpperCase("tr"), "Iİ".toLocaleLowerCase("tr-TR"), "ßi".toLocaleUpperCase()]);
