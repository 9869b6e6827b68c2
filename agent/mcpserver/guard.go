package mcpserver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const minTokenLength = 16

type callerKey struct{}

// Caller returns the name that [HTTPOptions.Tokens] gives to the client on whose
// behalf ctx runs, or "" where there are no tokens. It lets CatalogFor,
// PolicyFor, hooks and tools tell callers apart.
func Caller(ctx context.Context) string {
	name, _ := ctx.Value(callerKey{}).(string)
	return name
}

// withCaller reads the request's own token: over a connection, the context is
// that of the request that opened it.
func withCaller(ctx context.Context, extra *mcp.RequestExtra) context.Context {
	if extra == nil || extra.TokenInfo == nil {
		return ctx
	}
	return context.WithValue(ctx, callerKey{}, extra.TokenInfo.UserID)
}

// guard decides which HTTP requests reach the protocol.
type guard struct {
	// Tokens are looked up by hash, so that timing says nothing about their text.
	callers map[[sha256.Size]byte]string
	hosts   []string
	origins []string
}

func newGuard(opts HTTPOptions) (*guard, error) {
	g := &guard{callers: map[[sha256.Size]byte]string{}}
	for token, name := range opts.Tokens {
		if len(token) < minTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return nil, errors.New("mcpserver: a bearer token must be at least 16 ASCII characters without spaces; `openssl rand -hex 32` makes one")
		}
		sum := sha256.Sum256([]byte(token))
		g.callers[sum] = cmp.Or(name, fmt.Sprintf("%x", sum[:8]))
	}
	for _, host := range opts.Hosts {
		if _, err := netip.ParseAddr(host); err != nil && (host == "" || strings.ContainsAny(host, ":/* ")) {
			return nil, fmt.Errorf("mcpserver: host %q must be a bare name, such as mcp.example.com", host)
		}
		g.hosts = append(g.hosts, hostName(host))
	}
	for _, origin := range opts.Origins {
		if u, err := url.Parse(origin); err != nil || u.Host == "" || !strings.EqualFold(origin, u.Scheme+"://"+u.Host) || strings.Contains(origin, "*") {
			return nil, fmt.Errorf("mcpserver: origin %q must be a scheme and a host, such as https://app.example.com", origin)
		}
		g.origins = append(g.origins, strings.ToLower(origin))
	}
	return g, nil
}

func (g *guard) protect(next http.Handler) http.Handler {
	if len(g.callers) > 0 {
		next = auth.RequireBearerToken(g.verify, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})(next)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if reason := g.refusal(req); reason != "" {
			http.Error(w, reason, http.StatusForbidden)
			return
		}
		if origin := req.Header.Get("Origin"); origin != "" {
			allowOrigin(w.Header(), origin, req)
			if req.Method == http.MethodOptions {
				w.WriteHeader(http.StatusNoContent)
				return
			}
		}
		if len(g.callers) > 0 && req.Header.Get("Authorization") == "" {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		next.ServeHTTP(w, req)
	})
}

func (g *guard) verify(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	name, ok := g.callers[sha256.Sum256([]byte(token))]
	if !ok {
		return nil, auth.ErrInvalidToken
	}
	return &auth.TokenInfo{UserID: name}, nil
}

// refusal says why a request may not pass, whatever its token, or "".
func (g *guard) refusal(req *http.Request) string {
	local := arrivedLocally(req)
	origin := strings.ToLower(req.Header.Get("Origin"))
	own := strings.ToLower(req.Host)
	switch {
	case !local && len(g.callers) == 0:
		return "this server has no bearer tokens, so it serves only loopback"
	case !g.allowsHost(hostName(req.Host), local):
		return fmt.Sprintf("the Host %q is not among the server's allowed hosts", req.Host)
	case origin != "" && origin != "http://"+own && origin != "https://"+own && !slices.Contains(g.origins, origin):
		return fmt.Sprintf("the Origin %q is not among the server's allowed origins", origin)
	}
	return ""
}

func (g *guard) allowsHost(host string, local bool) bool {
	if host == "localhost" || slices.Contains(g.hosts, host) {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && (!local || address.IsLoopback())
}

func arrivedLocally(req *http.Request) bool {
	switch address := req.Context().Value(http.LocalAddrContextKey).(type) {
	case *net.TCPAddr:
		return address.IP.IsLoopback()
	case *net.UnixAddr:
		return true
	}
	return false
}

func hostName(hostPort string) string {
	if host, _, err := net.SplitHostPort(hostPort); err == nil {
		hostPort = host
	}
	return strings.ToLower(strings.Trim(hostPort, "[]"))
}

func allowOrigin(h http.Header, origin string, req *http.Request) {
	h.Add("Vary", "Origin")
	h.Set("Access-Control-Allow-Origin", origin)
	h.Set("Access-Control-Expose-Headers", connectionHeader+", WWW-Authenticate")
	if req.Method == http.MethodOptions {
		h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
		h.Set("Access-Control-Allow-Headers", req.Header.Get("Access-Control-Request-Headers"))
	}
}
