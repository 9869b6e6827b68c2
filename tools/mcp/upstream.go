package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/tools"
)

// upstream is one server, through any number of restarts.
type upstream struct {
	client  *Client
	server  Server
	stale   atomic.Bool // its tools must be listed again
	listing listing

	mu      sync.Mutex
	latest  *attempt
	running sync.WaitGroup // one for each attempt, until its link is gone
}

// attempt is one start of a server, shared by the calls that wait for it.
type attempt struct {
	ready chan struct{} // closed when link and err are set
	link  *link
	err   error
	stop  context.CancelFunc
}

func (a *attempt) spent() bool {
	select {
	case <-a.ready:
		return a.err != nil || a.link.broken()
	default:
		return false
	}
}

// connected returns a live link, starting the server if need be. The start
// goes on when ctx ends, since other calls may be waiting for it.
func (u *upstream) connected(ctx context.Context) (*link, error) {
	u.mu.Lock()
	if u.client.life.Err() != nil {
		u.mu.Unlock()
		return nil, errClosed
	}
	if u.latest == nil || u.latest.spent() {
		life, stop := context.WithCancel(u.client.life)
		next, restart := &attempt{ready: make(chan struct{}), stop: stop}, u.latest != nil
		u.latest = next
		u.running.Go(func() { u.run(life, next, restart) })
	}
	current := u.latest
	u.mu.Unlock()

	select {
	case <-current.ready:
		return current.link, current.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// run owns a link from its start to its end.
func (u *upstream) run(life context.Context, a *attempt, restart bool) {
	defer a.stop()
	a.link, a.err = dial(life, u.server, &u.client.config, u.changed)
	if a.err == nil && restart {
		u.changed()
	}
	close(a.ready)
	if a.err != nil {
		if restart && life.Err() == nil {
			u.client.warn(fmt.Errorf("server %s did not restart: %w", u.server.Name, a.err))
		}
		return
	}
	select {
	case <-life.Done():
		a.link.close()
	case <-a.link.lost:
		a.link.close()
		if life.Err() == nil && !a.link.expired.Load() {
			u.client.warn(fmt.Errorf("server %s stopped: %w", u.server.Name, a.link.explain(errors.New("the connection was lost"))))
		}
	}
}

func (u *upstream) changed() {
	u.stale.Store(true)
	u.client.notify()
}

// disconnect ends the server's link, and waits for that. It is for when no call can follow.
func (u *upstream) disconnect() {
	u.mu.Lock()
	if u.latest != nil {
		u.latest.stop()
		u.latest = nil
	}
	u.mu.Unlock()
	u.running.Wait()
}

// handler returns the handler of the server's tool of that name.
func (u *upstream) handler(name string) tools.Handler {
	return func(ctx context.Context, args json.RawMessage) (json.RawMessage, error) {
		result, err := u.call(ctx, name, args)
		if errors.Is(err, errSessionOver) { // the call never reached the tool, so this is no repeat
			result, err = u.call(ctx, name, args)
		}
		if err != nil {
			return nil, err
		}
		return unwrap(ctx, name, result)
	}
}

// call sends one call. Its errors reach the model, so they never quote the server's standard error.
func (u *upstream) call(ctx context.Context, name string, args json.RawMessage) (gjson.Result, error) {
	l, err := u.connected(ctx)
	if ctx.Err() != nil {
		return gjson.Result{}, ctx.Err()
	}
	if err != nil {
		return gjson.Result{}, fmt.Errorf("server %s is down, and the call was not sent: %w", u.server.Name, withoutStderr(err))
	}
	params := &sdk.CallToolParams{Name: name}
	if len(args) > 0 {
		params.Arguments = args
	}
	result, err := l.request(ctx, func(ctx context.Context) (any, error) { return l.session.CallTool(ctx, params) })
	switch {
	case err == nil, errors.Is(err, errSessionOver), refusal(err) != nil, ctx.Err() != nil:
	case errors.Is(err, errTooLarge):
		err = cell.TooLarge("an answer of server "+u.server.Name, maxMessageBytes)
	case l.broken():
		err = fmt.Errorf("server %s stopped before it answered (%w); the call may have taken effect, and the next one restarts the server", u.server.Name, err)
	default: // over HTTP a request can be cut off while its session lives on
		err = fmt.Errorf("%w; the call may have taken effect", err)
	}
	return result, err
}
