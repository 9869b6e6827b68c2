package jail

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/render"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/tools"
)

// systemPython has the distribution's packages, and needs no mounts of its own.
const systemPython = "/usr/bin/python3"

// TestAsOrdinaryUser runs the whole suite again without root, whose way into the sandbox is another.
func TestAsOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Log("this is the run as an ordinary user")
		return
	}
	t.Parallel()
	const user = 54321
	home, err := os.MkdirTemp("", "sluice-user-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(home)) })
	must(t, os.Chown(home, user, user))
	self, err := os.Executable()
	must(t, err)
	must(t, exec.Command("install", "-m755", self, home+"/test").Run())
	cmd := exec.CommandContext(t.Context(), home+"/test", "-test.v", "-test.run=^Test")
	cmd.Dir, cmd.Env = home, []string{"PATH=/usr/bin:/bin", "HOME=" + home, "TMPDIR=" + home, "CI=" + os.Getenv("CI")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	if output, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("this is the run as an ordinary user")) {
		t.Fatalf("%v\n%s", err, output)
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

var sandboxProblem = sync.OnceValue(func() error {
	j, err := New(sandbox.Config{Python: systemPython})
	if err == nil {
		_, err = j.trial(context.Background(), languages[0])
	}
	return err
})

func newJail(tb testing.TB, cfg sandbox.Config) *Jail {
	tb.Helper()
	if err := sandboxProblem(); err != nil {
		testenv.Missing(tb, err.Error())
	}
	if cfg.Python == "" {
		cfg.Python = systemPython
	}
	j, err := New(cfg)
	must(tb, err)
	return j
}

func newSession(t *testing.T, cfg sandbox.Config) *Session {
	t.Helper()
	s := newJail(t, cfg).Session("test")
	t.Cleanup(s.Close)
	return s
}

// testTools are made afresh for each cell.
func testTools(tb testing.TB, stop func(*limits.Error)) *tools.Catalog {
	tb.Helper()
	echo := func(_ context.Context, args json.RawMessage) (json.RawMessage, error) { return args, nil }
	var meeting sync.WaitGroup
	meeting.Add(5)
	catalog, err := tools.NewCatalog(
		tools.Tool{Source: "fx", Name: "echo", Description: "Return the arguments.", Handler: echo},
		tools.Tool{Name: "get_range", Handler: echo, InputSchema: json.RawMessage(
			`{"type":"object","properties":{"to":{"type":"integer"},"from":{"type":"integer"}},"required":["to"]}`)},
		tools.Tool{Source: "fx", Name: "pretty", Handler: func(context.Context, json.RawMessage) (json.RawMessage, error) {
			return json.RawMessage("{\n \"a\": \"x\\ny\"\n}"), nil
		}},
		tools.Tool{Source: "fx", Name: "fail", Handler: func(context.Context, json.RawMessage) (json.RawMessage, error) {
			return nil, &tools.Error{Message: "no such row", Status: 404}
		}},
		tools.Tool{Source: "fx", Name: "huge", Handler: func(context.Context, json.RawMessage) (json.RawMessage, error) {
			return bytes.Repeat([]byte("9"), 5000), nil
		}},
		// meet answers only once five calls are in flight together.
		tools.Tool{Source: "fx", Name: "meet", Handler: func(context.Context, json.RawMessage) (json.RawMessage, error) {
			meeting.Done()
			meeting.Wait()
			return json.RawMessage("1"), nil
		}},
		// expire has the timeout strike now, so that no test depends on how fast a sandbox starts.
		tools.Tool{Source: "fx", Name: "expire", Handler: func(context.Context, json.RawMessage) (json.RawMessage, error) {
			time.AfterFunc(300*time.Millisecond, func() { stop(&limits.Error{Kind: limits.Timeout, Message: "time is up"}) })
			return nil, nil
		}},
	)
	must(tb, err)
	return catalog
}

type runner interface {
	Run(*gate.Gate, Cell) (Outcome, error)
}

type result struct {
	Outcome
	tb        testing.TB
	output    string
	artifacts []tools.Artifact
}

func try(ctx context.Context, tb testing.TB, r runner, c Cell, policy bridge.Policy) (result, error) {
	tb.Helper()
	var g *gate.Gate
	g = gate.Open(ctx, gate.Config{
		Catalog: testTools(tb, func(limit *limits.Error) { g.Stop(limit) }), Policy: policy, Limits: c.Limits.Or(limits.Default()),
	})
	defer g.Close()
	output := render.NewCapture(64 << 10)
	c.Output = output
	out, err := r.Run(g, c)
	return result{out, tb, output.String(), g.Artifacts()}, err
}

func runCell(tb testing.TB, r runner, c Cell) result {
	tb.Helper()
	res, err := try(tb.Context(), tb, r, c, bridge.Policy{})
	must(tb, err)
	return res
}

func python(tb testing.TB, r runner, code string) result {
	tb.Helper()
	return runCell(tb, r, Cell{Lang: Python, Code: code})
}

func bash(tb testing.TB, r runner, code string) result {
	tb.Helper()
	return runCell(tb, r, Cell{Lang: "bash", Code: code})
}

// text is all that the cell has to say.
func (r result) text() string {
	parts := append([]string{r.output, string(r.Value)}, r.Notes...)
	if r.Failure != nil {
		parts = append(parts, r.Failure.Kind+": "+r.Failure.Message)
	}
	return strings.Join(parts, "\n")
}

func (r result) value(want string) result {
	r.tb.Helper()
	if r.Failure != nil || string(r.Value) != want {
		r.tb.Errorf("want the value %s, got:\n%s", want, r.text())
	}
	return r
}

func (r result) fails(kind string) result {
	r.tb.Helper()
	if r.Failure == nil || r.Failure.Kind != kind {
		r.tb.Fatalf("want a failure of kind %s, got:\n%s", kind, r.text())
	}
	return r
}

func (r result) has(wanted ...string) result {
	r.tb.Helper()
	for _, want := range wanted {
		if !strings.Contains(r.text(), want) {
			r.tb.Errorf("want %q in:\n%s", want, r.text())
		}
	}
	return r
}

func (r result) lacks(unwanted ...string) result {
	r.tb.Helper()
	for _, text := range unwanted {
		if strings.Contains(r.text(), text) {
			r.tb.Errorf("do not want %q in:\n%s", text, r.text())
		}
	}
	return r
}

func (r result) returns(want string) result {
	r.tb.Helper()
	var got []string
	for _, artifact := range r.artifacts {
		got = append(got, artifact.Name+":"+artifact.MediaType)
	}
	if strings.Join(got, " ") != want {
		r.tb.Errorf("artifacts %q, want %q; the cell said:\n%s", got, want, r.text())
	}
	return r
}

// hostProcesses returns the /proc folders of the processes whose command line holds the marker.
func hostProcesses(marker string) (dirs []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		if line, _ := os.ReadFile(dir + "/cmdline"); bytes.Contains(line, []byte(marker)) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}
