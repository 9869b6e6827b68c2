package cost

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/sluice/sluice/bridge"
)

// call is a tool call that was sent.
type call struct {
	tool   string
	args   json.RawMessage
	result json.RawMessage // a failure's message as a JSON string; nil if the call never ended
	// follows holds the calls that ended between the start of the previous call and of this one.
	follows []*call
}

// recorder keeps calls whole, which a result's own log does not.
type recorder struct {
	mu      sync.Mutex
	calls   []*call
	running map[string]*call
	ended   []*call
}

// around returns hooks that run the application's, and record what those let through.
func (r *recorder) around(own bridge.Hooks) bridge.Hooks {
	return bridge.Hooks{
		Before: func(ctx context.Context, c bridge.Call) error {
			if own.Before != nil {
				if err := own.Before(ctx, c); err != nil {
					return err
				}
			}
			r.begin(c)
			return nil
		},
		After: func(ctx context.Context, c bridge.Call, result json.RawMessage) (replaced json.RawMessage, err error) {
			if own.After != nil {
				replaced, err = own.After(ctx, c, result)
			}
			switch {
			case err != nil:
				result = json.RawMessage(quoted(err.Error()))
			case result == nil:
				result = json.RawMessage(quoted(c.Error))
			case replaced != nil:
				result = replaced
			}
			r.end(c.ID, result)
			return replaced, err
		},
	}
}

func (r *recorder) begin(c bridge.Call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	sent := &call{tool: c.Tool, args: c.Args, follows: r.ended}
	r.calls, r.running[c.ID], r.ended = append(r.calls, sent), sent, nil
}

func (r *recorder) end(id string, result json.RawMessage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.running[id]; c != nil {
		c.result, r.ended = result, append(r.ended, c)
	}
}

// finish returns the calls in the order of their start. One that ends later changes nothing.
func (r *recorder) finish() []*call {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.running)
	return r.calls
}
