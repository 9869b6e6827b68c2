package engine

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/dop251/goja"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/journal"
	"github.com/sluice/sluice/internal/jsontext"
	"github.com/sluice/sluice/limits"
)

func evaluate(t testing.TB, in *Interpreter, code string) string {
	t.Helper()
	step := in.Start(journal.Cell{Source: code, Session: true}, limits.Unlimited)
	if !step.Done || step.Broken {
		t.Fatalf("%s: %+v %+v", code, step, step.Outcome.Failure)
	}
	if failure := step.Outcome.Failure; failure != nil {
		name, _, _ := strings.Cut(failure.Message, ":")
		return name
	}
	return string(step.Outcome.Value)
}

func reloaded(t testing.TB, in *Interpreter) *Interpreter {
	t.Helper()
	checkpoint, err := in.Checkpoint(cell.MaxSnapshotBytes)
	if err != nil || checkpoint.Lost != nil {
		t.Fatalf("lost %q: %v", checkpoint.Lost, err)
	}
	fresh := New(silentHost{})
	if err := fresh.Load(checkpoint.Data); err != nil {
		t.Fatal(err)
	}
	return fresh
}

// gojaParse is the plain path: a reviver makes JSON.parse use goja's own parser.
const gojaParse = "JSON.parse(text, (key, value) => value)"

var (
	oddKeys    = []string{`"a"`, `"b"`, `"\u0061"`, `"0"`, `"7"`, `"-0"`, `""`, `"__proto__"`, `"constructor"`, `"toJSON"`, `"then"`, `"length"`, `"é"`, `"a.b"`, `":"`, `"東京"`, `"\n"`, `"\ud83d\ude00"`}
	oddScalars = []string{"null", "true", "0", "-0", "1.50", "1e400", "-3E-2", "12345678901234567890", `""`, `"a"`, `"}{"`, `"\"\\\/\b"`, `"東京 and a long tail of text"`}
	// Each reads or changes the row R, by the key K.
	operations = []string{
		"R[K]", "R[K] === R[K]", "K in R", "Object.hasOwn(R, K)", "Object.keys(R)", "Reflect.ownKeys(R).map(String)", "Object.entries(R)", "({...R})",
		"Object.getOwnPropertyDescriptor(R, K)", "R[K] = 5", "delete R[K]", "if (Object.hasOwn({...R}, K)) Object(R[K]).mark = 1", "if (R[K] instanceof Array) R[K].push(1)", "kept.push(R[K]); kept.map(v => v === R[K])",
		"Object.freeze(R); Object.isFrozen(R)", "Object.isFrozen(R)", "Object.isSealed(R)", "Object.preventExtensions(R); 0", "Object.isExtensible(R)",
		"R[tag] = 1", "R[tag]", "Object.getOwnPropertySymbols(R).length", "Object.defineProperty(R, K, {get() { return this === R }, enumerable: true, configurable: true})[K]",
		"Object.getPrototypeOf(R) === Object.prototype", "Object.setPrototypeOf(R, {inherited: 1}).inherited", "Object.create(R)[K]", "const child = Object.create(R); child[K] = 1; [child, R]",
		"(() => { const ks = []; for (const k in R) ks.push(k); return ks })()", "JSON.stringify(R)", "JSON.stringify(R, function (k, v) { return this === R ? k : v }, 1)",
		"structuredClone(R)", "Object.prototype.toString.call(R)", "String(R)", "[typeof R, Array.isArray(R), R instanceof Object]", "new Set([R, R]).size", "data.indexOf(R)",
		"const {[K]: picked, ...others} = R; [picked, others]", "Object.assign({}, R)", "Object.assign(R, {z: 1})", "[].concat(R).length", "(await R) === R", "R()", "data",
		"(() => { const ks = []; for (const k in R) { ks.push(k); delete R[K]; R.late = 1 } return ks })()", "new WeakMap([[R, 1]]).get((Object.keys(R), R))",
		"Object.entries(Object.getOwnPropertyDescriptors(R)).length",
		"Object.defineProperty(R, tag, {value: 2})[tag]", "Reflect.set(R, K, 1, {})", "'use strict'; R[K] = 1",
	}
)

func randomJSON(random *rand.Rand, depth int) string {
	if depth > 0 && (depth > 2 || random.IntN(3) > 0) {
		return oddScalars[random.IntN(len(oddScalars))]
	}
	isArray := depth > 0 && random.IntN(2) == 0
	parts := make([]string, random.IntN(8))
	for i := range parts {
		if parts[i] = randomJSON(random, depth+1); !isArray {
			parts[i] = oddKeys[random.IntN(len(oddKeys))] + []string{":", ":", ": ", " : "}[random.IntN(4)] + parts[i]
		}
	}
	if isArray {
		return "[" + strings.Join(parts, ",") + "]"
	}
	return "{" + strings.Repeat(" ", minLazyRow) + strings.Join(parts, ",\n") + "}"
}

func TestNoScriptCanTellALazyRow(t *testing.T) {
	lazyRows := 0
	defer func() {
		if lazyRows < 30 {
			t.Errorf("only %d rows were lazy, so this tests little", lazyRows)
		}
	}()
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		text := "[" + randomJSON(random, 0) + "," + randomJSON(random, 0) + "," + randomJSON(random, 0) + strings.Repeat(" ", lazyFrom) + "]"
		prelude := fmt.Sprintf("const text = %s, kept = [], tag = Symbol(); const data = ", jsontext.AppendString(nil, text))
		lazy, plain := New(silentHost{}), New(silentHost{})
		evaluate(t, lazy, prelude+"JSON.parse(text)")
		evaluate(t, plain, prelude+gojaParse)
		if first := lazy.global.Get("data").(*goja.Object).GetIdx(0).(*goja.Object); kindOf(first) == proxyObject {
			lazyRows++
		}
		var history []string
		for range 30 {
			fill := strings.NewReplacer("Reflect", "Reflect", "Keys", "Keys", "R", fmt.Sprintf("data[%d]", random.IntN(3)), "K", oddKeys[random.IntN(len(oddKeys))])
			code := fill.Replace(operations[random.IntN(len(operations))])
			if random.IntN(2) == 0 {
				code = fill.Replace("R[K]") // most operations build the row, so reads need a head start
			}
			history = append(history, code)
			if got, want := evaluate(t, lazy, code), evaluate(t, plain, code); got != want {
				t.Fatalf("seed %d, after %q:\nlazy:  %s\nplain: %s", seed, history, got, want)
			}
			if random.IntN(15) == 0 {
				lazy = reloaded(t, lazy)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 8 {
		f.Add(randomJSON(random, 0))
	}
	f.Add(`[1e999, -0.0, "\u0000", {"a":{"a":[]}}, 01]`)
	in := New(silentHost{})
	f.Fuzz(func(t *testing.T, text string) {
		valid := jsontext.Check([]byte(text), 100) == nil
		if valid != json.Valid([]byte(text)) && strings.Count(text, "[")+strings.Count(text, "{") <= 100 {
			t.Fatalf("valid: %t, unlike encoding/json", valid)
		}
		// goja's parser replaces half a surrogate pair, and ours keeps it.
		if !valid || strings.Contains(strings.ToLower(text), `\ud`) {
			return
		}
		setData(in.global, "text", in.vm.ToValue("["+text+strings.Repeat(" ", lazyFrom)+"]"))
		if got, want := evaluate(t, in, "JSON.parse(text)"), evaluate(t, in, gojaParse); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func FuzzLoad(f *testing.F) {
	in := New(silentHost{})
	evaluate(f, in, `const o = {m: new Map([[1n, new Set([Symbol.iterator])]]), d: new Date(1), r: /a/, u: new Uint8Array(2), e: new Error("e"), p: Promise.resolve(1.5), f() {}, h: [, "\ud800"]}; o`)
	checkpoint, err := in.Checkpoint(cell.MaxSnapshotBytes)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(checkpoint.Data)
	f.Add([]byte{0, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		in := New(silentHost{})
		// A checkpoint can hold functions, and a malformed one can have them called.
		defer time.AfterFunc(time.Second, func() { in.Interrupt(cell.TimedOut(time.Second)) }).Stop()
		if in.Load(data) != nil {
			return
		}
		if again, err := in.Checkpoint(1 << 20); err == nil && again.Lost == nil {
			if err := New(silentHost{}).Load(again.Data); err != nil {
				t.Fatalf("a checkpoint of what was loaded does not load: %v", err)
			}
		}
	})
}

func TestCheckpointNamesWhatItLeavesOut(t *testing.T) {
	in := New(silentHost{})
	evaluate(t, in, `const shared = {n: 1}, a = [shared, (x => () => x)(1)], b = [shared], huge = "x".repeat(5000), c = shared; Math.added = () => 1; const d = Math.added`)
	checkpoint, err := in.Checkpoint(1000)
	if got := fmt.Sprint(checkpoint.Lost, err); got != "[changes to built-ins a huge] <nil>" {
		t.Errorf("lost %s", got)
	}
	fresh := New(silentHost{})
	if err := fresh.Load(checkpoint.Data); err != nil {
		t.Fatal(err)
	}
	if got := evaluate(t, fresh, "[b[0] === c, c.n, typeof a, d()]"); got != `[true,1,"undefined",1]` {
		t.Errorf("got %s", got)
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		New(silentHost{})
	}
}

func BenchmarkCheckpoint(b *testing.B) {
	in := New(silentHost{})
	evaluate(b, in, "const a = [1]")
	for b.Loop() {
		reloaded(b, in)
	}
}
