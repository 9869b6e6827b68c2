const pieces = [..."aAbBzZeEoO0019  -_./,:@#$+()'&~éÉäÄöåñçßø", "10", "007", "ch", "ll", "я", "Я", "б", "α"];
const word = () => Array.from({ length: pick(1, 2, 3, 4) }, () => pick(...pieces)).join("");
const sorted = (list, locale, options) => list.toSorted((a, b) => a.localeCompare(b, locale, options));
const options = () => ({
  numeric: maybe(0.4, true), sensitivity: maybe(0.4, "base", "accent", "case"),
  caseFirst: maybe(0.15, "upper", "lower"), ignorePunctuation: maybe(0.1, true),
});
// ICU moves Cyrillic before Latin in ru and uk; docs/javascript.md says that we do not.
const latinFirst = locales.filter((locale) => !/^(ru|uk)/.test(locale));

repeat(120, () => check(sorted, Array.from({ length: 8 }, word), pick("en", pick(...latinFirst)), options()));
repeat(40, () => check(sorted, ["a", "A", "á", "Á", "b", "a1", "A01", "a0b", "a00", "a-1"].filter(() => random() < 0.7), "en", options()));
check(() => ["2024-03-10", "2024-03-09T10:00", "2024-03-09 11:00", "2023-12-31", ""].sort(new Intl.Collator().compare));
check(() => ["1.10.0", "1.2.0", "1.0.10", "1.0.9", "0.9"].sort(Intl.Collator("en", { numeric: true }).compare));
check(() => ["张", "阿", "王", "李"].sort(new Intl.Collator("zh-CN").compare));
check(() => ["さ", "カ", "あ", "か"].sort(new Intl.Collator("ja").compare));
check(() => ["😀", "a", "1", "中", "€", "$", "—", "🚀", "한"].sort(new Intl.Collator().compare));
check(() => ["é".localeCompare("e\u0301"), "a".localeCompare(), "10".localeCompare(9)]);
check(() => new Intl.Collator("de", { numeric: true }).resolvedOptions());
check(() => "a".localeCompare("b", "en", { sensitivity: "loose" }));
