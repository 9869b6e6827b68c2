//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	ctrlA, ctrlC, ctrlD = "\x01", "\x03", "\x04"
	up, left            = "\x1b[A", "\x1b[D"
	question            = `\[y\]es, \[n\]o, \[l\]ater: `
)

// terminal is a command on a real pseudo-terminal.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	master *os.File
	mu     sync.Mutex
	unread string
}

func onTerminal(t *testing.T, cmd *exec.Cmd) *terminal {
	t.Helper()
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 200})
	if err != nil {
		t.Fatal(err)
	}
	term := &terminal{t: t, cmd: cmd, master: master}
	t.Cleanup(func() { _ = cmd.Wait(); master.Close() })
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := master.Read(buffer)
			if err != nil {
				return
			}
			term.mu.Lock()
			term.unread += strings.ReplaceAll(string(buffer[:n]), "\r", "")
			term.mu.Unlock()
		}
	}()
	return term
}

func (term *terminal) press(keys string) {
	term.t.Helper()
	if _, err := term.master.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// await reads up to the end of a match.
func (term *terminal) await(pattern string) {
	term.t.Helper()
	wanted, seen := regexp.MustCompile(pattern), ""
	eventually(term.t, func() bool {
		term.mu.Lock()
		defer term.mu.Unlock()
		seen = term.unread
		match := wanted.FindStringIndex(seen)
		if match != nil {
			term.unread = seen[match[1]:]
		}
		return match != nil
	}, func() string { return "no " + pattern + " in:\n" + seen })
}

// edit types at the REPL's next prompt, once the editor has the keyboard.
func (term *terminal) edit(prompt, keys string) {
	term.t.Helper()
	term.await(prompt)
	eventually(term.t, func() bool {
		mode, err := unix.IoctlGetTermios(int(term.master.Fd()), unix.TCGETS)
		return err == nil && mode.Lflag&unix.ISIG == 0
	}, func() string { return "the editor never took the keyboard" })
	term.press(keys)
}

// enter types a cell and awaits a line of output, unless want is empty.
func (term *terminal) enter(keys, want string) {
	term.t.Helper()
	term.edit(`> $`, keys+"\r")
	if want == "" {
		term.await(`\n`)
		return
	}
	term.await(`\n(?:.*\x1b\[K)?` + want + `\n`)
}

func (term *terminal) exits(code int) {
	term.t.Helper()
	if _ = term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != code {
		term.t.Errorf("%v, want exit code %d", term.cmd.ProcessState, code)
	}
}

func (term *terminal) ledger(want ...string) {
	term.t.Helper()
	if got := written(term.cmd, "ledger"); !slices.Equal(got, want) {
		term.t.Errorf("the ledger holds %q, want %q", got, want)
	}
}

func TestTheREPLEditsCompletesAndRemembers(t *testing.T) {
	t.Parallel()
	term := onTerminal(t, command(t, nil, "repl", "--config", "mcp.json"))
	term.enter("let n = 20; n", "20")
	term.enter("n 2"+left+"* "+ctrlA+"2 + ", "42")
	term.enter("++n", "21")
	term.enter(up, "22")
	term.enter("too\tf\tpdf\t()", `\{"tool":"pdf-to-text"\}`)
	term.enter(`tools.fx["3`+"\t()", `\{"tool":"3d_render"\}`)

	term.enter("function twice(x) {", "")
	term.edit(`\.\.\. $`, "return x * 2\r")
	term.await(`\n`)
	term.edit(`\.\.\. $`, "}; twice(n)\r")
	term.await(`\n(?:.*\x1b\[K)?44\n`)

	term.enter(".vars", `n +number .*`)
	term.enter(".tools invoice", `fx\.find\(.*`)
	term.enter(".res\t", "")
	term.enter("typeof n", `"?undefined"?`)
	term.edit(`> $`, ctrlD)
	term.exits(0)

	again := command(t, nil, "repl")
	again.Env = term.cmd.Env
	term = onTerminal(t, again)
	term.enter(up, `"?undefined"?`)
	term.enter(".exit", "")
	term.exits(0)
}

func TestCtrlCStopsTheCellAndKeepsTheSession(t *testing.T) {
	t.Parallel()
	term := onTerminal(t, command(t, nil, "repl", "--config", "mcp.json", "--compute-timeout", "unlimited", "--timeout", "unlimited"))
	term.enter("const next = (i => () => ++i)(0); next()", "1")
	term.enter(`await tools.fx.record({note: "began"}); for (;;) next()`, "")
	term.await(`s  1 call done`) // the line of progress
	term.press(ctrlC)
	term.await("stopped; the session is kept")
	term.enter("next()", "2")

	term.enter("[next(),", "")
	term.edit(`\.\.\. $`, "half typed"+ctrlC)
	term.await(`\^C`)
	term.enter("await tools.fx.echo({n: next()})", `\{"n":3\}`)
	term.ledger("began")
}

func TestTheREPLAsksForApproval(t *testing.T) {
	t.Parallel()
	term := onTerminal(t, command(t, nil, "repl", "--config", "mcp.json", "--ask", "fx.send"))
	for _, step := range []struct{ note, keys, want string }{
		{"a", "y\r", `\{"done":"a"\}`}, {"b", ctrlC, "stopped; the session is kept"}, {"c", "l\r", "type .approve"},
	} {
		term.enter(`await tools.fx.send({note: "`+step.note+`"})`, "")
		term.edit(question, step.keys)
		term.await(step.want)
	}
	term.enter(".approve", `\{"done":"c"\}`)
	term.ledger("a", "c")
}

func TestRunAsksOnATerminal(t *testing.T) {
	for name, test := range map[string]struct {
		keys string
		code int
		sent []string
	}{
		"yes":          {"y\n", 0, []string{"hi\u202e"}},
		"unclear, no":  {"\nperhaps\nno\n", 1, nil},
		"later":        {"l\n", 3, nil},
		"end of input": {ctrlD, 3, nil},
		"Ctrl-C":       {ctrlC, 130, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			term := onTerminal(t, command(t, nil, "run", "--config", "mcp.json", "--ask", "fx.send", "-e", `await tools.fx.send({note: "hi\u202e"})`))
			term.await(`fx\.send\(\{"note":"hi\\u202e"\}\)\n.*` + question)
			term.press(test.keys)
			term.exits(test.code)
			term.ledger(test.sent...)
		})
	}
}

func TestAScriptCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	term := onTerminal(t, command(t, nil, "run", "-e", `console.log("\x1b[2Jwiped")`))
	term.await(`\\u001b\[2Jwiped`)
	term.exits(0)
}
