// Runs before each sweep, in Node and in goja. A sweep prints one line for each check.

let seed = 20240305;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const pick = (...values) => values[Math.floor(random() * values.length)];
const maybe = (chance, ...values) => (random() < chance ? pick(...values) : undefined);

const locales = `en en-US en-GB en-AU en-CA en-IE en-IN en-NZ en-SG en-ZA cs-CZ da-DK de de-DE de-AT de-CH es es-ES es-MX
  es-AR es-CO es-US fi-FI fr fr-FR fr-BE fr-CA fr-CH hi-IN id-ID it-IT ja ja-JP ko-KR nb-NO nl-NL nl-BE pl-PL pt pt-BR
  pt-PT ru-RU sv sv-SE tr-TR uk-UA vi-VN zh zh-CN zh-TW`.split(/\s+/);
const english = locales.filter((locale) => locale.startsWith("en"));

const quoted = (value) => JSON.stringify(value, (_, item) => (typeof item === "bigint" ? item + "n" : item));

function check(run, ...args) {
  let result;
  try {
    result = quoted(run(...args));
  } catch (error) {
    result = "throws " + error.name;
  }
  console.log(args.length > 0 ? quoted(args) : String(run).replace(/\s+/g, " "), "=>", result);
}

/** To search for differences, raise SCALE, record again and run the test. */
const SCALE = 1;

function repeat(times, body) {
  for (let i = 0; i < times * SCALE; i++) body();
}
