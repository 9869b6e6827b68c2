package runtime_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/script"
	"github.com/sluice/sluice/internal/state"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/snapshot"
)

const counter = "const next = (i => () => ++i)(0);"

func snapshotOf(t testing.TB, s *runtime.Session) ([]byte, *state.State) {
	t.Helper()
	data, err := s.Snapshot(t.Context())
	check(t, err)
	decoded, err := state.Decode(data)
	check(t, err)
	return data, decoded
}

func restoreState(t *testing.T, s *runtime.Session, changed *state.State) {
	t.Helper()
	data, err := state.Encode(changed)
	check(t, err)
	check(t, s.Restore(t.Context(), data))
}

func TestPlainStateNeedsNoJournal(t *testing.T) {
	rt := open(t, runtime.Config{Clock: true})
	for i, code := range []string{
		`const rows = await tools.fx.list_rows({n: 99}), by = Map.groupBy(rows, r => r.id % 3), f = x => x.map(y => y + rows.length); rows[0].address`,
		`function* g() { yield 1 } async function h() {} const o = {get a() { return 1 }, m() {}}, e = new Error("x"), d = new Date(), u = new Float64Array(2)`,
		`console.log(new URL("http://a.example").host, (1).toLocaleString(), new Intl.DateTimeFormat("de").format(0), atob(btoa("a")), structuredClone([]), Buffer.from("a"), new TextEncoder().encode("a"), crypto.randomUUID(), performance.now(), "a".localeCompare("b")); Object.keys(Intl.NumberFormat); structuredClone.prototype`,
		`const send = tools.fx.send, p = tools.fx.echo(), wait = setTimeout; await p; (n => () => n)(1).length; [(n => () => n)(1)]`,
	} {
		s := session(t, rt, fmt.Sprint(i))
		for range 2 {
			if result := eval(t, s, code); result.Error != nil {
				t.Fatal(result.Text())
			}
			if _, saved := snapshotOf(t, s); len(saved.Journal) > 0 {
				t.Errorf("%s: inexact because of %q", code, saved.Fallback.Lost)
			}
		}
	}
	wantText(t, eval(t, session(t, rt, "3"), "_"), "_ was not kept")
}

func TestVarsAndReset(t *testing.T) {
	store := snapshot.NewMemory()
	s := session(t, open(t, runtime.Config{Store: store}), "s")
	eval(t, s, counter+`const rows = await tools.fx.list_rows({n: 50}), n = 1; class Bank {} const bank = new Bank()`)
	vars, err := s.Vars(t.Context())
	check(t, err)
	var listing []string
	for _, v := range vars {
		listing = append(listing, fmt.Sprint(v.Name, " ", v.Type, " ", v.Size > 5000))
	}
	if want := []string{"next function false", "rows Array(50) true", "n number false", "Bank function false", "bank Bank false"}; !slices.Equal(listing, want) {
		t.Errorf("got %q", listing)
	}
	check(t, s.Save(t.Context()))
	check(t, s.Reset(t.Context()))
	wantValue(t, eval(t, s, "typeof rows"), `"undefined"`)
	if _, _, err := store.Load(t.Context(), "s"); !errors.Is(err, snapshot.ErrNotFound) {
		t.Errorf("after a reset the store says %v", err)
	}
}

func TestSessionsShareNothingAndSurviveEviction(t *testing.T) {
	backends(t, func(t *testing.T, cfg runtime.Config) {
		cfg.MaxWorkers, cfg.IdleTimeout = 2, 20*time.Millisecond
		rt := open(t, cfg)
		var group sync.WaitGroup
		for i := range 6 {
			s := session(t, rt, fmt.Sprint(i))
			group.Go(func() {
				wantValue(t, eval(t, s, fmt.Sprintf("%s const clean = typeof mine + typeof Math.mine, mine = %d; Math.mine = 1; clean", counter, i)), `"undefinedundefined"`)
				for n := 1; n <= 4; n++ {
					time.Sleep(time.Duration(i*n) * 5 * time.Millisecond)
					result := eval(t, s, "[mine, next()]")
					if wantValue(t, result, fmt.Sprintf("[%d,%d]", i, n)); result.Notes != nil {
						t.Errorf("an eviction was noticed: %q", result.Notes)
					}
				}
			})
		}
		group.Wait()
	})
}

func TestTwoProcessesNeverLoseAnUpdate(t *testing.T) {
	store := snapshot.NewMemory()
	a, b := session(t, open(t, runtime.Config{Store: store}), "s"), session(t, open(t, runtime.Config{Store: store}), "s")
	eval(t, a, "let n = 1")
	eval(t, b, "let n = 2")
	if check(t, a.Save(t.Context())); !errors.Is(b.Save(t.Context()), snapshot.ErrConflict) {
		t.Error("the second save won")
	}
	var group sync.WaitGroup
	for range 3 {
		replica := session(t, open(t, runtime.Config{Store: store, AutoSave: true}), "s")
		group.Go(func() {
			for range 5 {
				eval(t, replica, "n = (await tools.fx.echo({n})).n + 1")
			}
		})
	}
	group.Wait()
	wantValue(t, eval(t, session(t, open(t, runtime.Config{Store: store}), "s"), "n"), "16")
}

type failingStore struct {
	snapshot.Store
	err error
}

func (f *failingStore) Save(ctx context.Context, name string, data []byte, old snapshot.Version) (snapshot.Version, error) {
	if f.err != nil {
		return "", f.err
	}
	return f.Store.Save(ctx, name, data, old)
}

func TestACellIsAcknowledgedOnlyOnceStored(t *testing.T) {
	store := &failingStore{Store: snapshot.NewMemory()}
	s := session(t, open(t, runtime.Config{Store: store, AutoSave: true}), "s")
	eval(t, s, "let n = 1")
	store.err = errors.New("disk full")
	if _, err := s.Eval(t.Context(), `n = 2; tools.fx.record({note: "a"})`); !errors.Is(err, store.err) || !strings.Contains(err.Error(), "fx.record") {
		t.Errorf("got %v", err)
	}
	store.err = nil
	wantValue(t, eval(t, s, "n"), "1")
}

func TestBadSnapshotsAreLeftUntouched(t *testing.T) {
	store := snapshot.NewMemory()
	rt := open(t, runtime.Config{Store: store})
	s := session(t, rt, "good")
	eval(t, s, "const kept = 1")
	good, _ := snapshotOf(t, s)
	changed := func(at int) []byte {
		data := slices.Clone(good)
		data[at]++
		return data
	}
	for name, data := range map[string][]byte{
		"truncated": good[:len(good)-1], "is truncated": good[:9], "checksum": changed(len(good) - 1), "newer": changed(7),
		"does not start": []byte("{}"), "larger than": make([]byte, 64<<20+1),
	} {
		if err := s.Restore(t.Context(), data); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("restore: got %v, want %s", err, name)
		}
		if _, err := store.Save(t.Context(), name, data, ""); err != nil {
			continue // the store refuses an oversized one too
		}
		if _, err := rt.Session(t.Context(), name); err == nil {
			t.Errorf("%s opened", name)
		}
		if stored, _, err := store.Load(t.Context(), name); err == nil && !bytes.Equal(stored, data) {
			t.Errorf("%s was changed", name)
		}
	}
	wantValue(t, eval(t, s, "kept"), "1")
	if !errors.Is(s.Restore(t.Context(), changed(7)), runtime.ErrSnapshotNewer) || !errors.Is(s.Restore(t.Context(), nil), runtime.ErrSnapshotCorrupt) {
		t.Error("the errors cannot be told apart")
	}
}

func TestADivergedReplayFallsBackAndSaysWhatWasLost(t *testing.T) {
	s := session(t, open(t, runtime.Config{}), "s")
	eval(t, s, counter+"const data = await tools.fx.echo({n: 1}), helper = x => x + 1; data")
	_, saved := snapshotOf(t, s)
	saved.Journal[0].Events[0].Data = []byte(`{"n":2}`)
	restoreState(t, s, saved)
	result := eval(t, s, "[helper(data.n), typeof next]")
	wantValue(t, result, `[2,"undefined"]`)
	if wantText(t, result, "lost", ": next"); eval(t, s, "1").Notes != nil {
		t.Error("the loss was told twice")
	}
}

func TestSnapshotsStaySmall(t *testing.T) {
	s := session(t, open(t, runtime.Config{}), "s")
	turns := 1000
	if testing.Short() {
		turns = 50
	}
	takeTurns(t, s, turns, 50)
	wantValue(t, eval(t, s, "totals.length"), fmt.Sprint(turns))
	if data, _ := snapshotOf(t, s); len(data) >= 16<<10 {
		t.Errorf("%d bytes after %d turns", len(data), turns)
	}
}

// takeTurns fetches 100 KB in each turn and keeps a few numbers.
func takeTurns(t testing.TB, s *runtime.Session, turns, saveEvery int) {
	eval(t, s, "const totals = []; let turn = 0, count = 0; function summarize(rows) { count += rows.length; return rows[turn++ % 800].amount }")
	for i := range turns {
		if eval(t, s, "totals.push(summarize(await tools.fx.list_rows({n: 830})))"); i%saveEvery == 0 {
			check(t, s.Save(t.Context()))
		}
	}
}

func TestTheJournalIsBounded(t *testing.T) {
	s := session(t, open(t, runtime.Config{Limits: limits.Limits{ComputeTimeout: time.Minute}}), "s")
	const fetch = `size += (await tools.fx.echo({s: "x".repeat(7 << 20)})).s.length;`
	eval(t, s, counter+"let size = 0")
	var notes []string
	for range 4 {
		notes = append(notes, eval(t, s, fetch+"0").Notes...)
		_, saved := snapshotOf(t, s)
		if size, replay := saved.JournalSize(); size > script.MaxJournalBytes || replay > script.MaxReplayTime {
			t.Errorf("the journal takes %d bytes and %v", size, replay)
		}
	}
	if len(notes) != 1 || !strings.HasSuffix(notes[0], ": next") {
		t.Errorf("notes %q", notes)
	}
	// One cell that alone outgrows the journal is kept as a checkpoint.
	result := eval(t, s, strings.Repeat(fetch, 4)+"size >> 20")
	wantValue(t, result, "56")
	data, _ := snapshotOf(t, s)
	check(t, s.Restore(t.Context(), data))
	wantValue(t, eval(t, s, "[size >> 20, typeof next]"), `[56,"undefined"]`)
}

func TestStoredSessionsExpire(t *testing.T) {
	store := snapshot.NewMemory()
	s := session(t, open(t, runtime.Config{Store: store}), "s")
	eval(t, s, "const a = 1")
	check(t, s.Save(t.Context()))
	wantValue(t, eval(t, session(t, open(t, runtime.Config{Store: store, SessionTTL: time.Hour}), "s"), "a"), "1")
	open(t, runtime.Config{Store: store, SessionTTL: 10 * time.Millisecond})
	eventually(t, "the session is deleted", func() bool {
		_, _, err := store.Load(t.Context(), "s")
		return errors.Is(err, snapshot.ErrNotFound)
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

var cellParts = []string{
	"const A = N", "let A = [N, {k: N}]", "var A = new Map([[N, B]])", "const A = {ref: B, self() { return this.ref }}",
	"function A(x) { return [x, typeof B] }", "const A = (n => () => ++n)(N)", "const A = (function* () { for (let i = N; ; i++) yield i })()",
	"class A { #n = N; up() { return ++this.#n } }; const B = new A()", "const A = await tools.fx.list_rows({n: 40})",
	"const A = []; await Promise.all([N, 1].map(async n => A.push(await tools.fx.echo({n})))); A.sort((x, y) => x.n - y.n)",
	"A = N", "A.changed = N", "A[0].amount = N", "A[1] = B", "Object.freeze(A)", "delete globalThis.A", "const A = B",
	"A()", "A.next()", "A.up()", "A === B", "throw new Error('N')", "await tools.fx.fail()", "Math.extra = N", "Math.extra",
	"(function deep() { deep() })()", "for (;;) await tools.fx.echo()", "await new Promise(r => setTimeout(r))",
}

const showAll = `["a", "b", "c"].map(k => { const v = globalThis[k]; return [typeof v, v, Object.isFrozen(v), v === globalThis.a, v?.changed] })`

func TestRestoringBetweenCellsChangesNothing(t *testing.T) {
	rt := open(t, runtime.Config{Limits: limits.Limits{MaxToolCalls: 8}})
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 1))
		live, restored := session(t, rt, fmt.Sprint("live", seed)), session(t, rt, fmt.Sprint("restored", seed))
		history := []string{"var a = {}, b = [{}], c = () => 1"}
		for range 10 {
			var parts []string
			for range 1 + random.IntN(2) {
				names := random.Perm(3)
				fill := strings.NewReplacer("Array", "Array", "A", "abc"[names[0]:names[0]+1], "B", "abc"[names[1]:names[1]+1], "N", fmt.Sprint(random.IntN(50)))
				parts = append(parts, fill.Replace(cellParts[random.IntN(len(cellParts))]))
			}
			history = append(history, strings.Join(parts, ";\n"), showAll)
		}
		for i, code := range history {
			want, got := eval(t, live, code), eval(t, restored, code)
			if !bytes.Equal(got.Value, want.Value) || fmt.Sprint(got.Error) != fmt.Sprint(want.Error) || len(got.Calls) != len(want.Calls) || !slices.Equal(got.Notes, want.Notes) {
				t.Fatalf("seed %d, after %q:\nrestored: %s\nlive: %s", seed, history[:i+1], got.Text(), want.Text())
			}
			data, _ := snapshotOf(t, restored)
			check(t, restored.Restore(t.Context(), data))
		}
		check(t, errors.Join(live.Close(), restored.Close()))
	}
}

var addSnapshots = flag.Bool("add-snapshots", false, "write the snapshot files that are missing from testdata")

// Every release must open these files, as they are.
func TestFormat1(t *testing.T) {
	for _, c := range []struct{ name, made, then, want string }{
		{
			"data", `const o = {m: new Map([[1, new Set([2n])]]), d: new Date(5), r: /a/gi, u: new Uint16Array([7]), z: -0, f: 1.5, s: "é\ud800", [Symbol.for("s")]: [1, , 3], e: new RangeError("why"), p: Promise.resolve(4), get g() { return 5 }};
			o.me = o; Object.freeze(o); let rows = await tools.fx.list_rows({n: 60}); var echo = tools.fx.echo; function twice(n) { return Math.max(n * 2) } const later = async () => 6; "last"`,
			`[_, o.m.get(1).has(2n), +o.d, o.r.flags, o.u[0], Object.is(o.z, -0), o.f, o.s, 1 in o[Symbol.for("s")], o.e instanceof RangeError, await o.p, o.g, o.me === o, Object.isFrozen(o), rows[59].address.city, await echo(), twice(2), await later()]`,
			`["last",true,5,"gi",7,true,1.5,"é\ud800",false,true,4,5,true,true,"City 3",{},4,6]`,
		},
		{
			"closures", counter + `class Bank { #sum = 0; add(n) { return this.#sum += n } } const bank = new Bank(); bank.add((await tools.fx.echo({n: 5})).n); await tools.fx.fail().catch(next);
			const ids = (function* () { yield 1; yield 2 })(); ids.next(); await new Promise(r => setTimeout(r, 1)); await searchTools("note");
			const outside = (v => () => v)([Math.random(), Date.now()]); String(outside())`,
			`[next(), bank.add(2), ids.next().value, _ === String(outside())]`, `[2,7,2,true]`,
		},
		{"paused", `let n = (await tools.fx.echo({n: 1})).n; console.log("before"); const sent = await tools.fx.send({note: "gated"}); n++`, `[n, sent]`, `[2,"gated"]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, file := new(fixture), filepath.Join("testdata", "format1", c.name+".snapshot")
			s := session(t, open(t, runtime.Config{Tools: f.tools(), Clock: true, Policy: bridge.Policy{Ask: []string{"fx.send"}}}), "s")
			data, err := os.ReadFile(file)
			if errors.Is(err, os.ErrNotExist) && *addSnapshots {
				eval(t, s, c.made)
				data, _ = snapshotOf(t, s)
				err = os.WriteFile(file, data, 0o600)
			}
			check(t, err)
			check(t, s.Restore(t.Context(), data))
			if c.name == "paused" {
				wantText(t, approveAll(t, s), "before")
				f.want(t, "gated")
			}
			result := eval(t, s, c.then)
			if wantValue(t, result, c.want); result.Notes != nil {
				t.Errorf("something was lost: %q", result.Notes)
			}
		})
	}
}

func BenchmarkRestore(b *testing.B) {
	for _, c := range []struct {
		turns int
		first string
	}{{10, ""}, {1000, ""}, {200, counter}} {
		b.Run(fmt.Sprintf("turns=%d/closure=%t", c.turns, c.first != ""), func(b *testing.B) {
			s := session(b, open(b, runtime.Config{}), "s")
			eval(b, s, c.first)
			takeTurns(b, s, c.turns, 50)
			eval(b, s, "totals.splice(0, turn - 10); 0") // the same amount of data after any number of turns
			data, _ := snapshotOf(b, s)
			for b.Loop() {
				check(b, s.Restore(b.Context(), data))
				wantValue(b, eval(b, s, "turn"), fmt.Sprint(c.turns))
			}
			b.ReportMetric(float64(len(data)), "snapshot-bytes")
		})
	}
}
