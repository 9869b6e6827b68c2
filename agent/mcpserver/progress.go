package mcpserver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/runtime"
)

// minProgressGap keeps a script with a thousand calls from sending a thousand notifications.
const minProgressGap = 100 * time.Millisecond

// progress reports on one request from a goroutine of its own, so that a slow
// client never delays a cell. A nil progress, for a client that wants none, does nothing.
type progress struct {
	changed chan struct{}
	stopped chan struct{}
	done    chan struct{}

	mu       sync.Mutex
	finished int
	latest   string
}

func startProgress(ctx context.Context, req *mcp.CallToolRequest, heartbeat time.Duration) *progress {
	token := req.Params.GetProgressToken()
	if token == nil {
		return nil
	}
	p := &progress{changed: make(chan struct{}, 1), stopped: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(p.done)
		// The protocol wants a number that always grows, and the total is unknown.
		for step := 1.0; ; step++ {
			params := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: step, Message: p.message()}
			if req.Session.NotifyProgress(ctx, params) != nil || !p.wait(minProgressGap, nil) || !p.wait(heartbeat, p.changed) {
				return
			}
		}
	}()
	return p
}

// wait returns after d or on wake, and false once the request is answered.
func (p *progress) wait(d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-p.stopped:
		return false
	case <-wake:
	case <-time.After(d):
	}
	return true
}

func (p *progress) message() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest == "" {
		return "running"
	}
	return fmt.Sprintf("%s (%d done)", p.latest, p.finished)
}

func (p *progress) event(e runtime.Event) {
	if p == nil || e.Kind != runtime.EventCallStart && e.Kind != runtime.EventCallEnd {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.Kind == runtime.EventCallEnd {
		p.finished++
	} else {
		p.latest = e.Call.Tool
	}
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// stop returns once no further notification can follow the reply.
func (p *progress) stop() {
	if p != nil {
		close(p.stopped)
		<-p.done
	}
}
