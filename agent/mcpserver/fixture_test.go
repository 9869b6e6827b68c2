package mcpserver

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/snapshot"
	"github.com/sluice/sluice/tools"
)

const (
	modern = "2026-07-28"
	legacy = "2025-11-25"

	aliceToken = "alice-0123456789abcdef"
	bobToken   = "bob-0123456789abcdef"
)

type object = map[string]any

// world is what the servers of one test share: a store, and tools that it can watch.
type world struct {
	t     *testing.T
	store *snapshot.Memory

	entered   chan struct{} // a call of hold has begun
	release   chan struct{}
	cancelled chan struct{} // a call of hold was cancelled

	mu   sync.Mutex
	sent []string
}

func newWorld(t *testing.T) *world {
	return &world{t: t, store: snapshot.NewMemory(), entered: make(chan struct{}, 8), release: make(chan struct{}), cancelled: make(chan struct{}, 8)}
}

type note struct {
	Text string `json:"text"`
}

func (w *world) tools() []tools.Tool {
	send := tools.Func("send", "Send a note.", func(_ context.Context, in note) (string, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.sent = append(w.sent, in.Text)
		return "sent " + in.Text, nil
	})
	send.Access = tools.Both
	hold := tools.Func("hold", "Wait for the test.", func(ctx context.Context, _ struct{}) (string, error) {
		w.entered <- struct{}{}
		select {
		case <-w.release:
			return "released", nil
		case <-ctx.Done():
			w.cancelled <- struct{}{}
			return "", ctx.Err()
		}
	})
	whoami := tools.Func("whoami", "Name the caller.", func(ctx context.Context, _ struct{}) (string, error) { return Caller(ctx), nil })
	return []tools.Tool{send, hold, whoami,
		attaching("files", tools.FromCode, pngFile, csvFile, tools.Artifact{Name: "a b.bin", MediaType: "application/octet-stream", Data: []byte{0xff, 0}})}
}

var (
	pngFile = tools.Artifact{Name: "plot.png", MediaType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")}
	csvFile = tools.Artifact{Name: "rows.csv", MediaType: "text/csv", Data: []byte("a,b\n1,2\n")}
)

func attaching(name string, access tools.Access, files ...tools.Artifact) tools.Tool {
	return tools.Tool{Name: name, Description: "Make files.", Access: access, Handler: func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
		for _, file := range files {
			if _, err := tools.Attach(ctx, file); err != nil {
				return nil, err
			}
		}
		return json.RawMessage(`"made"`), nil
	}}
}

func (w *world) expectSent(want ...string) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if got := slices.Sorted(slices.Values(w.sent)); !slices.Equal(got, want) {
		w.t.Errorf("sent %q, want %q", got, want)
	}
}

func (w *world) stored() (names []string) {
	w.t.Helper()
	list, err := w.store.List(w.t.Context())
	must(w.t, err)
	for _, info := range list {
		names = append(names, info.Name)
	}
	return names
}

// server starts a replica, on which send needs approval.
func (w *world) server(changes ...func(*runtime.Config, *Options)) *Server {
	w.t.Helper()
	cfg, opts := runtime.Config{Tools: w.tools(), Store: w.store, Policy: bridge.Policy{Ask: []string{"send"}}}, Options{}
	for _, change := range changes {
		change(&cfg, &opts)
	}
	s, err := New(cfg, opts)
	must(w.t, err)
	w.t.Cleanup(func() { must(w.t, s.Close()) })
	return s
}

func listen(t *testing.T, s *Server, opts HTTPOptions) string {
	t.Helper()
	handler, err := s.Handler(opts)
	must(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(func() { s.Close(); server.Close() })
	return server.URL
}

var twoCallers = HTTPOptions{Tokens: map[string]string{aliceToken: "alice", bobToken: "bob"}}

type bearer string

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(req)
}

func overHTTP(url, token string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer(token)}}
}

// overStdio also returns a channel that gets what ServeStdio returns.
func overStdio(t *testing.T, s *Server, opts StdioOptions) (mcp.Transport, <-chan error) {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	served := make(chan error, 1)
	go func() {
		defer serverOut.Close()
		served <- s.ServeStdio(context.WithoutCancel(t.Context()), serverIn, serverOut, opts)
	}()
	return &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, served
}

type client struct {
	*mcp.ClientSession
	t       *testing.T
	session string // sent with each script, unless empty
}

func connect(t *testing.T, transport mcp.Transport, version string, opts *mcp.ClientOptions) *client {
	t.Helper()
	connection, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, opts).
		Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	must(t, err)
	t.Cleanup(func() { connection.Close() })
	if got := connection.InitializeResult().ProtocolVersion; got != version {
		t.Fatalf("negotiated %s, want %s", got, version)
	}
	return &client{ClientSession: connection, t: t}
}

// dialer connects to a server, in a way that keeps state.
type dialer func(*Server, *mcp.ClientOptions) *client

// everyWay runs a test over each transport, on the current protocol and an older one.
func everyWay(t *testing.T, test func(t *testing.T, w *world, dial dialer)) {
	for _, version := range []string{modern, legacy} {
		t.Run("stdio "+version, func(t *testing.T) {
			test(t, newWorld(t), func(s *Server, opts *mcp.ClientOptions) *client {
				transport, _ := overStdio(t, s, StdioOptions{})
				return connect(t, transport, version, opts)
			})
		})
		t.Run("http "+version, func(t *testing.T) {
			test(t, newWorld(t), func(s *Server, opts *mcp.ClientOptions) *client {
				c := connect(t, overHTTP(listen(t, s, twoCallers), aliceToken), version, opts)
				c.session = "chat"
				return c
			})
		})
	}
}

func (c *client) params(arguments object) *mcp.CallToolParams {
	if c.session != "" {
		arguments["session"] = c.session
	}
	return &mcp.CallToolParams{Name: "run_code", Arguments: arguments}
}

func (c *client) call(params *mcp.CallToolParams) *mcp.CallToolResult {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), params)
	must(c.t, err)
	return result
}

func (c *client) run(code string) *mcp.CallToolResult {
	c.t.Helper()
	return c.call(c.params(object{"code": code}))
}

// start runs a script in the background.
func (c *client) start(ctx context.Context, params *mcp.CallToolParams) <-chan *mcp.CallToolResult {
	done := make(chan *mcp.CallToolResult, 1)
	go func() {
		result, err := c.CallTool(ctx, params)
		if err != nil {
			result = failure("the request failed: " + err.Error())
		}
		done <- result
	}()
	return done
}

func textOf(result *mcp.CallToolResult) string {
	if result == nil || len(result.Content) == 0 {
		return ""
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func expectOK(t *testing.T, result *mcp.CallToolResult, want string) {
	t.Helper()
	if !strings.Contains(textOf(result), want) || result.IsError {
		t.Fatalf("got %q (%+v), want success with %q", textOf(result), result, want)
	}
}

func expectError(t *testing.T, result *mcp.CallToolResult, want string) {
	t.Helper()
	if !strings.Contains(textOf(result), want) || !result.IsError {
		t.Fatalf("got %q (%+v), want an error with %q", textOf(result), result, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}
