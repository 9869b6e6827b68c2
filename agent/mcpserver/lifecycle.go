package mcpserver

import (
	"context"
	"sync"
	"time"
)

const (
	replyGrace     = 2 * time.Second // for replies to reach their clients at the end
	cleanUpTimeout = 5 * time.Second // for deleting a session that has served its purpose
)

// signal is something that happens once.
type signal struct {
	ctx  context.Context
	fire context.CancelFunc
}

func newSignal() signal {
	ctx, fire := context.WithCancel(context.Background())
	return signal{ctx, fire}
}

func (s signal) fired() bool { return s.ctx.Err() != nil }

// bound returns a context that also ends when the signal fires.
func (s signal) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.ctx, cancel)
	return ctx, func() { stop(); cancel() }
}

// activity counts work in progress. Unlike a WaitGroup, work may begin during a wait.
type activity struct {
	mu    sync.Mutex
	count int
	idle  chan struct{} // closed when count returns to zero
}

func (a *activity) begin() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.count++; a.count == 1 {
		a.idle = make(chan struct{})
	}
}

func (a *activity) end() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.count--; a.count == 0 {
		close(a.idle)
	}
}

// wait returns when no work is in progress, or with ctx's error.
func (a *activity) wait(ctx context.Context) error {
	a.mu.Lock()
	count, idle := a.count, a.idle
	a.mu.Unlock()
	if count == 0 {
		return nil
	}
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
