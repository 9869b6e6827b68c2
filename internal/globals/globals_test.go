package globals_test

import (
	"errors"
	"math/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dop251/goja"

	"github.com/sluice/sluice/internal/globals"
)

//go:generate node testdata/record.js

func TestMain(m *testing.M) {
	time.Local = time.UTC // as in a worker
	os.Exit(m.Run())
}

// script is a runtime wired as the engine wires it, with a clock that ticks 1.5 ms a reading.
type script struct {
	vm      *goja.Runtime
	set     *globals.Set
	output  strings.Builder
	noClock bool
	elapsed float64
}

func newScript(t testing.TB) *script {
	t.Helper()
	s := &script{vm: goja.New()}
	s.set = globals.Install(s.vm, globals.Host{
		Now:        func() time.Time { s.tick(); return time.Date(2024, 3, 5, 0, 0, 0, 0, time.UTC) },
		Elapsed:    s.tick,
		Random:     rand.New(rand.NewSource(1)).Float64,
		Print:      func(text string) { s.output.WriteString(text) },
		OnFirstUse: func(_ string, patch func()) { patch() },
	})
	lazy := s.vm.CreateObject(s.vm.GlobalObject())
	for _, name := range globals.Names() {
		get := s.vm.ToValue(func(goja.FunctionCall) goja.Value { return s.set.Get(name) })
		if err := lazy.DefineAccessorProperty(name, get, nil, goja.FLAG_TRUE, goja.FLAG_FALSE); err != nil {
			t.Fatal(err)
		}
	}
	s.vm.SetGlobalObject(s.vm.CreateObject(lazy))
	return s
}

func (s *script) tick() float64 {
	if s.noClock {
		panic(s.vm.NewTypeError("no clock"))
	}
	s.elapsed += 1.5
	return s.elapsed
}

// run returns what the code printed.
func (s *script) run(t testing.TB, code string) string {
	t.Helper()
	s.output.Reset()
	if _, err := s.vm.RunString(code); err != nil {
		t.Fatalf("%.200s: %v", code, err)
	}
	return strings.TrimSuffix(s.output.String(), "\n")
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func sweeps(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/sweeps/*.js")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no sweeps: %v", err)
	}
	return paths
}

func TestSweepsAgreeWithNode(t *testing.T) {
	for _, path := range sweeps(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			got := strings.Split(newScript(t).run(t, read(t, "testdata/prelude.js")+read(t, path))+"\n", "\n")
			want := strings.Split(read(t, strings.TrimSuffix(path, ".js")+".txt"), "\n")
			if len(got) != len(want) {
				t.Fatalf("%d lines, and Node printed %d", len(got), len(want))
			}
			for i := range want {
				if got[i] != want[i] {
					t.Errorf("\n got %s\nwant %s", got[i], want[i])
				}
			}
		})
	}
}

// The engine takes any change to a global for the script's doing.
func TestUseChangesNoGlobal(t *testing.T) {
	s := newScript(t)
	s.run(t, read(t, "testdata/prelude.js")+read(t, "testdata/reachable.js"))
	s.run(t, "const before = reachable()")
	for _, path := range sweeps(t) {
		s.run(t, "{"+read(t, path)+"}")
	}
	got := s.run(t, `const after = reachable(), at = after.findIndex((item, i) => !Object.is(item, before[i]));
		console.log(before.length > 3000, after.length === before.length, at < 0 ? "none" : after.slice(at - 2, at + 1))`)
	if got != "true true none" {
		t.Errorf("walked enough, same size, first change: %s", got)
	}
}

func TestUnsupportedIsRefusedByName(t *testing.T) {
	for code, want := range map[string]string{
		`(1).toLocaleString("ar-EG")`:                                    `locale "ar-EG" is not supported; these are: en-US`,
		`(1).toLocaleString(["th", "en"])`:                               `locale "th"`,
		`(1).toLocaleString("en-US-u-nu-arab")`:                          `locale "en-US-u-nu-arab"`,
		`(1).toLocaleString("../common")`:                                `locale "../common"`,
		`"a".localeCompare("b", "he")`:                                   `locale "he"`,
		`"a".toLocaleUpperCase("lt")`:                                    `locale "lt"`,
		`"a".localeCompare("b", "de", {collation: "phonebk"})`:           `collation: "phonebk" is not supported`,
		`"a".localeCompare("b", "de", {usage: "search"})`:                `usage "search" is not supported`,
		`(1).toLocaleString("en", {numberingSystem: "arab"})`:            `numberingSystem: "arab" is not supported`,
		`(1).toLocaleString("en", {roundingIncrement: 5})`:               `roundingIncrement: "5" is not supported`,
		`(1).toLocaleString("en", {roundingPriority: "lessPrecision"})`:  `roundingPriority`,
		`(1).toLocaleString("de", {style: "unit", unit: "meter"})`:       `the unit "meter" in de is not supported`,
		`(1).toLocaleString("en", {style:"percent",notation:"compact"})`: `compact percent style is not supported`,
		`new Date(0).toLocaleString("en", {era: "long"})`:                `era is not supported`,
		`new Date(0).toLocaleString("en", {dayPeriod: "long"})`:          `dayPeriod is not supported`,
		`new Date(0).toLocaleString("en", {calendar: "hebrew"})`:         `calendar: "hebrew"`,
		`new Date(0).toLocaleString("en", {hourCycle: "h24"})`:           `hourCycle: "h24"`,
		`new Date(0).toLocaleString("en", {timeZone: "../etc/passwd"})`:  `Invalid time zone`,
		`new Intl.DateTimeFormat().formatRange(0, 1)`:                    `formatRange is not supported`,
		`new Intl.Segmenter()`:                                           `Intl.Segmenter is not supported`,
		`new Intl.DisplayNames("fr", {type: "region"})`:                  `in fr is not supported`,
		`new TextDecoder("shift_jis")`:                                   `"shift_jis" encoding is not supported`,
		`structuredClone(1, {transfer: [new ArrayBuffer(1)]})`:           `transfer option is not supported`,

		`new Date(0).toLocaleString("de", {timeZone: "Asia/Baku", timeZoneName: "long"})`: `Asia/Baku in de is not supported`,
	} {
		if _, err := newScript(t).vm.RunString(code); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", code, err, want)
		}
	}
}

func TestOutput(t *testing.T) {
	for _, test := range []struct{ name, code, want string }{
		{"deep values stay on one line", `console.log({a: {b: {c: {d: ["x".repeat(80)]}}}})`,
			"{ a: { b: { c: { d: [ '" + strings.Repeat("x", 80) + "' ] } } } }"},
		{"long lists say what is left", `console.dir([1, 2, 3], {maxArrayLength: 1})`, "[ 1, ... 2 more items ]"},
		{"cycles", `const a = []; a.push(a); console.log(a)`, "[ [Circular] ]"},
		{"errors have no frames", `console.error(Object.assign(new TypeError("no", {cause: new Error("why")}), {code: 7}))`,
			"TypeError: no { code: 7, [cause]: [Error: why] }"},
		{"a promise is not read", `console.log([Object.setPrototypeOf(Promise.resolve(), new Proxy(Object.create(Promise.prototype), {get() { throw 1 }}))])`,
			"[ Promise { missing await? } ]"},
		{"table", `console.table([{a: 1, b: "x|y"}, {a: [2]}, 3])`,
			"| (index) | a | b | Values |\n| - | - | - | - |\n| 0 | 1 | x\\|y |  |\n| 1 | [ 2 ] |  |  |\n| 2 |  |  | 3 |"},
		{"table columns", `console.table({k: {a: 1, b: 2}}, ["b"])`, "| (index) | b |\n| - | - |\n| k | 2 |"},
		{"assert and trace", `console.assert(true, "no"); console.assert(0, "%d", 1); console.trace("t")`, "Assertion failed: 1\nTrace: t"},
		{"timers", `console.time("t"); console.timeLog("t", 1); console.timeEnd("t"); console.timeEnd("t")`,
			"t: 1.5ms 1\nt: 3ms\nt: no such timer"},
		{"the clock is the host's", `console.log(new Intl.DateTimeFormat().format(), performance.now())`, "3/5/2024 3"},
		{"changed options are seen", `const o = {}; console.log(1..toLocaleString("en", o), (o.style = "percent", 1..toLocaleString("en", o)))`, "1 100%"},
		{"built-ins may be shadowed", `var Map, Object, Array, JSON, Date, Symbol, String, Number, Math, Reflect;
			Map = Object = Array = JSON = Date = Symbol = String = Number = Math = Reflect = null;
			console.log(structuredClone({a: [1234.5.toLocaleString()]}), new URL("http://a.test/?b=1").searchParams.get("b"))`,
			"{ a: [ '1,234.5' ] } 1"},
		{"logging from a job keeps the order of jobs", `console.log({});
			Promise.resolve().then(() => {}).then(() => console.log("later")); Promise.resolve([1]).then(console.log)`, "{}\n[ 1 ]\nlater"},
		{"fromAsync", `Array.fromAsync({length: 2, 0: Promise.resolve(1), 1: 2}, async (n, i) => n + i).then(console.log)`, "[ 1, 3 ]"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := newScript(t).run(t, test.code); got != test.want {
				t.Errorf("\n got %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestWithoutClock(t *testing.T) {
	s := newScript(t)
	s.noClock = true
	if got := s.run(t, `console.time(); console.timeEnd(); console.log(new Date(0).toLocaleDateString())`); got != "default: no clock\n1/1/1970" {
		t.Errorf("got %q", got)
	}
	for _, code := range []string{`performance.now()`, `new Intl.DateTimeFormat().format()`} {
		if _, err := s.vm.RunString(code); err == nil || !strings.Contains(err.Error(), "no clock") {
			t.Errorf("%s: got %v", code, err)
		}
	}
}

func TestStartCellResetsTheConsole(t *testing.T) {
	s := newScript(t)
	s.run(t, `console.count(); console.time(); console.group()`)
	s.set.StartCell()
	if got := s.run(t, `console.count(); console.timeEnd()`); got != "default: 1\ndefault: no such timer" {
		t.Errorf("got %q", got)
	}
}

func TestRandomnessIsTheHosts(t *testing.T) {
	const code = `console.log(crypto.randomUUID(), crypto.getRandomValues(new Uint8Array(4)))`
	s := newScript(t)
	first, second, replayed := s.run(t, code), s.run(t, code), newScript(t).run(t, code)
	if first == second || first != replayed {
		t.Errorf("first %s, second %s, replayed %s", first, second, replayed)
	}
}

func TestGet(t *testing.T) {
	s := newScript(t)
	for _, name := range globals.Names() {
		if first := s.set.Get(name); first == nil || first != s.set.Get(name) {
			t.Errorf("%s is missing, or differs between uses", name)
		}
	}
	for _, name := range []string{"require", "process", "native.js", "inspect"} {
		if s.set.Get(name) != nil {
			t.Errorf("%s is exposed", name)
		}
	}
}

func TestAnInterruptPassesThrough(t *testing.T) {
	s := newScript(t)
	if err := s.vm.Set("stop", func() { s.vm.Interrupt("limit") }); err != nil {
		t.Fatal(err)
	}
	_, err := s.vm.RunString(`try { (1).toLocaleString("en", {get style() { stop(); for (;;); }}) } catch {}`)
	if interrupted := new(goja.InterruptedError); !errors.As(err, &interrupted) {
		t.Errorf("got %v", err)
	}
}
