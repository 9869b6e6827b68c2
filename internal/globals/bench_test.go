package globals_test

import (
	"testing"
)

// BenchmarkCall runs each expression 10,000 times in a new runtime; "loop" is the base line.
func BenchmarkCall(b *testing.B) {
	for _, bench := range []struct{ name, code string }{
		{"loop", `i`},
		{"log", `console.log("row", i)`},
		{"log-object", `console.log({id: i, name: "row"})`},
		{"compare", `("item " + i).localeCompare("item 5000")`},
		{"compare-numeric", `("item " + i).localeCompare("item 5000", "en", {numeric: true})`},
		{"currency", `(i * 1.37).toLocaleString("en-US", {style: "currency", currency: "USD"})`},
		{"date", `new Date(i * 1e8).toLocaleDateString("en-US", {timeZone: "America/New_York"})`},
		{"parse-date", `new Date("2024-03-05T10:00:00Z")`},
		{"url", `new URL("https://example.com/a/b?c=" + i).hostname`},
	} {
		b.Run(bench.name, func(b *testing.B) {
			for b.Loop() {
				newScript(b).run(b, "for (let i = 0; i < 10000; i++) "+bench.code)
			}
		})
	}
}
