package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/tools/mcp"
)

const orderedSchema = `{"type":"object","properties":{"z":{},"a":{}}}`

// newServer has one tool, echo, which counts its calls.
func newServer(calls *atomic.Int32) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "remote", Version: "1"}, nil)
	addEcho(server, "echo", calls)
	return server
}

func addEcho(server *sdk.Server, name string, calls *atomic.Int32) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(orderedSchema)},
		func(_ context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			calls.Add(1)
			return &sdk.CallToolResult{StructuredContent: request.Params.Arguments}, nil
		})
}

func streamable(server *sdk.Server, options *sdk.StreamableHTTPOptions) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options)
}

// listen serves on loopback, to those who have the key.
func listen(t *testing.T, handler http.Handler) mcp.Server {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "s3cret" {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	return mcp.Server{Name: "web", URL: site.URL + "/mcp?key=s3cret", Headers: map[string]string{"X-Key": "s3cret"}}
}

func TestEveryRemoteTransport(t *testing.T) {
	sse := func(server *sdk.Server) http.Handler {
		return sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil)
	}
	with := func(options sdk.StreamableHTTPOptions) func(*sdk.Server) http.Handler {
		return func(server *sdk.Server) http.Handler { return streamable(server, &options) }
	}
	for name, test := range map[string]struct {
		transport mcp.Transport
		handler   func(*sdk.Server) http.Handler
	}{
		"streamed":     {mcp.StreamableHTTP, with(sdk.StreamableHTTPOptions{})},
		"plain JSON":   {mcp.Detect, with(sdk.StreamableHTTPOptions{JSONResponse: true})},
		"stateless":    {mcp.Detect, with(sdk.StreamableHTTPOptions{Stateless: true})},
		"SSE":          {mcp.SSE, sse},
		"SSE detected": {mcp.Detect, sse},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			server := newServer(&calls)
			remote := listen(t, test.handler(server))
			remote.Transport = test.transport
			c := connect(t, remote)
			args := `{"z":12345678901234567890,"a":"` + strings.Repeat("é", 100_000) + `"}`
			c.expect("web.echo", args, args)
			if tool, _ := c.catalog().Lookup("web.echo"); string(tool.InputSchema) != orderedSchema {
				t.Errorf("schema %s", tool.InputSchema)
			}
			eventually(t, "a new tool was seen", func() bool {
				addEcho(server, "fresh", &calls) // again and again, since the subscription may not be open yet
				time.Sleep(50 * time.Millisecond)
				_, ok := c.catalog().Lookup("web.fresh")
				return ok
			})
		})
	}
}

func TestAnExpiredSessionIsReplaced(t *testing.T) {
	for status, body := range map[int]string{
		http.StatusNotFound:   "session not found",
		http.StatusBadRequest: `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`,
	} {
		var calls atomic.Int32
		var latest, expired atomic.Value
		handler := streamable(newServer(&calls), nil)
		c := connect(t, listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			session := r.Header.Get("Mcp-Session-Id")
			if latest.Store(session); session == expired.Load() {
				http.Error(w, body, status)
				return
			}
			handler.ServeHTTP(w, r)
		})))
		c.expect("web.echo", `{}`, `{}`)
		first := latest.Load()
		expired.Store(first)
		var parallel sync.WaitGroup
		for range 20 {
			parallel.Go(func() { c.expect("web.echo", `{}`, `{}`) })
		}
		parallel.Wait()
		if calls.Load() != 21 || first == "" || c.warned() != "" {
			t.Errorf("%d: %d calls arrived, want 21; first session %q; warnings: %s", status, calls.Load(), first, c.warned())
		}
	}
}

func TestACallWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	var calls atomic.Int32
	var drop atomic.Bool
	handler := streamable(newServer(&calls), nil)
	c := connect(t, listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && drop.Swap(false) {
			handler.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(w, r)
	})))
	drop.Store(true)
	if _, err := c.call(t.Context(), "web.echo", `{}`); !strings.Contains(fmt.Sprint(err), "may have taken effect") || calls.Load() != 1 {
		t.Errorf("%d calls arrived; error %v", calls.Load(), err)
	}
	c.expect("web.echo", `{}`, `{}`)
}

func TestCredentialsStayWithTheirServer(t *testing.T) {
	var leaked, visited atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visited.Store(true)
		leaked.Store(leaked.Load() || r.Header.Get("X-Key") != "")
		http.NotFound(w, r)
	}))
	defer elsewhere.Close()
	redirected := listen(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	following := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return nil }}
	connectWith(t, mcp.Config{Servers: []mcp.Server{redirected}, HTTPClient: following})
	if leaked.Load() || !visited.Load() {
		t.Errorf("leaked: %v, followed: %v", leaked.Load(), visited.Load())
	}

	keyless := listen(t, http.NotFoundHandler())
	keyless.Headers = nil
	dropping := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	for want, server := range map[string]mcp.Server{"Unauthorized": keyless, "127.0.0.1": dropping, "redirect": redirected} {
		if warning := connect(t, server).warned(); !strings.Contains(warning, want) || strings.Contains(warning, "s3cret") {
			t.Errorf("got %q, want %s and no key", warning, want)
		}
	}
}

func TestARemoteServerThatHangs(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	remote := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	c := connectWith(t, mcp.Config{Servers: []mcp.Server{remote}, StartTimeout: 100 * time.Millisecond})
	contains(t, c.warned(), fmt.Sprint("did not answer within ", 100*time.Millisecond))
}
