package main

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/runtime"
)

// console is standard error: messages, and on a terminal one line of status
// that is drawn again below them. It is safe for concurrent use.
type console struct {
	live bool // it is a terminal that can redraw a line
	// logger takes the warnings when a program reads the logs. It is set before any work begins.
	logger *slog.Logger

	mu     sync.Mutex
	status func() string // nil when no work is going on
	began  time.Time
	timer  *time.Timer
	drawn  bool
	asking bool // a question has the line
}

// statusDelay keeps short work quiet.
const statusDelay = 700 * time.Millisecond

func newConsole() *console {
	return &console{live: isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb"}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (c *console) width() int {
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 {
		return width
	}
	return 100
}

func (c *console) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	return os.Stderr.Write(text)
}

func (c *console) say(format string, args ...any) {
	fmt.Fprintln(c, "sluice: "+printable(fmt.Sprintf(format, args...)))
}

func (c *console) warn(err error) {
	if c.logger != nil {
		c.logger.Warn(err.Error())
		return
	}
	c.say("warning: %v", err)
}

// showStatus keeps the line up to date with what status returns, until hideStatus.
func (c *console) showStatus(status func() string) {
	if !c.live {
		return
	}
	c.hideStatus()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status, c.began, c.timer = status, time.Now(), time.AfterFunc(statusDelay, c.draw)
}

func (c *console) hideStatus() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status != nil {
		c.timer.Stop()
		c.status = nil
	}
	c.erase()
}

func (c *console) draw() {
	const frame = 100 * time.Millisecond
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status == nil {
		return
	}
	c.timer.Reset(frame)
	if c.asking {
		return
	}
	spinner, elapsed := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Since(c.began)
	line := fmt.Sprintf("%c %.1fs  %s", spinner[int(elapsed/frame)%len(spinner)], elapsed.Seconds(), oneLine(c.status()))
	fmt.Fprint(os.Stderr, "\r"+runewidth.Truncate(line, c.width()-1, "…")+"\x1b[K")
	c.drawn = true
}

func (c *console) erase() {
	if c.drawn {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		c.drawn = false
	}
}

func (c *console) setAsking(asking bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asking = asking
	c.erase()
}

// showProgress shows a cell's status, and returns the OnEvent that feeds it; nil off a terminal.
func (c *console) showProgress() func(runtime.Event) {
	if !c.live {
		return nil
	}
	var line atomic.Value
	line.Store("running")
	c.showStatus(func() string { return line.Load().(string) })
	done, running := 0, map[string]bridge.Call{}
	return func(event runtime.Event) {
		switch event.Kind {
		case runtime.EventCallStart:
			running[event.Call.ID] = event.Call
		case runtime.EventCallEnd:
			delete(running, event.Call.ID)
			done++
		default:
			return
		}
		text := counted(done, "call") + " done"
		for _, call := range running {
			text += fmt.Sprintf(", %d in flight: %s", len(running), call.Tool)
			break
		}
		line.Store(text)
	}
}

// printable escapes what would let a script's or a server's text drive the terminal, or disguise itself.
func printable(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if (unicode.IsControl(r) && r != '\n' && r != '\t') || unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func oneLine(text string) string {
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(printable(text))
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// printText writes text to standard output: to a pipe exactly, with a final newline.
func printText(text string) error {
	if text == "" {
		return nil
	}
	if isTerminal(os.Stdout) {
		text = printable(text)
	}
	_, err := fmt.Println(strings.TrimSuffix(text, "\n"))
	return err
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
