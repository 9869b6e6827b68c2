package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/agent/mcpserver"
	"github.com/sluice/sluice/internal/textfile"
)

// tokensVariable holds tokens as a token file does. There is no flag for a
// token, because other users can read a command line.
const tokensVariable = "SLUICE_TOKENS"

// webFlags are the flags of "sluice serve --http".
type webFlags struct {
	address   string
	tokenFile string
	access    mcpserver.HTTPOptions
}

func (w *webFlags) addFlags(flags *pflag.FlagSet) {
	flags.Var(textOf(&w.address), "http", "serve streamable HTTP on `ADDR`; a port alone means loopback")
	flags.Var(textOf(&w.tokenFile), "token-file", "require a bearer token from `FILE`, one \"[NAME] TOKEN\" a line (default $"+tokensVariable+")")
	flags.Var(listOf(&w.access.Hosts), "http-host", "accept `NAME` in the Host header (repeatable)")
	flags.Var(listOf(&w.access.Origins), "http-origin", "accept requests from web pages at `ORIGIN` (repeatable)")
	flags.BoolVar(&w.access.Replicated, "replicated", false, "a load balancer is in front, so do not ask clients of older protocols for approvals (default on with --store)")
}

// site is a bound address, and who may use it.
type site struct {
	listener net.Listener
	access   mcpserver.HTTPOptions
}

func (w *webFlags) listen(ctx context.Context) (site, error) {
	access := w.access
	var err error
	if access.Tokens, err = w.loadTokens(); err != nil {
		return site{}, err
	}
	host, address, err := bindAddress(w.address, len(access.Tokens) > 0)
	if err != nil {
		return site{}, err
	}
	access.Hosts = append(access.Hosts, host)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address.String())
	return site{listener, access}, err
}

// bindAddress reads PORT, :PORT or HOST:PORT.
func bindAddress(flag string, hasTokens bool) (host string, address *net.TCPAddr, err error) {
	hostPort := flag
	if !strings.Contains(flag, ":") {
		hostPort = ":" + flag
	}
	host, port, err := net.SplitHostPort(hostPort)
	if err == nil {
		host = cmp.Or(host, "127.0.0.1")
		address, err = net.ResolveTCPAddr("tcp", net.JoinHostPort(host, port))
	}
	if err != nil {
		return "", nil, fmt.Errorf("--http %s: want an address such as :8080 or 0.0.0.0:8080: %w", flag, err)
	}
	if !address.IP.IsLoopback() && !hasTokens {
		return "", nil, fmt.Errorf("--http %s is not a loopback address, so it needs bearer tokens: give --token-file or set %s", flag, tokensVariable)
	}
	return host, address, nil
}

func (w *webFlags) loadTokens() (map[string]string, error) {
	if w.tokenFile != "" {
		text, err := os.ReadFile(w.tokenFile)
		if err != nil {
			return nil, fmt.Errorf("--token-file: %w", err)
		}
		return parseTokens(w.tokenFile, string(text))
	}
	if text, set := os.LookupEnv(tokensVariable); set {
		return parseTokens(tokensVariable, strings.ReplaceAll(text, ",", "\n"))
	}
	return nil, nil
}

// parseTokens fails on a source without tokens, which is more likely a secret
// that went missing than a wish for no check. Its errors never quote a line.
func parseTokens(source, text string) (map[string]string, error) {
	tokens := map[string]string{}
	for i, line := range strings.Split(string(textfile.Normalize([]byte(text))), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if len(fields) > 2 || strings.HasPrefix(fields[len(fields)-1], "#") { // a remark must not become the token
			return nil, fmt.Errorf("%s:%d: want TOKEN or NAME TOKEN", source, i+1)
		}
		token := fields[len(fields)-1]
		if _, repeated := tokens[token]; repeated {
			return nil, fmt.Errorf("%s:%d: this token is listed twice", source, i+1)
		}
		tokens[token] = strings.Join(fields[:len(fields)-1], "")
	}
	if len(tokens) == 0 {
		return nil, fmt.Errorf("%s holds no tokens", source)
	}
	return tokens, nil
}

func (g *gateway) serveHTTP(ctx context.Context, s site) error {
	endpoint, err := g.server.Handler(s.access)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("/mcp", endpoint)
	routes.Handle("/mcp/{$}", endpoint)
	routes.Handle("/{$}", endpoint)
	routes.Handle("GET /healthz", g.server.HealthHandler())
	web := &http.Server{
		Handler:           routes,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(g.logger.Handler(), slog.LevelWarn),
	}
	defer web.Close()
	served := make(chan error, 1)
	go func() { served <- web.Serve(s.listener) }()
	g.logger.Info("listening", "url", "http://"+s.listener.Addr().String()+"/mcp", "tokens", len(s.access.Tokens))
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
	}
	// The port stays open meanwhile, so that a load balancer reads the 503 of /healthz.
	g.drain()
	flushed, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = web.Shutdown(flushed) // the replies are written; Close ends whatever lingers
	return nil
}
