// Package mcp makes tools of what Model Context Protocol servers offer, over
// stdio, streamable HTTP and SSE.
//
// A script gets a result as plain data: the structured content if there is
// any, else a lone text block parsed when it is a JSON object or array, else
// the text, with several blocks joined by newlines. Binary blocks become
// artifacts; a result that has nothing else is their description. Key order
// and the digits of numbers are kept.
//
// A server that dies is started again at its next use. No call runs twice.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/sluice/sluice/tools"
)

// Server says how to reach one server. Set either Command or URL.
type Server struct {
	// Name is the source of its tools: a script calls tools.<Name>.<tool>.
	Name string

	// Command is a program that speaks the protocol on its standard streams.
	Command string
	Args    []string
	// Env is added to the host's environment, less the host's SLUICE_ variables.
	Env map[string]string
	// Dir is the program's working directory. Empty means the host's.
	Dir string

	// URL is the address of a remote server.
	URL string
	// Headers go with every request to URL's origin, and to no other.
	Headers map[string]string
	// Transport is how to speak to URL.
	Transport Transport
}

// Transport is a way to speak to a remote server.
type Transport int

// The transports of a remote server.
const (
	Detect         Transport = iota // streamable HTTP, and SSE if that is refused
	StreamableHTTP                  // the current transport
	SSE                             // the transport of protocol 2024-11-05
)

// Config describes a [Client].
type Config struct {
	Servers []Server
	// Extra tools stand beside the servers' own in [Client.Tools] and [Client.Catalog].
	Extra []tools.Tool
	// Access decides how a model reaches each of the servers' tools. Nil means from code.
	Access func(tools.Tool) tools.Access
	// StartTimeout bounds a server's start, and each listing of its tools. Zero means 30 s.
	StartTimeout time.Duration
	// HTTPClient reaches remote servers. Nil means a client of our own.
	HTTPClient *http.Client
	// Stderr receives what programs write to their standard error, from many
	// goroutines. Nil drops it, except for the end that a warning quotes.
	Stderr io.Writer
	// Warn is told, one at a time, of trouble that leaves the rest working: a
	// server that did not start or died, a tool that had to be mended. Nil logs it with [slog.Warn].
	Warn func(error)
	// OnChange is called when a server's tools may have changed. It must not block.
	OnChange func()
}

// Client is connected to some servers. It is safe for concurrent use.
type Client struct {
	config  Config
	life    context.Context // ends with Close
	end     context.CancelFunc
	servers []*upstream
	warning sync.Mutex

	mu        sync.Mutex // guards what follows, and each server's listing
	catalog   *tools.Catalog
	pace      pace
	relisting sync.WaitGroup
}

var errClosed = errors.New("mcp: the client is closed")

// Connect starts the servers in parallel and lists their tools. A server that
// fails is left out with a warning, until [Client.Catalog] finds it working; the
// error is for a wrong Config, or for ctx ending. ctx bounds only the start: the
// servers run until [Client.Close].
func Connect(ctx context.Context, config Config) (*Client, error) {
	if err := validate(config.Servers); err != nil {
		return nil, err
	}
	config.StartTimeout = cmp.Or(config.StartTimeout, 30*time.Second)
	c := &Client{config: config, pace: usualPace}
	c.life, c.end = context.WithCancel(context.Background())

	var starting sync.WaitGroup
	for _, server := range config.Servers {
		u := &upstream{client: c, server: server}
		c.servers = append(c.servers, u)
		starting.Go(func() { c.start(ctx, u) })
	}
	starting.Wait()
	for _, u := range c.servers {
		if !u.listing.known {
			u.listing.failed(c.pace) // only now, or a slow neighbour would use the pause up
		}
	}

	if err := cmp.Or(ctx.Err(), c.rebuild()); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

func validate(servers []Server) error {
	seen := map[string]bool{}
	for _, server := range servers {
		switch {
		case server.Name == "":
			return errors.New("mcp: a server has no name")
		case seen[server.Name]:
			return fmt.Errorf("mcp: two servers are named %q", server.Name)
		case (server.Command == "") == (server.URL == ""):
			return fmt.Errorf("mcp: server %q needs either a command or a URL", server.Name)
		}
		seen[server.Name] = true
	}
	return nil
}

func (c *Client) start(ctx context.Context, u *upstream) {
	list, err := u.list(ctx)
	if err == nil {
		u.listing = listing{tools: list, known: true}
		return
	}
	if ctx.Err() == nil {
		c.warn(fmt.Errorf("server %s is left out: %w", u.server.Name, err))
	}
	u.disconnect()
}

// Tools returns the tools as they were last listed. They keep working when
// their server restarts; to follow changes to the list, use [Client.Catalog].
func (c *Client) Tools() []tools.Tool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.catalog.Tools()
}

// Close fails the calls in flight and ends every server, with the processes
// that it started. A server that hangs delays it by two seconds at most.
func (c *Client) Close() error {
	c.mu.Lock() // so that no listing begins after the wait below
	c.end()
	c.mu.Unlock()
	var closing sync.WaitGroup
	for _, u := range c.servers {
		closing.Go(u.disconnect)
	}
	closing.Wait()
	c.relisting.Wait()
	return nil
}

func (c *Client) warn(err error) {
	c.warning.Lock()
	defer c.warning.Unlock()
	if c.config.Warn == nil {
		slog.Warn("mcp: " + err.Error())
		return
	}
	c.config.Warn(err)
}
