package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dop251/goja"
)

// A comparator that is bound hides its source, and so is always called.
func TestNoScriptCanTellASortByKeys(t *testing.T) {
	const prelude = `let seed = 7, reads = 0; const odd = [NaN, Infinity, -Infinity, -0, 0.5];
		const next = () => (seed = seed * 48271 % 2147483647) % 20, many = make => Array.from({length: 100}, (_, i) => make(next(), i)), c = 3;`
	for _, test := range []struct {
		data, comparator string
		byKeys           bool
	}{
		{"many(n => n)", "(a, b) => a - b", true},
		{"many(n => odd[n] ?? n)", "(x,y)=>y-x", true},
		{"many((n, i) => ({i, n: odd[n] ?? n}))", "function (a, b) {\n return a.n - b.n;\n}", true},
		{"many((n, i) => [i, {n}])", "(a, b) => { return b[1].n - a[1].n }", true},
		{"many((n, i) => Object.freeze({i, n}))", "(a, b) => a.n - b.n", true},
		{"JSON.parse(JSON.stringify(many((n, i) => ({i, at: {n}, pad: 'x'.repeat(80)}))))", "(a, b) => b.at.n - a.at.n", true},
		{"many((n, i) => ({i, get n() { return n + reads++ }}))", "(a, b) => a.n - b.n", false},
		{"many((n, i) => new Proxy({i, n}, {get: (t, k) => (reads++, t[k])}))", "(a, b) => a.n - b.n", false},
		{"many((n, i) => Object.defineProperty([i], 1, {get: () => n + reads++}))", "(a, b) => a[1] - b[1]", false},
		{"many((n, i) => ({i, n: {valueOf: () => n + reads++}}))", "(a, b) => a.n - b.n", false},
		{"many((n, i) => n ? {i, n} : {i})", "(a, b) => a.n - b.n", false},
		{"many((n, i) => n ? [i, n] : [i])", "(a, b) => a[1] - b[1]", false},
		{"many((n, i) => n ? {i, n} : null)", "(a, b) => a.n - b.n", false},
		{"many(n => n ? n : '3')", "(a, b) => a - b", false},
		{"many(n => BigInt(n))", "(a, b) => a - b", false},
		{"many((n, i) => ({i, n}))", "(a, b) => a.n - b.i", false},
		{"many(n => n)", "(a, b) => a - c", false},
		{"many(n => n)", "(a, b) => b - b", false},
		{"many(n => n)", "function (a, a) { return a - a }", false},
		{"many(n => n)", "(a, b) => { return\n a - b }", false},
		{"many(n => n)", "(a, b) => { a - b }", false},
		{"many(n => n)", "async (a, b) => a - b", false},
	} {
		var results []string
		for _, hide := range []string{"", ".bind()"} {
			in := New(silentHost{})
			evaluate(t, in, fmt.Sprintf("%s const data = %s, f = %s", prelude, test.data, test.comparator))
			elements, _ := plainElements(in.global.Get("data").(*goja.Object))
			if _, byKeys := in.sortKeys(in.global.Get("f").(*goja.Object), elements); byKeys != test.byKeys {
				t.Errorf("%s by %s: by keys is %t", test.data, test.comparator, byKeys)
			}
			results = append(results, evaluate(t, in, strings.ReplaceAll("[data.toSorted(F), data.sort(F), reads]", "F", "f"+hide)))
		}
		if results[0] != results[1] {
			t.Errorf("%s by %s:\n%s\n%s", test.data, test.comparator, results[0], results[1])
		}
	}
}
