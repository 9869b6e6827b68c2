package runtime_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/snapshot"
	"github.com/sluice/sluice/tools"
)

// childrenOf returns the processes that a process has started and not reaped.
func childrenOf(pid int) (children []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for _, field := range strings.Fields(string(text)) {
			child, _ := strconv.Atoi(field)
			children = append(children, child)
		}
	}
	return children
}

func procFile(pid int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(text)
}

func descriptors() int {
	entries, _ := os.ReadDir("/proc/self/fd")
	return len(entries)
}

func TestOrdinaryCellsSurviveTheirNeighbours(t *testing.T) {
	check(t, open(t, runtime.Config{}).Close()) // so that the poller's descriptors exist
	goroutines, files, children := goruntime.NumGoroutine(), descriptors(), len(childrenOf(os.Getpid()))
	rt := open(t, runtime.Config{MaxWorkers: 4, Limits: limits.Limits{MaxMemory: 32 << 20, ComputeTimeout: time.Minute, Timeout: 5 * time.Minute}})
	brief := limits.Limits{ComputeTimeout: 300 * time.Millisecond}
	var group sync.WaitGroup
	for _, c := range []struct {
		code   string
		limits limits.Limits
		kind   runtime.ErrorKind
	}{
		{`for (;;);`, brief, runtime.KindTimeout},
		{`/^(a+)+$/.test("a".repeat(40) + "!")`, brief, runtime.KindTimeout},
		{`new Array(2**32 - 1).indexOf(1)`, brief, runtime.KindTimeout},
		{`let seven = 7n; seven ** 100000000n`, brief, runtime.KindTimeout},
		{`"x".repeat(2**33)`, limits.Limits{}, runtime.KindMemory},
		{`new Uint8Array(2**33)`, limits.Limits{}, runtime.KindMemory},
		{`const a = []; for (;;) a.push(new Array(1000).fill(1))`, limits.Limits{}, runtime.KindMemory},
		{`const a = []; a[0] = a; a.flat(Infinity)`, limits.Limits{}, runtime.KindStack},
		{`JSON.parse("[".repeat(1e6))`, limits.Limits{}, runtime.KindStack},
		{`const o = {get a() { return this.a }}; o.a`, limits.Limits{}, runtime.KindStack},
		{`async function f() { await f() } await f()`, limits.Limits{}, runtime.KindStack},
		{`function* g() { yield* g() } [...g()]`, limits.Limits{}, runtime.KindStack},
		{strings.Repeat("(", 200000), limits.Limits{}, runtime.KindStack},
		{`for (;;) tools.fx.echo()`, limits.Limits{}, runtime.KindToolCalls},
		{`"x".repeat(17 << 20)`, limits.Limits{}, runtime.KindSize},
	} {
		group.Go(func() {
			result, err := rt.Run(t.Context(), runtime.Request{Code: `console.log("be" + "fore");` + c.code, Limits: c.limits})
			if err != nil || result.Error == nil || result.Error.Kind != c.kind || len(c.code) < 100 && result.Output != "before\n" {
				t.Errorf("%.60s: got %+v, %v; want %s", c.code, result, err, c.kind)
			}
		})
		s := session(t, rt, c.code)
		group.Go(func() {
			eval(t, s, counter)
			for n := 1; n <= 3; n++ {
				wantValue(t, eval(t, s, "(await tools.fx.list_rows({n: next()})).length"), fmt.Sprint(n))
				wantValue(t, eval(t, rt, "6 * 7"), "42")
			}
		})
	}
	group.Wait()
	check(t, rt.Close())
	if left := childrenOf(os.Getpid()); len(left) > children {
		t.Errorf("processes are left: %v", left)
	}
	eventually(t, "no goroutine or descriptor is left", func() bool { return goruntime.NumGoroutine() <= goroutines && descriptors() <= files })
}

func TestWorkerIsConfinedAndItsDeathRollsBack(t *testing.T) {
	before := childrenOf(os.Getpid())
	var worker int
	s := session(t, open(t, runtime.Config{Tools: []tools.Tool{handler("kill", func(context.Context) (json.RawMessage, error) {
		return nil, syscall.Kill(worker, syscall.SIGKILL)
	})}}), "s")
	worker = slices.DeleteFunc(childrenOf(os.Getpid()), func(pid int) bool { return slices.Contains(before, pid) })[0]
	if status := procFile(worker, "status"); !strings.Contains(status, "Seccomp:\t2") || procFile(worker, "environ") != "GODEBUG=gcstoptheworld=1\x00" {
		t.Errorf("environment %q, status %s", procFile(worker, "environ"), status)
	}
	eval(t, s, counter+"next()")
	result := eval(t, s, "next(); await tools.kill(); for (;;);")
	wantKind(t, result, runtime.KindCrash)
	wantText(t, result, "rolled back", "kill")
	wantValue(t, eval(t, s, "next()"), "2")
}

func TestWorkerPath(t *testing.T) {
	self, err := os.Executable()
	check(t, err)
	for _, c := range []struct{ script, want string }{
		{"echo 'stray output'; printf '\\0sluice'; exec '" + self + `' "$@"`, ""},
		{"echo 'panic: DATABASE_URL is not set' >&2; exit 2", "DATABASE_URL"},
		{"printf '\\0sluice worker 99\\n'", `protocol "99"`},
	} {
		path := filepath.Join(t.TempDir(), "worker")
		check(t, os.WriteFile(path, []byte("#!/bin/sh\n"+c.script), 0o700))
		if c.want == "" {
			wantValue(t, eval(t, open(t, runtime.Config{WorkerPath: path}), "1"), "1")
		} else if _, err := runtime.New(runtime.Config{WorkerPath: path}); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "Config.InProcess") {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

// host starts this test binary again, to run one test as a host that can be killed.
func host(t *testing.T, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), env...)
	return cmd
}

func TestKillingTheHostLeavesNoWorker(t *testing.T) {
	if os.Getenv("SLUICE_TEST_HOST") != "" {
		rt := open(t, runtime.Config{Limits: limits.Limits{ComputeTimeout: time.Minute}})
		eval(t, session(t, rt, "idle"), "1")
		_, err := rt.Run(t.Context(), runtime.Request{Code: `console.log("busy"); new Array(2**32 - 1).indexOf(1)`, OnEvent: func(e runtime.Event) { fmt.Print(e.Output) }})
		t.Fatal(err)
	}
	cmd := host(t, "SLUICE_TEST_HOST=1")
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	line, _ := bufio.NewReader(out).ReadString('\n')
	workers := childrenOf(cmd.Process.Pid)
	if check(t, cmd.Process.Kill()); cmd.Wait() == nil || line != "busy\n" || len(workers) != 2 {
		t.Fatalf("the host said %q and had the workers %v", line, workers)
	}
	eventually(t, "the workers end", func() bool {
		return !slices.ContainsFunc(workers, func(pid int) bool {
			status := procFile(pid, "status")
			return status != "" && !strings.Contains(status, "zombie")
		})
	})
}

// fuse kills this process at its nth step.
type fuse struct{ left int }

func (f *fuse) step() {
	if f.left--; f.left == 0 {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}

type fusedStore struct {
	*snapshot.Dir
	*fuse
}

func (s fusedStore) Save(ctx context.Context, name string, data []byte, old snapshot.Version) (snapshot.Version, error) {
	s.step()
	defer s.step()
	return s.Dir.Save(ctx, name, data, old)
}

func ledgerSession(t *testing.T, folder string, f *fuse) *runtime.Session {
	dir, err := snapshot.NewDir(filepath.Join(folder, "state"))
	check(t, err)
	pay := handler("pay", func(ctx context.Context) (json.RawMessage, error) {
		f.step()
		defer f.step()
		ledger, err := os.CreateTemp(folder, "paid-"+tools.CallID(ctx)+"-*")
		if err == nil {
			err = ledger.Close()
		}
		return nil, err
	})
	rt := open(t, runtime.Config{Tools: []tools.Tool{pay}, Store: fusedStore{dir, f}, AutoSave: true, Policy: bridge.Policy{Ask: []string{"pay"}}})
	return session(t, rt, "s")
}

// The directory store's own tests kill it inside a save; this one kills at every step around one.
func TestKilledAtEveryStepOfASaveAndAResume(t *testing.T) {
	if folder := os.Getenv("SLUICE_TEST_FOLDER"); folder != "" {
		steps, _ := strconv.Atoi(os.Getenv("SLUICE_TEST_STEPS"))
		s := ledgerSession(t, folder, &fuse{steps})
		eval(t, s, `next(); outcome = await tools.pay().then(() => "paid", e => e.message); next()`)
		approveAll(t, s)
		return
	}
	var outcomes []string
	for steps, killed := 1, true; killed; steps++ {
		folder := t.TempDir()
		s := ledgerSession(t, folder, new(fuse))
		eval(t, s, counter+`let outcome = "not begun"`)
		output, err := host(t, "SLUICE_TEST_FOLDER="+folder, fmt.Sprint("SLUICE_TEST_STEPS=", steps)).CombinedOutput()
		if killed = err != nil; killed && !strings.Contains(err.Error(), "killed") {
			t.Fatalf("%v: %s", err, output)
		}
		if pendingIDs(t, s) != nil {
			approveAll(t, s)
		}
		paid, _ := filepath.Glob(filepath.Join(folder, "paid-*"))
		outcomes = append(outcomes, fmt.Sprint(string(eval(t, s, `[outcome.slice(0, 20), next()]`).Value), len(paid)))
	}
	want := []string{
		`["not begun",1]0`, `["paid",3]1`, // around the pause's save
		`["paid",3]1`, `["pay: outcome unknown",3]0`, // around the claim
		`["pay: outcome unknown",3]0`, `["pay: outcome unknown",3]1`, // around the call
		`["pay: outcome unknown",3]1`, `["paid",3]1`, `["paid",3]1`, // around the last save, and no kill
	}
	if !slices.Equal(outcomes, want) {
		t.Errorf("got %q", outcomes)
	}
}
