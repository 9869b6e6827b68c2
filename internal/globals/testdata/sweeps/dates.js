const moment = () =>
  pick(Date.UTC(2024, 0, 1), Date.UTC(2024, 2, 10, 7), Date.UTC(2023, 10, 5, 12),
    ...Array.from({ length: 6 }, () => Math.floor(Date.UTC(2018, 0) + random() * 3e11)));
const zone = () => maybe(0.6, "UTC", "America/New_York", "america/los_angeles", "Europe/London", "Europe/Berlin",
  "Asia/Kolkata", "Asia/Tokyo", "Australia/Sydney", "US/Central", "+05:45");
const width = (chance) => maybe(chance, "numeric", "2-digit");
const clock = () => ({ hour12: maybe(0.2, true, false), hourCycle: maybe(0.05, "h12", "h23"), timeZone: zone() });
const date = () => ({
  weekday: maybe(0.3, "short", "long", "narrow"), year: width(0.6),
  month: maybe(0.8, "numeric", "2-digit", "short", "long", "narrow"), day: width(0.7),
});
const time = () => ({
  ...pick({ hour: width(1) }, { hour: width(1), minute: width(1) }, { hour: width(1), minute: width(1) },
    { hour: width(1), minute: width(1), second: width(1), fractionalSecondDigits: maybe(0.2, 1, 3) }),
  timeZoneName: maybe(0.3, "short", "short", "long", "shortOffset", "longOffset"),
});
const method = () => pick("toLocaleString", "toLocaleDateString", "toLocaleTimeString");
const show = (at, name, locale, options) => new Date(at)[name](locale, options);

repeat(50, () => check(show, moment(), method(), pick(...locales), { ...clock(), timeZoneName: maybe(0.2, "short") }));
repeat(70, () => check(show, moment(), "toLocaleDateString", pick(...locales), { ...date(), timeZone: zone() }));
repeat(60, () => check(show, moment(), "toLocaleTimeString", pick(...locales), { ...time(), ...clock() }));
repeat(80, () => check(show, moment(), "toLocaleString", pick(...locales), { ...date(), ...time(), ...clock() }));
repeat(40, () =>
  check(show, moment(), "toLocaleString", pick(...locales), {
    ...clock(), dateStyle: maybe(0.7, "full", "long", "medium", "short"), timeStyle: maybe(0.7, "full", "long", "medium", "short"),
  }));

check(() => new Intl.DateTimeFormat("en-US", { dateStyle: "full", timeStyle: "long", timeZone: "America/St_Johns" }).formatToParts(0));
check(() => Intl.DateTimeFormat().resolvedOptions());
check(() => new Intl.DateTimeFormat("en", { timeZone: "asia/kolkata" }).resolvedOptions().timeZone);
check(() => new Date(NaN).toLocaleDateString());
check(() => new Intl.DateTimeFormat().format("2024-03-05"));
check(() => new Date(0).toLocaleString("en", { timeZone: "Mars/Olympus" }));
check(() => new Date(0).toLocaleString("en", { dateStyle: "short", year: "numeric" }));
check(() => new Date(0).toLocaleDateString("en", { timeStyle: "short" }));
check(() => new Date(Date.UTC(1850, 0)).toLocaleString("en", { timeZone: "America/New_York" }));
check(() => new Date(Date.UTC(2090, 6)).toLocaleString("en", { timeZone: "America/New_York", timeZoneName: "short" }));
