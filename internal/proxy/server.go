package proxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"
)

const (
	maxConnections = 128
	maxHeaderBytes = 64 << 10
	connectTimeout = 10 * time.Second
)

var silent = log.New(io.Discard, "", 0)

// Server serves one sandbox, under the policy of the cell that is running in it.
// The zero value refuses everything.
type Server struct {
	current atomic.Pointer[lease]
}

type lease struct {
	ctx    context.Context
	policy *Policy
}

// Apply puts a policy in force until ctx ends, which also ends the connections that it allowed.
func (s *Server) Apply(ctx context.Context, policy *Policy) { s.current.Store(&lease{ctx, policy}) }

// Serve answers on the listener until ctx ends, and closes it.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	server := &http.Server{Handler: s, MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: connectTimeout, ErrorLog: silent}
	server.SetKeepAlivesEnabled(false)
	defer context.AfterFunc(ctx, func() { server.Close() })()
	_ = server.Serve(netutil.LimitListener(listener, maxConnections)) // it ends only by being closed
}

// ServeHTTP tunnels a CONNECT, and forwards a request for an http URL.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	current := s.current.Load()
	switch {
	case current == nil || current.ctx.Err() != nil:
		fail(w, r, errBlocked)
	case r.Method == http.MethodConnect:
		current.tunnel(w, r)
	case r.URL.Scheme == "http":
		current.forward(w, r)
	default:
		http.Error(w, "this is a proxy: send CONNECT, or a request for an http URL", http.StatusBadRequest)
	}
}

func fail(w http.ResponseWriter, _ *http.Request, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, errBlocked) {
		status = http.StatusForbidden
	}
	http.Error(w, err.Error(), status)
}

// forward follows no redirect, so that the client asks again and the new host is checked.
func (l *lease) forward(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	(&httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) { p.Out.URL.RawQuery = p.In.URL.RawQuery },
		Transport: &http.Transport{
			DialContext:            func(_ context.Context, _, target string) (net.Conn, error) { return l.policy.connect(l.ctx, target) },
			DisableKeepAlives:      true,
			DisableCompression:     true,
			MaxResponseHeaderBytes: maxHeaderBytes,
		},
		ErrorHandler: fail,
		ErrorLog:     silent,
	}).ServeHTTP(w, r.WithContext(ctx))
}

func (l *lease) tunnel(w http.ResponseWriter, r *http.Request) {
	remote, err := l.policy.connect(l.ctx, r.URL.Host)
	if err != nil {
		fail(w, r, err)
		return
	}
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		remote.Close()
		return
	}
	hangUp := func() { client.Close(); remote.Close() }
	defer hangUp()
	defer context.AfterFunc(l.ctx, hangUp)()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	var upload sync.WaitGroup
	upload.Go(func() {
		_, err := io.Copy(remote, buffered)
		if half, ok := remote.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			hangUp()
		}
	})
	_, _ = io.Copy(client, remote) // either way, the tunnel is over
	hangUp()
	upload.Wait()
}
