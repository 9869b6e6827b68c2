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
	"slices"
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

	turn    chan struct{} // held while the lists are refreshed; guards catalog and each server's list
	catalog *tools.Catalog
}

var errClosed = errors.New("mcp: the client is closed")

// Connect starts the servers in parallel and lists their tools. A server that
// fails is left out with a warning; the error is for a wrong Config, or for
// ctx ending. ctx bounds only the start: the servers run until [Client.Close].
func Connect(ctx context.Context, config Config) (*Client, error) {
	if err := validate(config.Servers); err != nil {
		return nil, err
	}
	config.StartTimeout = cmp.Or(config.StartTimeout, 30*time.Second)
	c := &Client{config: config, turn: make(chan struct{}, 1)}
	c.life, c.end = context.WithCancel(context.Background())

	started := make([]*upstream, len(config.Servers))
	var starting sync.WaitGroup
	for i, server := range config.Servers {
		starting.Go(func() { started[i] = c.start(ctx, server) })
	}
	starting.Wait()
	c.servers = slices.DeleteFunc(started, func(u *upstream) bool { return u == nil })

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

// start returns nil for a server that does not work.
func (c *Client) start(ctx context.Context, server Server) *upstream {
	u := &upstream{client: c, server: server}
	err := u.refresh(ctx)
	if err == nil {
		return u
	}
	if ctx.Err() == nil {
		c.warn(fmt.Errorf("server %s is left out: %w", server.Name, err))
	}
	u.close()
	return nil
}

// Tools returns the tools as they were last listed. They keep working when
// their server restarts; to follow changes to the list, use [Client.Catalog].
func (c *Client) Tools() []tools.Tool {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	return c.catalog.Tools()
}

// Catalog returns the current tools, first asking again any server that has
// announced a change. It fits runtime.Config.CatalogFor, and returns the same
// catalog for as long as nothing changes.
func (c *Client) Catalog(ctx context.Context) (*tools.Catalog, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for _, u := range c.servers {
		if !u.stale.Swap(false) {
			continue
		}
		err := u.refresh(ctx)
		if err == nil {
			err = c.rebuild()
		} else if ctx.Err() != nil {
			u.stale.Store(true)
			return nil, ctx.Err()
		}
		if err != nil {
			c.warn(fmt.Errorf("server %s keeps its earlier tools: %w", u.server.Name, err))
		}
	}
	return c.catalog, nil
}

func (c *Client) rebuild() error {
	all := slices.Clone(c.config.Extra)
	for _, u := range c.servers {
		all = append(all, u.list...)
	}
	catalog, err := tools.NewCatalog(all...)
	if err == nil {
		c.catalog = catalog
	}
	return err
}

// Close fails the calls in flight and ends every server, with the processes
// that it started. A server that hangs delays it by two seconds at most.
func (c *Client) Close() error {
	c.end()
	var closing sync.WaitGroup
	for _, u := range c.servers {
		closing.Go(u.close)
	}
	closing.Wait()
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
