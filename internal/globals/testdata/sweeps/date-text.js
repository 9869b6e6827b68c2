const days = ["2024-03-05", "2024-3-5", "2024/03/05", "2024.03.05", "03/05/2024", "3/5/24", "3-5-2024", "25/03/2024", "05.03.2024", "5 Mar 2024",
  "05-Mar-24", "05/Mar/2024", "Mar 5, 2024", "March 5 2024", "Tue, 05 Mar 2024", "Tuesday, March 5, 2024", "Tue Mar 05 2024", "2024 March 5",
  "2024-02-30", "2/31/2024", "2024-13-01", "2024-00-10", "0000-00-00", "0001-01-01", "9999-12-31", "+012024-03-05", "Mar 5", "March 5th, 2024", "2024-03", "2024"];
const times = ["10:00", "9:05", "10:00:07", "10:00:07.5", "10:00:07.123456789", "10:00:07,123", "24:00", "25:00", "10:60", "23:59:60",
  "10:00 PM", "12:30am", "12:00:00\u202fPM", "13:00 PM", "10 PM", "10", "10:"];
const zones = ["", "", "", "Z", "z", "+05:30", "-0800", "+01", " +0000", " -08:00", " UTC", " GMT+1", " GMT-0800 (PST)", " EST", " pdt", " CET", "+00:00[UTC]", " "];
const others = ["", " ", "N/A", "null", "1709632800", "1709632800000", "1709632800.000100", "20240305", "20240305T100000Z", "202403", "0", "1", "12", "13",
  "32", "99", "100", "12.5", "1,234", "-1", "1e3", "Q1 2024", "2024-Q1", "2024-W10", "Item 1", "Item 13", "INV-2024", "ORD-1709632800000", "v1.2.3", "1.2.3",
  "March 2024", "Mar-24", "03/2024", "March", "Marketing 2024", "10:00", "555-1234", "2024年3月5日", "  2024-03-05  ", "2024-03-05\n", "Invalid Date", "user_12", "$5", "5%",
  "Tue Mar 05 10:00:00 +0000 2024", "Tue Mar  5 10:00:00 UTC 2024", "05/Mar/2024:10:00:00 +0000", "-000001-01-01T00:00:00Z", "-000000-01-01", "+275760-09-13T00:00:00.001Z"];

for (const text of [...days, ...others]) check((value) => new Date(value), text);
repeat(100, () => check((value) => Date.parse(value), pick(...days) + pick("T", "T", " ", " ", ", ", "t", " at ") + pick(...times) + pick(...zones)));

check(() => [typeof Date(), Date.name, Date.length, new Date(0).constructor === Date, new Date(0) instanceof Date, Object.keys(Date)]);
check(() => [new Date(2024, 0), new Date(new Date(5)), new Date(undefined), new Date(null), new Date(["2024-03-05"]), new Date(99, 0, 1, 2, 3, 4, 5)]);
check(() => {
  class Day extends Date {
    get key() { return this.toISOString().slice(0, 10); }
  }
  return [new Day("March 5, 2024").key, new Day(0) instanceof Date, Day.UTC(1970)];
});
