//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/mcpfixture"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/runtime"
)

// command returns sluice, ready to run in a new folder that has mcp.json.
func command(t *testing.T, fixtureFlags []string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Sluice(t), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Environ(), "SLUICE_STATE_DIR="+filepath.Join(cmd.Dir, "state"), "TERM=xterm")
	if err := writeConfig(cmd.Dir, fixtureFlags...); err != nil {
		t.Fatal(err)
	}
	return cmd
}

func written(cmd *exec.Cmd, file string) []string {
	return mcpfixture.Lines(filepath.Join(cmd.Dir, file))
}

func eventually(t *testing.T, holds func() bool, otherwise func() string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(otherwise())
		}
	}
}

// children returns the ids of a process's children.
func children(pid int) []string {
	var ids []string
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		data, _ := os.ReadFile(list)
		ids = append(ids, strings.Fields(string(data))...)
	}
	return ids
}

func TestASignalLeavesNoProcessBehind(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 130, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			cmd := command(t, []string{"-quirk", "stubborn"}, "run", "--config", "mcp.json", "--timeout", "unlimited", "-e", `tools.fx.never({note: "began"})`+"\nawait tools.fx.never()")
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			eventually(t, func() bool { return len(written(cmd, "ledger")) == 1 && len(written(cmd, "pids")) == 2 }, func() string { return "the cell never began" })
			family := append(children(cmd.Process.Pid), written(cmd, "pids")...)
			if err := cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != code {
				t.Errorf("%v, want exit code %d", cmd.ProcessState, code)
			}
			eventually(t, func() bool { return !slices.ContainsFunc(family, mcpfixture.Running) }, func() string { return fmt.Sprint("still running, of ", family) })
		})
	}
}

func TestTheFilesystemServer(t *testing.T) {
	node, server := testenv.Node(t), testenv.NPM(t, "@modelcontextprotocol/server-filesystem/dist/index.js")
	folder := t.TempDir()
	for i := range 100 {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("order %03d é.json", i)), fmt.Appendf(nil, `{"total": %d, "memo": "BULK"}`, i), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := command(t, nil, "run", "--json", "--config", "files.json", "-e", fmt.Sprintf(`
		const listing = await tools.files.list_directory({path: %[1]q});
		const names = listing.content.split("\n").map(line => line.replace("[FILE] ", ""));
		const files = await Promise.all(names.map(name => tools.files.readTextFile({path: %[1]q + "/" + name})));
		({files: files.length, total: files.reduce((sum, file) => sum + JSON.parse(file.content).total, 0)})`, folder))
	config := fmt.Appendf(nil, `{"mcpServers": {"files": {"command": %q, "args": [%q, %q]}}}`, node, server, folder)
	if err := os.WriteFile(filepath.Join(cmd.Dir, "files.json"), config, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	var result runtime.Result
	if err != nil || json.Unmarshal(out, &result) != nil {
		t.Fatalf("%v: %.2000s", err, out)
	}
	if want := `{"files":100,"total":4950}`; result.Text() != want || len(result.Calls) != 101 {
		t.Fatalf("got %s after %d calls, want %s", result.Text(), len(result.Calls), want)
	}
	overlaps := 0
	for i, call := range result.Calls[1:] {
		if before := result.Calls[i]; call.Start < before.Start+before.Duration {
			overlaps++
		}
	}
	if overlaps == 0 {
		t.Error("the reads ran one after another")
	}
}

func TestAScriptsExtensionSwitchesTheSandboxOn(t *testing.T) {
	testenv.Need(t, "bwrap")
	testenv.Need(t, "python3")
	cmd := command(t, nil, "run", "--demo", "count.py", "--attach", "teams.txt", "--artifacts", "out")
	for name, content := range map[string]string{
		"teams.txt": "sales design",
		"count.py": "sizes = [len(await get_team_members(team)) for team in open('attachments/teams.txt').read().split()]\r\n" +
			"with open('sizes.txt', 'w') as out: out.write(str(sizes))\r\n",
	} {
		if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out, err := cmd.CombinedOutput()
	if got := written(cmd, "out/sizes.txt"); err != nil || !slices.Equal(got, []string{"[8, 5]"}) {
		t.Errorf("got %q, %v: %s", got, err, out)
	}

	cmd = command(t, nil, "repl", "--lang", "python")
	cmd.Stdin = strings.NewReader("def twice(n):\n    return n * 2\n\ntwice(21)\n")
	if out, err := cmd.CombinedOutput(); err != nil || !strings.HasSuffix(string(out), "\n42\n") {
		t.Errorf("the REPL: %v: %s", err, out)
	}
}

func TestTheEmbeddingExample(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "go", "run", "./examples/embed")
	cmd.Dir, cmd.Stderr = testenv.Root(t), t.Output()
	if out, err := cmd.Output(); err != nil || string(out) != `["nut","washer"]`+"\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
