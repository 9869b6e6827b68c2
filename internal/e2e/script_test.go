//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sluice/sluice/internal/mcpfixture"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/runtime"
)

func TestMain(m *testing.M) {
	mcpfixture.RunIfAsked()
	os.Exit(m.Run())
}

// writeConfig writes dir/mcp.json, with the fixture as the server fx.
func writeConfig(dir string, flags ...string) error {
	program, args := mcpfixture.Command(append(flags, "-ledger", filepath.Join(dir, "ledger"), "-pids", filepath.Join(dir, "pids"))...)
	data, err := json.Marshal(map[string]any{"mcpServers": map[string]any{"fx": map[string]any{"command": program, "args": args}}})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "mcp.json"), data, 0o600)
}

// TestScripts runs testdata/*.txtar, with these commands beside testscript's own:
//
//	sluice CODE ARGS...     run the command, and expect that exit code
//	cell [FLAGS...] SOURCE  sluice run --json against fx; in SOURCE, ⏎ is a newline
//	resume FLAGS...         sluice resume --json against fx
//	value [JSON]            the last result is ok, with that value; "same" is the value of the one before
//	fails KIND [LINE]       it failed so; KIND is a regular expression
//	paused N                it waits on N calls, and $CALL is the first one's id
//	calls N                 it lists N calls
//	[!] text WORDS...       what the model reads holds each of the words, or none
//	fits N                  what the model reads is at most N bytes
//	ledger NOTES...         these, in any order, are all that fx.record and fx.send have written
//
// When $SESSION is set, cell and resume use that session.
func TestScripts(t *testing.T) {
	sluice, root := testenv.Sluice(t), testenv.Root(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			program, _ := mcpfixture.Command()
			env.Setenv("FIXTURE", program)
			env.Setenv("SLUICE", sluice)
			env.Setenv("ROOT", root)
			env.Setenv("SLUICE_STATE_DIR", filepath.Join(env.WorkDir, "state"))
			env.Setenv("TZ", "Pacific/Auckland")
			env.Values[historyKey{}] = &history{}
			return writeConfig(env.WorkDir)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"sluice": cmdSluice, "cell": cmdCell, "resume": cmdResume,
			"value": cmdValue, "fails": cmdFails, "paused": cmdPaused, "calls": cmdCalls,
			"text": cmdText, "fits": cmdFits, "ledger": cmdLedger,
		},
	})
}

type (
	historyKey struct{}
	history    struct{ last, before runtime.Result }
)

func results(ts *testscript.TestScript) *history { return ts.Value(historyKey{}).(*history) }

func expect(ts *testscript.TestScript, holds bool, format string, args ...any) {
	if !holds {
		ts.Fatalf(format, args...)
	}
}

// execute runs the command, checks that it left no server behind, and returns its exit code.
func execute(ts *testscript.TestScript, args ...string) int {
	err := ts.Exec(ts.Getenv("SLUICE"), args...)
	expect(ts, !slices.ContainsFunc(mcpfixture.Lines(ts.MkAbs("pids")), mcpfixture.Running), "a server outlived the command")
	_ = os.Remove(ts.MkAbs("pids"))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	ts.Check(err)
	return 0
}

func cmdSluice(ts *testscript.TestScript, _ bool, args []string) {
	code := execute(ts, args[1:]...)
	expect(ts, strconv.Itoa(code) == args[0], "exit code %d, want %s", code, args[0])
}

func cmdCell(ts *testscript.TestScript, _ bool, args []string) {
	flags, source := args[:len(args)-1], strings.ReplaceAll(args[len(args)-1], "⏎", "\n")
	runForResult(ts, slices.Concat([]string{"run", "-e", source, "--compute-timeout", "1m"}, flags)) // roomy, for a loaded machine
}

func cmdResume(ts *testscript.TestScript, _ bool, args []string) {
	runForResult(ts, append([]string{"resume"}, args...))
}

func runForResult(ts *testscript.TestScript, args []string) {
	args = append(args, "--json", "--config", "mcp.json")
	if session := ts.Getenv("SESSION"); session != "" {
		args = append(args, "--session", session)
	}
	code, h := execute(ts, args...), results(ts)
	*h = history{before: h.last}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &h.last))
	want := map[runtime.Status]int{runtime.StatusError: 1, runtime.StatusPaused: 3}[h.last.Status]
	expect(ts, code == want, "exit code %d with status %s", code, h.last.Status)
}

func cmdValue(ts *testscript.TestScript, _ bool, args []string) {
	h := results(ts)
	expect(ts, h.last.Status == runtime.StatusOK, "status %s", h.last.Status)
	if len(args) == 0 {
		return
	}
	want := bytes.NewBuffer(h.before.Value)
	if args[0] != "same" {
		want = &bytes.Buffer{}
		ts.Check(json.Compact(want, []byte(args[0])))
	}
	expect(ts, want.Len() > 0 && want.String() == string(h.last.Value), "value %.300s, want %s", h.last.Value, want)
}

func cmdFails(ts *testscript.TestScript, _ bool, args []string) {
	failure := results(ts).last.Error
	expect(ts, failure != nil, "the cell did not fail")
	expect(ts, regexp.MustCompile("^("+args[0]+")$").MatchString(string(failure.Kind)), "kind %s, want %s", failure.Kind, args[0])
	expect(ts, len(args) < 2 || strconv.Itoa(failure.Line) == args[1], "line %d, want %s", failure.Line, args[1:])
}

func cmdPaused(ts *testscript.TestScript, _ bool, args []string) {
	last := results(ts).last
	expect(ts, last.Status == runtime.StatusPaused && strconv.Itoa(len(last.Pending)) == args[0], "status %s with %d pending", last.Status, len(last.Pending))
	ts.Setenv("CALL", last.Pending[0].ID)
	ts.Setenv("SESSION", last.Session)
}

func cmdCalls(ts *testscript.TestScript, _ bool, args []string) {
	count := len(results(ts).last.Calls)
	expect(ts, strconv.Itoa(count) == args[0], "%d calls, want %s", count, args[0])
}

func cmdText(ts *testscript.TestScript, negated bool, args []string) {
	for _, word := range args {
		expect(ts, strings.Contains(results(ts).last.Text(), word) != negated, "%q in the text: %v", word, negated)
	}
}

func cmdFits(ts *testscript.TestScript, _ bool, args []string) {
	limit, err := strconv.Atoi(args[0])
	ts.Check(err)
	expect(ts, len(results(ts).last.Text()) <= limit, "the text is %d bytes", len(results(ts).last.Text()))
}

func cmdLedger(ts *testscript.TestScript, _ bool, args []string) {
	notes := slices.Sorted(slices.Values(mcpfixture.Lines(ts.MkAbs("ledger"))))
	expect(ts, slices.Equal(notes, slices.Sorted(slices.Values(args))), "the ledger holds %q", notes)
}
