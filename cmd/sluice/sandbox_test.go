package main

import (
	"bytes"
	"encoding/json"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

// sandboxed returns a way to run the built command in a folder of its own, which it also returns.
func sandboxed(t *testing.T) (run func(wantCode int, args ...string) string, dir string) {
	t.Parallel()
	program, dir := testenv.Sluice(t), t.TempDir()
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "SLUICE_STATE_DIR="+filepath.Join(dir, "state"))
		return cmd
	}
	if output, err := command("run", "--lang=bash", "-e", "true").CombinedOutput(); err != nil {
		testenv.Missing(t, string(output))
	}
	return func(wantCode int, args ...string) string {
		t.Helper()
		cmd := command(args...)
		output, _ := cmd.CombinedOutput()
		if code := cmd.ProcessState.ExitCode(); code != wantCode {
			t.Fatalf("%q: exit code %d, want %d\n%s", args, code, wantCode, output)
		}
		return string(output)
	}, dir
}

func mentions(t *testing.T, output string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(output, want) {
			t.Errorf("want %q in:\n%s", want, output)
		}
	}
}

func TestBudgetIsTheSameInPython(t *testing.T) {
	run, _ := sandboxed(t)
	var results [2]struct{ Value []map[string]any }
	for i, script := range []string{"budget/budget.js", "python/budget.py"} {
		output := run(0, "run", "--demo", "--json", filepath.Join(testenv.Root(t), "examples", script))
		if err := json.Unmarshal([]byte(output), &results[i]); err != nil {
			t.Fatal(err)
		}
	}
	if len(results[0].Value) == 0 || !reflect.DeepEqual(results[0], results[1]) {
		t.Errorf("JavaScript: %v\nPython: %v", results[0], results[1])
	}
}

func TestChartExample(t *testing.T) {
	run, dir := sandboxed(t)
	if exec.Command("/usr/bin/python3", "-c", "import pandas, matplotlib").Run() != nil {
		testenv.Missing(t, "pandas and matplotlib for /usr/bin/python3")
	}
	example := filepath.Join(testenv.Root(t), "examples", "python")
	output := run(0, "run", "--python=/usr/bin/python3", "--attach", example+"/sales.csv", "--artifacts=out", example+"/chart.py")
	mentions(t, output, `{"North":3560.75,"South":3506.25}`, "image/png")
	data, err := os.ReadFile(filepath.Join(dir, "out", "revenue.png"))
	if err == nil {
		_, err = png.Decode(bytes.NewReader(data))
	}
	if err != nil {
		t.Error(err)
	}
}

func TestSandboxFlags(t *testing.T) {
	run, dir := sandboxed(t)
	bash := func(wantCode int, code string, flags ...string) string {
		t.Helper()
		return run(wantCode, append([]string{"run", "--lang=bash", "-e", code}, flags...)...)
	}
	bash(0, "echo persists >workspace/f", "--workspace=w")
	mentions(t, bash(0, "cat workspace/f", "--workspace=w", "--session=s"), "persists")
	file := filepath.Join(dir, "w", "f")
	bash(1, "cat "+file)
	mentions(t, bash(1, "cat "+file+" && rm "+file, "--allow-read=w"), "persists", "Read-only")
	bash(0, "rm "+file, "--allow-write=w")
	mentions(t, bash(0, "ulimit -u; ulimit -f", "--max-processes=77", "--max-disk=3MiB"), "77\n3072")
	mentions(t, bash(2, "true", "--allow-host=https://example.com"), "bad host")
	mentions(t, bash(2, "true", "--allow-read=missing"), "missing")

	bash(0, "echo returned >a.txt", "--session=s")
	mentions(t, bash(0, "cat attachments/a.txt", "--session=s"), "returned")
	bash(1, "cat attachments/a.txt", "--session=other")
	run(0, "session", "reset", "s")
	bash(1, "cat attachments/a.txt", "--session=s")
}

func TestSharedWorkspacesAreApart(t *testing.T) {
	flags := &sandboxFlags{workspace: "w", shared: true}
	a, b := flags.workspaceOf("../a"), flags.workspaceOf("b")
	if a == b || filepath.Dir(a) != "w" || flags.workspaceOf("") != "" {
		t.Errorf("got %q and %q", a, b)
	}
}

func TestDoctor(t *testing.T) {
	run, _ := sandboxed(t)
	mentions(t, run(0, "doctor", "--demo"), "ok  javascript", "ok  tools", "ok  sandbox     no network", "ok  python", "ok  bash")
	mentions(t, run(1, "doctor", "--json", "--python=no-such-python"), `"ok":`, "no-such-python")
}
