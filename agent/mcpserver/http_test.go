package mcpserver

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/snapshot"
)

func TestCallersAndSessionsShareNothing(t *testing.T) {
	s := newWorld(t).server()
	url := listen(t, s, HTTPOptions{Tokens: map[string]string{aliceToken: "a", bobToken: "a/b", "unnamed-0123456789": "", "rotated-0123456789": "a"}})
	stdio, _ := overStdio(t, s, StdioOptions{Session: "c"})
	connect(t, stdio, modern, nil).run(`var secret = "stdio"`)
	for _, token := range []string{aliceToken, bobToken, "unnamed-0123456789"} {
		c := connect(t, overHTTP(url, token), modern, nil)
		for _, c.session = range []string{"", "", "c", "b/c", "b%2Fc", "../a/c", "http/a/c", "b c", "b+c"} {
			expectOK(t, c.run(`const before = globalThis.secret ?? "none"; var secret = await tools.whoami(); before`), "none")
		}
	}
	rotated := connect(t, overHTTP(url, "rotated-0123456789"), legacy, nil)
	rotated.session = "b/c"
	expectOK(t, rotated.run("[secret, await tools.whoami()]"), `["a","a"]`)
}

func TestRoundRobinOverReplicas(t *testing.T) {
	for _, version := range []string{modern, legacy} {
		w := newWorld(t)
		var replicas []http.Handler
		for range 3 {
			handler, err := w.server().Handler(twoCallers)
			must(t, err)
			replicas = append(replicas, handler)
		}
		var turn atomic.Int64
		balancer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			replicas[turn.Add(1)%3].ServeHTTP(w, req)
		}))
		t.Cleanup(func() { balancer.CloseClientConnections(); balancer.Close() })
		c := connect(t, overHTTP(balancer.URL, aliceToken), version, nil)
		c.session = "chat"
		c.run("const next = (n => () => ++n)(100)")
		for _, want := range []string{"101", "102", "103", "104", "105", "106"} {
			expectOK(t, c.run("next()"), want)
		}
	}
}

func TestReplicatedOlderClientsWaitForResume(t *testing.T) {
	w := newWorld(t)
	c := connect(t, overHTTP(listen(t, w.server(), HTTPOptions{Replicated: true}), ""), legacy, choosy)
	expectOK(t, c.run(`await tools.send({text: "good"})`), "sluice resume")
	w.expectSent()
}

// ping hands a request straight to the handler, as if it had arrived at local.
func ping(handler http.Handler, local, host string, headers ...string) *httptest.ResponseRecorder {
	ctx := context.WithValue(context.Background(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP(local), Port: 80})
	req := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	req.Host = host
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, req)
	return recorder
}

func TestGuard(t *testing.T) {
	s := newWorld(t).server()
	open, err := s.Handler(HTTPOptions{})
	must(t, err)
	guarded, err := s.Handler(HTTPOptions{Tokens: twoCallers.Tokens, Hosts: []string{"MCP.test"}, Origins: []string{"https://app.test"}})
	must(t, err)
	const loopback, public, good = "127.0.0.1", "192.0.2.1", "Bearer " + aliceToken
	for _, c := range []struct {
		name                      string
		handler                   http.Handler
		local, host, origin, auth string
		want                      int
	}{
		{"loopback", open, loopback, "127.0.0.1:80", "", "", 200},
		{"IPv6 loopback", open, "::1", "[::1]:80", "", "", 200},
		{"own origin", open, loopback, "localhost:80", "http://localhost:80", "", 200},
		{"rebinding", open, loopback, "other.test:80", "http://other.test:80", "", 403},
		{"lookalike host", open, loopback, "localhost.other.test", "", "", 403},
		{"foreign origin", open, loopback, "localhost:80", "https://other.test", "", 403},
		{"other port's origin", open, loopback, "localhost:80", "http://localhost:3000", "", 403},
		{"null origin", open, loopback, "localhost:80", "null", "", 403},
		{"public without tokens", open, public, "localhost", "", "", 403},
		{"public by address", guarded, public, public, "", good, 200},
		{"listed host and origin", guarded, public, "mcp.test:443", "https://app.test", good, 200},
		{"behind a local proxy", guarded, loopback, "mcp.test", "", good, 200},
		{"unlisted host", guarded, public, "other.test", "", good, 403},
		{"no token", guarded, loopback, "localhost", "", "", 401},
		{"wrong token", guarded, public, public, "", good + "x", 401},
	} {
		if got := ping(c.handler, c.local, c.host, "Origin", c.origin, "Authorization", c.auth); got.Code != c.want {
			t.Errorf("%s: status %d (%s), want %d", c.name, got.Code, got.Body, c.want)
		}
	}
}

func TestAConnectionBelongsToItsToken(t *testing.T) {
	handler, err := newWorld(t).server().Handler(twoCallers)
	must(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	id := connect(t, overHTTP(server.URL, aliceToken), legacy, nil).ID()
	for token, want := range map[string]int{aliceToken: 200, bobToken: 403} {
		if got := ping(handler, "127.0.0.1", "localhost", connectionHeader, id, "Authorization", "Bearer "+token); got.Code != want {
			t.Errorf("%s: status %d, want %d", token, got.Code, want)
		}
	}
}

func TestBadHTTPOptions(t *testing.T) {
	s := newWorld(t).server()
	for want, opts := range map[string]HTTPOptions{
		"16":        {Tokens: map[string]string{"short": "a"}},
		"spaces":    {Tokens: map[string]string{"long enough but with spaces": "a"}},
		"bare name": {Hosts: []string{"https://mcp.test"}},
		"scheme":    {Origins: []string{"app.test"}},
	} {
		if _, err := s.Handler(opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Handler(%+v) = %v, want %q", opts, err, want)
		}
	}
}

type pingedStore struct {
	*snapshot.Memory
	err error
}

func (s *pingedStore) Ping(context.Context) error { return s.err }

func TestHealth(t *testing.T) {
	store := &pingedStore{Memory: snapshot.NewMemory()}
	s := newWorld(t).server(func(cfg *runtime.Config, _ *Options) { cfg.Store = store })
	expect := func(code int, body string) {
		t.Helper()
		if got := ping(s.HealthHandler(), "127.0.0.1", "localhost"); got.Code != code || !strings.Contains(got.Body.String(), body) {
			t.Errorf("health = %d %q, want %d %q", got.Code, got.Body, code, body)
		}
	}
	expect(200, "ok")
	store.err = errors.New("down")
	expect(503, "store")
	store.err = nil
	must(t, s.Close())
	expect(503, "shutting down")
}
