package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/mcpfixture"
	"github.com/sluice/sluice/tools"
	"github.com/sluice/sluice/tools/mcp"
)

func TestMain(m *testing.M) {
	mcpfixture.RunIfAsked()
	os.Exit(m.Run())
}

const fixtureTools = 28

func fixture(name string, flags ...string) mcp.Server {
	program, args := mcpfixture.Command(flags...)
	return mcp.Server{Name: name, Command: program, Args: args}
}

// client is a connected client that keeps its warnings.
type client struct {
	*mcp.Client
	t        *testing.T
	mu       sync.Mutex
	warnings string
}

func connect(t *testing.T, servers ...mcp.Server) *client {
	t.Helper()
	return connectWith(t, mcp.Config{Servers: servers})
}

func connectWith(t *testing.T, config mcp.Config) *client {
	t.Helper()
	c := &client{t: t}
	config.Warn = func(err error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.warnings += err.Error() + "\n"
	}
	var err error
	if c.Client, err = mcp.Connect(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func (c *client) warned() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.warnings
}

func (c *client) catalog() *tools.Catalog {
	catalog, err := c.Catalog(c.t.Context())
	if err != nil {
		c.t.Error(err)
	}
	return catalog
}

func (c *client) call(ctx context.Context, name, args string) (string, error) {
	tool, ok := c.catalog().Lookup(name)
	if !ok {
		return "", fmt.Errorf("no tool %s; warnings: %s", name, c.warned())
	}
	result, err := tool.Handler(ctx, json.RawMessage(args))
	return string(result), err
}

func (c *client) expect(name, args, want string) {
	c.t.Helper()
	if got, err := c.call(c.t.Context(), name, args); err != nil || got != want {
		c.t.Errorf("%s(%s) = %s, %v; want %s", name, args, got, err, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q lacks %q", text, want)
		}
	}
}

func TestToolsComeFromEveryPageAsTheyWereWritten(t *testing.T) {
	c := connectWith(t, mcp.Config{Servers: []mcp.Server{fixture("fx")}, Access: func(tools.Tool) tools.Access { return tools.Both }})
	if len(c.Tools()) != fixtureTools || c.warned() != "" {
		t.Fatalf("%d tools; warnings: %s", len(c.Tools()), c.warned())
	}
	find, _ := c.catalog().Lookup("fx.find")
	contains(t, string(find.InputSchema), `{"query":{"type":"string"},"limit":`)
	if find.Annotations != (tools.Annotations{}) || find.Description != "Search invoices." || find.Access != tools.Both {
		t.Errorf("got %+v", find)
	}
	echo, _ := c.catalog().Lookup("fx.echo")
	if echo.Annotations != (tools.Annotations{ReadOnly: true, Idempotent: true, NonDestructive: true, ClosedWorld: true}) {
		t.Errorf("got %+v", echo.Annotations)
	}
}

func TestQuirkyServersWork(t *testing.T) {
	for quirk, warning := range map[string]string{"chatty": "", "modern": "", "endless": "was cut", "circular": "was cut"} {
		t.Run(quirk, func(t *testing.T) {
			c := connect(t, fixture("fx", "-quirk", quirk))
			c.expect("fx.echo", `{"z":1,"a":2}`, `{"z":1,"a":2}`)
			if len(c.Tools()) != fixtureTools || (c.warned() == "") != (warning == "") {
				t.Errorf("%d tools; warnings: %s", len(c.Tools()), c.warned())
			}
			contains(t, c.warned(), warning)
		})
	}
	if c := connect(t, fixture("fx", "-quirk", "toolless")); len(c.Tools()) > 0 || c.warned() != "" {
		t.Errorf("a server without tools: %s", c.warned())
	}
}

func TestABadEntrySpoilsNothingElse(t *testing.T) {
	c := connect(t, fixture("fx", "-quirk", "odd"))
	for _, name := range []string{"fx.echo", "fx.bad_input", "fx.bad_output", "fx.bad_fields"} {
		c.expect(name, `{}`, `{}`)
	}
	contains(t, c.warned(), "fx.bad_input", "fx.bad_output", "left out 3 tools")
	if c.catalog().Validate("fx.bad_output", []byte(`{"x":1}`)) == nil {
		t.Error("a bad output schema took the input schema with it")
	}
	if tool, _ := c.catalog().Lookup("fx.bad_fields"); tool.Annotations.ReadOnly {
		t.Error("a hint that is not a boolean was believed")
	}
}

func TestABrokenServerIsAWarning(t *testing.T) {
	homeless := fixture("homeless")
	homeless.Dir = filepath.Join(t.TempDir(), "gone")
	c := connect(t, mcp.Server{Name: "missing", Command: "no-such-program"}, fixture("doomed", "-quirk", "doomed"), homeless, fixture("fx"))
	c.expect("fx.echo", `{}`, `{}`)
	contains(t, c.warned(), "server missing is left out", "no-such-program", "exit status 7", "API_KEY is not set", "working directory")

	c = connectWith(t, mcp.Config{Servers: []mcp.Server{fixture("mute", "-quirk", "mute")}, StartTimeout: 100 * time.Millisecond})
	contains(t, c.warned(), "did not answer within 100ms")
}

func TestAWrongConfigIsAnError(t *testing.T) {
	for want, servers := range map[string][]mcp.Server{
		"no name":     {{Command: "a"}},
		"two servers": {{Name: "a", Command: "a"}, {Name: "a", Command: "b"}},
		"either":      {{Name: "a"}},
	} {
		_, err := mcp.Connect(t.Context(), mcp.Config{Servers: servers})
		contains(t, fmt.Sprint(err), want)
	}
}

func TestServersStartTogether(t *testing.T) {
	place := filepath.Join(t.TempDir(), "meet")
	c := connect(t, fixture("a", "-meet", place), fixture("b", "-meet", place), fixture("c", "-meet", place))
	if len(c.Tools()) != 3*fixtureTools {
		t.Errorf("%d tools; warnings: %s", len(c.Tools()), c.warned())
	}
}

func TestAProgramsSurroundings(t *testing.T) {
	t.Setenv("INHERITED", "yes")
	t.Setenv("SLUICE_TOKEN", "ours")
	server := fixture("fx")
	server.Dir, _ = filepath.EvalSymlinks(t.TempDir())
	server.Env = map[string]string{"GIVEN": "too", "PATH": filepath.Dir(server.Command)}
	server.Command = filepath.Base(server.Command)
	c := connect(t, server)
	for name, want := range map[string]string{"INHERITED": "yes", "GIVEN": "too", "SLUICE_TOKEN": ""} {
		c.expect("fx.env", fmt.Sprintf(`{"name":%q}`, name), fmt.Sprintf(`{"dir":%q,"value":%q}`, server.Dir, want))
	}
}

func TestADeadServerRestartsAndNoCallIsRepeated(t *testing.T) {
	ledger, pids := filepath.Join(t.TempDir(), "ledger"), filepath.Join(t.TempDir(), "pids")
	c := connect(t, fixture("fx", "-ledger", ledger, "-pids", pids))
	crash, _ := c.catalog().Lookup("fx.crash")
	echo, _ := c.catalog().Lookup("fx.echo")
	for round := range 3 {
		_, err := crash.Handler(t.Context(), fmt.Appendf(nil, `{"note":"%d"}`, round))
		contains(t, fmt.Sprint(err), "exit status 3", "may have taken effect")
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the server's log reached the model: %v", err)
		}
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				if _, err := echo.Handler(t.Context(), nil); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
	}
	if notes, starts := mcpfixture.Lines(ledger), mcpfixture.Lines(pids); !slices.Equal(notes, []string{"0", "1", "2"}) || len(starts) != 4 {
		t.Errorf("calls %q, starts %q", notes, starts)
	}
	eventually(t, "the operator saw the log", func() bool { return strings.Contains(c.warned(), "hunter2") })
}

func TestTheCatalogFollowsAChangedList(t *testing.T) {
	changed := make(chan struct{}, 1)
	local := tools.Func("local", "", func(context.Context, struct{}) (int, error) { return 1, nil })
	c := connectWith(t, mcp.Config{Servers: []mcp.Server{fixture("fx")}, Extra: []tools.Tool{local}, OnChange: func() { changed <- struct{}{} }})
	if first, second := c.catalog(), c.catalog(); first != second {
		t.Error("an unchanged catalog was made again")
	}
	c.expect("fx.grow", `{"name":"fresh"}`, `"grown"`)
	<-changed
	c.expect("fx.fresh", `{}`, `{"tool":"fresh"}`)
	c.expect("local", `{}`, `1`)
}

func TestCancellingACallLeavesTheServerUsable(t *testing.T) {
	pids := filepath.Join(t.TempDir(), "pids")
	c := connect(t, fixture("fx", "-pids", pids))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := c.call(ctx, "fx.never", `{}`); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	c.expect("fx.echo", `{}`, `{}`)
	if starts := mcpfixture.Lines(pids); len(starts) != 1 {
		t.Errorf("started %d times", len(starts))
	}
}

func TestCloseLeavesNothingOfAServerThatWillNotLeave(t *testing.T) {
	if goruntime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	connect(t, fixture("warm-up")).Close() // the first pipe opens the poller's descriptors
	descriptors := func() int { open, _ := os.ReadDir("/proc/self/fd"); return len(open) }
	goroutinesBefore, descriptorsBefore := goruntime.NumGoroutine(), descriptors()

	ledger, pids := filepath.Join(t.TempDir(), "ledger"), filepath.Join(t.TempDir(), "pids")
	c := connect(t, fixture("fx", "-quirk", "stubborn", "-pids", pids, "-ledger", ledger), mcp.Server{Name: "missing", Command: "no-such-program"})
	failed := make(chan error)
	go func() {
		_, err := c.call(t.Context(), "fx.never", `{"note":"waiting"}`)
		failed <- err
	}()
	eventually(t, "a call and a child were running", func() bool { return len(mcpfixture.Lines(ledger)) == 1 && len(mcpfixture.Lines(pids)) == 2 })
	c.Close()
	if <-failed == nil {
		t.Error("the call in flight succeeded")
	}
	if _, err := c.call(t.Context(), "fx.echo", `{}`); err == nil {
		t.Error("a call after Close succeeded")
	}
	eventually(t, "the processes ended", func() bool { return !slices.ContainsFunc(mcpfixture.Lines(pids), mcpfixture.Running) })
	eventually(t, "the goroutines ended", func() bool { return goruntime.NumGoroutine() <= goroutinesBefore })
	eventually(t, "the descriptors were closed", func() bool { return descriptors() <= descriptorsBefore })
}
