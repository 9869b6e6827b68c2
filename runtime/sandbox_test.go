package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/snapshot"
	"github.com/sluice/sluice/tools"
)

// These tests cover how the runtime drives the sandbox. Its confinement is tested in internal/jail.

type tenantKey struct{}

func sandboxRuntime(t *testing.T, config runtime.Config) *runtime.Runtime {
	t.Helper()
	config.Sandbox = &sandbox.Config{Python: "/usr/bin/python3"}
	config.Tools = []tools.Tool{tools.Func("tenant", "Name the caller.", func(ctx context.Context, _ struct{}) (string, error) {
		return fmt.Sprint(ctx.Value(tenantKey{})), nil
	})}
	rt, err := runtime.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { rt.Close() })
	if _, err := rt.Run(t.Context(), runtime.Request{Lang: "python"}); err != nil {
		testenv.Missing(t, err.Error())
	}
	return rt
}

func sandboxSession(t *testing.T, rt *runtime.Runtime) *runtime.Session {
	t.Helper()
	session, err := rt.Session(t.Context(), "s")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

type sandboxRunner interface {
	Run(context.Context, runtime.Request) (*runtime.Result, error)
}

// sandboxSays runs a cell, Python unless it says otherwise, and checks what the model reads.
func sandboxSays(t *testing.T, r sandboxRunner, request runtime.Request, wanted ...string) *runtime.Result {
	t.Helper()
	if request.Lang == "" {
		request.Lang = "python"
	}
	result, err := r.Run(context.WithValue(t.Context(), tenantKey{}, "acme"), request)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range wanted {
		if !strings.Contains(result.Text(), want) {
			t.Errorf("%s\nwant %q in:\n%s", request.Code, want, result.Text())
		}
	}
	return result
}

func TestSandboxIsOffByDefault(t *testing.T) {
	rt, err := runtime.New(runtime.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer rt.Close()
	result, err := rt.Run(t.Context(), runtime.Request{Lang: "bash", Code: "echo ran"})
	if err == nil && (result.Status == runtime.StatusOK || result.Output != "") {
		t.Errorf("it ran: %s", result.Text())
	}
}

func TestSandboxResult(t *testing.T) {
	rt := sandboxRuntime(t, runtime.Config{})
	var events []runtime.EventKind
	result := sandboxSays(t, rt, runtime.Request{
		Code:        "print('said')\nopen('out.txt', 'w').write(open('attachments/in').read().upper())\nawait tenant()",
		Attachments: []tools.Artifact{{Name: "in", Data: []byte("small text")}},
		OnEvent:     func(event runtime.Event) { events = append(events, event.Kind) },
	}, "said", "acme", "out.txt", "SMALL TEXT")
	if len(result.Calls) != 1 || len(result.Artifacts) != 1 || result.ExternalEffects || len(events) < 3 {
		t.Errorf("got %+v after the events %v", result, events)
	}
	result = sandboxSays(t, rt, runtime.Request{
		Lang: "bash", Code: "seq 100000 | tee large.txt", Limits: limits.Limits{MaxResultBytes: 1000},
	}, "100000", "large.txt")
	if len(result.Text()) > 1000 || !result.Truncated {
		t.Errorf("%d bytes, truncated: %t", len(result.Text()), result.Truncated)
	}
	if result := sandboxSays(t, rt, runtime.Request{Code: "x = {}\nx['k']"}, "KeyError"); result.Error.Line != 2 {
		t.Errorf("got %+v", result.Error)
	}
}

func TestSandboxHasItsOwnDefaultMemory(t *testing.T) {
	const code = "import time; a = b'x' * (300 << 20); time.sleep(%v); 'fits'"
	sandboxSays(t, sandboxRuntime(t, runtime.Config{}), runtime.Request{Code: fmt.Sprintf(code, 0.1)}, "fits")
	sandboxSays(t, sandboxRuntime(t, runtime.Config{Limits: limits.Limits{MaxMemory: 256 << 20}}),
		runtime.Request{Code: fmt.Sprintf(code, 50)}, "256 MiB of memory")
}

func TestSandboxApprovals(t *testing.T) {
	session := sandboxSession(t, sandboxRuntime(t, runtime.Config{Policy: bridge.Policy{Ask: []string{"tenant"}}}))
	request := runtime.Request{Code: "await tenant()"}
	if result := sandboxSays(t, session, request, "needs approval"); result.Status != runtime.StatusError {
		t.Errorf("status %s", result.Status)
	}
	request.Approve = func(context.Context, bridge.Call) (bridge.Decision, error) { return bridge.Allow, nil }
	sandboxSays(t, session, request, "acme")
}

func TestSandboxGrantAfterABlock(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") }))
	defer server.Close()
	session := sandboxSession(t, sandboxRuntime(t, runtime.Config{}))
	request := runtime.Request{Code: "import urllib.request; urllib.request.urlopen('" + server.URL + "').read()"}
	request.Grant.Hosts = sandboxSays(t, session, request, "blocked", server.Listener.Addr().String()).BlockedHosts
	if !sandboxSays(t, session, request, "reached").ExternalEffects {
		t.Error("no external effects")
	}
}

func TestSandboxSessionState(t *testing.T) {
	config := runtime.Config{Store: snapshot.NewMemory(), AutoSave: true}
	session := sandboxSession(t, sandboxRuntime(t, config))
	probe := runtime.Request{Code: "globals().get('x', 'absent')"}
	sandboxSays(t, session, runtime.Request{Code: "x = 'present'"})
	sandboxSays(t, session, runtime.Request{Lang: "js", Code: "const x = 'script'"})
	sandboxSays(t, session, runtime.Request{Code: "while True: pass", Limits: limits.Limits{Timeout: time.Second}}, "more than 1s")
	if result := sandboxSays(t, session, probe, "present"); len(result.Notes) > 0 {
		t.Errorf("notes: %q", result.Notes)
	}

	elsewhere := sandboxSession(t, sandboxRuntime(t, config))
	sandboxSays(t, elsewhere, probe, "absent", "Python")
	sandboxSays(t, elsewhere, runtime.Request{Lang: "js", Code: "x"}, "script")

	sandboxSays(t, elsewhere, runtime.Request{Code: "x = open('kept', 'w')"})
	if err := elsewhere.Reset(t.Context()); err != nil {
		t.Fatal(err)
	}
	if result := sandboxSays(t, elsewhere, runtime.Request{Code: "import os; ['x' in globals(), os.listdir('attachments')]"}, "[false,[]]"); len(result.Notes) > 0 {
		t.Errorf("notes after a reset: %q", result.Notes)
	}
}

func TestSandboxEvictionIsTold(t *testing.T) {
	session := sandboxSession(t, sandboxRuntime(t, runtime.Config{IdleTimeout: 50 * time.Millisecond}))
	sandboxSays(t, session, runtime.Request{Code: "x = 1"})
	for pause := 100 * time.Millisecond; pause < time.Minute; pause *= 2 {
		time.Sleep(pause)
		if result := sandboxSays(t, session, runtime.Request{Code: "'x' in globals()"}); string(result.Value) == "false" {
			if !strings.Contains(strings.Join(result.Notes, " "), "Python") {
				t.Errorf("notes: %q", result.Notes)
			}
			return
		}
	}
	t.Error("never evicted")
}

func TestSandboxCancelKeepsVariables(t *testing.T) {
	session := sandboxSession(t, sandboxRuntime(t, runtime.Config{}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := session.Run(ctx, runtime.Request{
		Lang: "python", Code: "x = 'present'; print('now')\nwhile True: pass", OnEvent: func(runtime.Event) { cancel() },
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	sandboxSays(t, session, runtime.Request{Code: "x"}, "present")
}
