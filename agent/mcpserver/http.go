package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/agent/internal/offer"
)

const (
	connectionHeader = "Mcp-Session-Id"
	// Past maxConnections, new clients are served without one.
	maxConnections = 1024
	connectionIdle = 30 * time.Minute
	// Room for the largest script, however its JSON is escaped.
	maxRequestBytes    = 8 << 20
	maxInitializeBytes = 256 << 10
	pingTimeout        = 2 * time.Second
)

// HTTPOptions configures a handler. The zero value serves only loopback.
type HTTPOptions struct {
	// Tokens maps each bearer token, of at least 16 characters, to the name of
	// its caller. Sessions belong to the name, so two tokens share them only if
	// they are given the same one. An empty name is made from the token's hash.
	// With no tokens, a request that did not arrive on a loopback address is refused.
	Tokens map[string]string
	// Hosts are the names, without ports, that a Host header may hold beside
	// localhost and IP addresses. Any other could be a DNS rebinding attack.
	Hosts []string
	// Origins are the web origins, such as "https://app.example.com", whose
	// pages may call the server.
	Origins []string
	// Replicated says that a client's requests may reach other servers too. On
	// protocols before 2026-07-28 an answer must reach the process that asked,
	// so such clients are then not asked for approvals, and their cells pause.
	Replicated bool
}

// Handler returns the streamable HTTP endpoint, to be mounted at any path.
// There run_code takes an optional session, and runs afresh without one.
func (s *Server) Handler(opts HTTPOptions) (http.Handler, error) {
	guard, err := newGuard(opts)
	if err != nil {
		return nil, err
	}
	endpoint := s.openEndpoint(scope{state: offer.Named, replicated: opts.Replicated})
	choose := func(*http.Request) *mcp.Server { return endpoint }
	// The guard makes the SDK's check of the Host header, and knows the allowed names.
	r := &router{Server: s, connections: map[string]bool{}, stateless: mcp.NewStreamableHTTPHandler(choose, &mcp.StreamableHTTPOptions{
		Stateless: true, PropagateRequestCancellation: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: maxRequestBytes,
	})}
	r.stateful = mcp.NewStreamableHTTPHandler(choose, &mcp.StreamableHTTPOptions{
		SessionTimeout: connectionIdle, DisableLocalhostProtection: true, MaxRequestBodyBytes: maxRequestBytes,
	})
	endpoint.AddReceivingMiddleware(r.trackConnections)
	return guard.protect(r), nil
}

// HealthHandler answers 200 while the server can work, and 503 once it is
// shutting down or cannot reach its store. It needs no token.
func (s *Server) HealthHandler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if s.draining.fired() {
			http.Error(w, "shutting down", http.StatusServiceUnavailable)
			return
		}
		if store, ok := s.store.(interface{ Ping(context.Context) error }); ok {
			ctx, cancel := context.WithTimeout(req.Context(), pingTimeout)
			defer cancel()
			if err := store.Ping(ctx); err != nil {
				s.logger.ErrorContext(ctx, "the store is unreachable", "error", err)
				http.Error(w, "the store is unreachable", http.StatusServiceUnavailable)
				return
			}
		}
		fmt.Fprintln(w, "ok")
	})
}

// router joins the SDK's two HTTP modes. Older protocols need a connection for
// elicitation and cancellation, and the current one forbids it. No state of a
// script lives in a connection, so a request whose connection is unknown here
// (it has expired, or is another replica's) is served without one.
type router struct {
	*Server
	stateless, stateful http.Handler

	mu          sync.Mutex
	connections map[string]bool
}

func (r *router) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if req.Method == http.MethodGet || req.Header.Get("Mcp-Method") == methodListen {
		// These streams never end of themselves.
		ctx, cancel := r.closed.bound(req.Context())
		defer cancel()
		req = req.WithContext(ctx)
	} else {
		r.replies.begin()
		defer r.replies.end()
	}
	if r.wantsConnection(req) {
		r.stateful.ServeHTTP(w, req)
	} else {
		r.stateless.ServeHTTP(w, req)
	}
}

func (r *router) wantsConnection(req *http.Request) bool {
	if req.Header.Get("Mcp-Protocol-Version") >= firstModernVersion {
		return false
	}
	id := req.Header.Get(connectionHeader)
	r.mu.Lock()
	known, full := r.connections[id], len(r.connections) >= maxConnections
	r.mu.Unlock()
	if id != "" {
		return known
	}
	return !full && !r.draining.fired() && isInitialize(req)
}

// isInitialize peeks at the body, and leaves it to be read again.
func isInitialize(req *http.Request) bool {
	head, _ := io.ReadAll(io.LimitReader(req.Body, maxInitializeBytes)) // the SDK meets any error again
	req.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), req.Body), req.Body}
	var message struct{ Method string }
	return json.Unmarshal(head, &message) == nil && message.Method == "initialize"
}

func (r *router) trackConnections(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		if connection, ok := req.GetSession().(*mcp.ServerSession); ok && err == nil && method == "initialize" && connection.ID() != "" {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.connections[connection.ID()] = true
			go r.forgetAfterClose(connection)
		}
		return result, err
	}
}

func (r *router) forgetAfterClose(connection *mcp.ServerSession) {
	_ = connection.Wait() // how it ended does not matter
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.connections, connection.ID())
}
