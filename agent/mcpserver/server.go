// Package mcpserver offers a runtime to any MCP client, over stdio or
// streamable HTTP, on protocol 2026-07-28 and the older versions.
//
// Every cell is saved before it is answered, so servers that share a
// [runtime.Config.Store] can stand in for each other.
package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/agent/internal/offer"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/snapshot"
)

// Options configures a [Server]. The zero value is ready to use.
type Options struct {
	// Version is reported to clients. Empty means "dev".
	Version string
	// MaxDeclarationBytes is the size up to which the catalog is declared in
	// run_code's description. Zero means 4 KiB; limits.Unlimited always declares it.
	MaxDeclarationBytes int
	// NoElicitation keeps approvals away from clients, for when the person at
	// the client is not the one who may approve. Cells then wait in the store.
	NoElicitation bool
	// ResumeCommand returns the shell command, up to its --approve, that answers
	// for a paused session, for the model to pass on. Nil means
	// "sluice resume --session NAME".
	ResumeCommand func(session string) string
}

// Server serves one runtime to any number of clients. It is safe for concurrent use.
type Server struct {
	rt     *runtime.Runtime
	opts   Options
	store  snapshot.Store
	logger *slog.Logger
	mayAsk bool // some call might need approval

	heartbeat time.Duration // between progress notifications while nothing happens
	patience  time.Duration // how long a question waits for its answer

	// Shutdown ends these in order: no new calls, no running calls, no streams.
	draining, aborted, closed signal

	calls    activity // tool calls that are being answered
	replies  activity // requests whose reply has not been written yet
	liveRuns sync.Map // *liveRun by id, while it waits for a client to come back

	mu        sync.Mutex
	endpoints map[*mcp.Server]struct{}
}

// New starts a runtime from cfg and returns a server for it. AutoSave is always
// on, and without a Store sessions are kept in memory. If the policy has its
// own approver, clients are not asked. The server logs to cfg.Logger.
func New(cfg runtime.Config, opts Options) (*Server, error) {
	cfg.AutoSave = true
	if cfg.Store == nil {
		cfg.Store = snapshot.NewMemory()
	}
	rt, err := runtime.New(cfg)
	if err != nil {
		return nil, err
	}
	opts.NoElicitation = opts.NoElicitation || cfg.Policy.Approve != nil
	return &Server{
		rt:        rt,
		opts:      opts,
		store:     cfg.Store,
		logger:    cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)),
		mayAsk:    cfg.PolicyFor != nil || gate.MayAsk(cfg.Policy),
		heartbeat: 2 * time.Second,
		patience:  10 * time.Minute,
		draining:  newSignal(),
		aborted:   newSignal(),
		closed:    newSignal(),
		endpoints: map[*mcp.Server]struct{}{},
	}, nil
}

// Runtime returns the server's runtime, on which the host can resume a paused
// session. The server closes it.
func (s *Server) Runtime() *runtime.Runtime { return s.rt }

// ToolsChanged tells the clients that listen to list the tools again. Call it
// when [runtime.Config.CatalogFor] would give another answer than before.
func (s *Server) ToolsChanged() {
	for _, endpoint := range s.openEndpoints() {
		// The SDK notifies when its own list is touched. No client sees that list.
		endpoint.AddTool(&mcp.Tool{Name: offer.RunCode, InputSchema: map[string]any{"type": "object"}}, nil)
	}
}

// Shutdown refuses new calls, lets running ones finish and their replies go
// out, and then closes the connections and the runtime. If ctx ends first, the
// running calls are cancelled and its error is returned.
func (s *Server) Shutdown(ctx context.Context) error {
	s.draining.fire()
	err := s.calls.wait(ctx)
	s.aborted.fire()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), replyGrace)
	defer cancel()
	_ = s.replies.wait(grace) // a client that does not read must not hold up the exit
	s.closed.fire()
	for _, endpoint := range s.openEndpoints() {
		for connection := range endpoint.Sessions() {
			go connection.Close() // it waits for that client too
		}
	}
	return errors.Join(err, s.rt.Close())
}

// Close is Shutdown without waiting for running calls.
func (s *Server) Close() error {
	s.aborted.fire()
	return s.Shutdown(context.Background())
}

// scope says where the state of a transport's cells lives.
type scope struct {
	state      offer.State
	session    *runtime.Session // for offer.Kept
	replicated bool
}

// openEndpoint returns the SDK's server for one transport. The SDK's own list
// of tools is fixed, and ours depends on the caller and the moment, so both
// tool methods are answered here.
func (s *Server) openEndpoint(sc scope) *mcp.Server {
	endpoint := mcp.NewServer(&mcp.Implementation{Name: "sluice", Version: cmp.Or(s.opts.Version, "dev")}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	endpoint.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			ctx = withCaller(ctx, req.GetExtra())
			switch req := req.(type) {
			case *mcp.ListToolsRequest:
				return s.listTools(ctx, sc)
			case *mcp.CallToolRequest:
				return s.callTool(ctx, req, sc)
			}
			return next(ctx, method, req)
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endpoints[endpoint] = struct{}{}
	return endpoint
}

func (s *Server) closeEndpoint(endpoint *mcp.Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.endpoints, endpoint)
}

func (s *Server) openEndpoints() (list []*mcp.Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for endpoint := range s.endpoints {
		list = append(list, endpoint)
	}
	return list
}

func (s *Server) listTools(ctx context.Context, sc scope) (mcp.Result, error) {
	caps, err := s.rt.Capabilities(ctx)
	if err != nil {
		s.logger.ErrorContext(ctx, "listing tools failed", "caller", Caller(ctx), "error", err)
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the tools cannot be listed; the server's log says why"}
	}
	result := &mcp.ListToolsResult{Cacheable: mcp.Cacheable{CacheScope: "private"}}
	for _, d := range offer.Definitions(caps, sc.state, s.opts.MaxDeclarationBytes) {
		result.Tools = append(result.Tools, &mcp.Tool{
			Name:        d.Name,
			Description: d.Description,
			InputSchema: d.InputSchema,
			Annotations: annotations(d.Annotations),
		})
	}
	return result, nil
}
