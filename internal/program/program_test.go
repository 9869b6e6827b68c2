package program

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/cell"
)

// What cells evaluate to is tested in JavaScript, under runtime/testdata.

func TestIncomplete(t *testing.T) {
	for source, want := range map[string]bool{
		"function f() {": true, "const a = [1,": true, "`text\nmore": true, "/* note": true, "1 +": true, "if (x)": true, "f(a, {b:": true, "interface A {": true,
		"": false, "1": false, "{a: 1, b: 2}": false, "f(})": false, "x }": false, "'text": false, "const = 1": false, "f(1 // (\n)": false,
	} {
		if got := Incomplete(source); got != want {
			t.Errorf("Incomplete(%q) = %t", source, got)
		}
	}
}

func TestForms(t *testing.T) {
	compiled, failure := Compile("cell", `
		let top = 1; function f(a) { var v; return a + v + top + f }
		const g = x => x.hidden, o = {m() { return this }, s() { return super.s }}
		for (const hidden of []) { const c = () => hidden, shadow = hidden => hidden }
		function outer(p) { "use strict"; return [() => p, () => this, q => q] }
		class K { m2() { return 1 } }`, true)
	if failure != nil {
		t.Fatal(failure)
	}
	for source, want := range map[string]Form{
		"function f(a) { var v; return a + v + top + f }": Declaration, "x => x.hidden": Expression, "m() { return this }": Method,
		"hidden => hidden": Expression, "q => q": Expression | Strict,
		"s() { return super.s }": Closure, "() => hidden": Closure, "() => p": Closure, "() => this": Closure, "m2() { return 1 }": Closure,
	} {
		if got, ok := compiled.Functions[source]; !ok || got != want {
			t.Errorf("%s has the form %d (%t), want %d", source, got, ok, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, source := range []string{
		"const {a, b: [c = 1, ...d], ...e} = await f(); var v; class K {}; {a, c}", "```ts\nenum E {A}; f<E>(1)\n```", "export default async function () {}",
		"async function* g() { yield 1 }", "}); (function () {", "import a from 'b'", "switch (1) { case 1: 2; break }", "function main() {}", "async function () {}",
	} {
		f.Add(source, true)
		f.Add(source, false)
	}
	f.Fuzz(func(t *testing.T, source string, session bool) {
		if strings.Contains(source, "n") && strings.ContainsAny(source, "*<") && strings.ContainsAny(source, "0123456789") && len(source) > 200 {
			return // goja folds BigInt constants, which can take for ever
		}
		compiled, failure := Compile("cell", source, session)
		if (compiled == nil) == (failure == nil) {
			t.Fatal("want a program or a failure")
		}
		if failure != nil && (failure.Kind != cell.Syntax || failure.Message == "" || failure.Line < 0 || failure.Line > len(source)+1) {
			t.Fatalf("got %+v", failure)
		}
	})
}
