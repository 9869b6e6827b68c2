package openapi_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/tools"
	"github.com/sluice/sluice/tools/openapi"
)

const token = "made-up/T0ken+for=tests"

// load fails the test on a warning, unless cfg takes them.
func load(tb testing.TB, cfg openapi.Config) *tools.Catalog {
	tb.Helper()
	if cfg.Warn == nil {
		cfg.Warn = func(err error) { tb.Errorf("warning: %v", err) }
	}
	list, err := openapi.Load(cfg)
	if err != nil {
		tb.Fatal(err)
	}
	catalog, err := tools.NewCatalog(list...)
	if err != nil {
		tb.Fatal(err)
	}
	return catalog
}

// call validates and then calls, as the gate does.
func call(ctx context.Context, catalog *tools.Catalog, name, args string) (string, error) {
	if err := catalog.Validate(name, json.RawMessage(args)); err != nil {
		return "", err
	}
	tool, _ := catalog.Lookup(name)
	result, err := tool.Handler(ctx, json.RawMessage(args))
	return string(result), err
}

type received struct {
	line   string // method and request URI
	header http.Header
	body   string
}

// recorder is a loopback server that keeps the requests it gets.
type recorder struct {
	*httptest.Server
	mu       sync.Mutex
	requests []received
}

func startRecorder(replies ...http.HandlerFunc) *recorder {
	r := &recorder{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		n := len(r.requests)
		r.requests = append(r.requests, received{request.Method + " " + request.RequestURI, request.Header, string(body)})
		r.mu.Unlock()
		if len(replies) > 0 {
			replies[min(n, len(replies)-1)](w, request)
		}
	}))
	return r
}

// record starts a recorder that gives the replies in turn, and the last one from then on.
func record(t *testing.T, replies ...http.HandlerFunc) *recorder {
	r := startRecorder(replies...)
	t.Cleanup(r.Close)
	return r
}

func (r *recorder) take() []received {
	r.mu.Lock()
	defer r.mu.Unlock()
	requests := r.requests
	r.requests = nil
	return requests
}

// sent makes a call that must succeed with one request, and returns that request.
func (r *recorder) sent(t *testing.T, catalog *tools.Catalog, name, args string) received {
	t.Helper()
	_, err := call(t.Context(), catalog, name, args)
	requests := r.take()
	if err != nil || len(requests) != 1 {
		t.Fatalf("%s(%s): %d requests, error %v", name, args, len(requests), err)
	}
	return requests[0]
}

func reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Add(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}
