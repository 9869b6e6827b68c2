// Package pool bounds the cells that run, the cells that wait, and the workers that exist.
package pool

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/worker"
)

// Errors of a pool.
var (
	ErrBusy   = errors.New("busy: every worker is in use and too many cells are waiting; try again shortly")
	ErrClosed = errors.New("the runtime or the session is closed")
)

// Pool is safe for concurrent use.
type Pool struct {
	// Parked holds the workers of idle sessions. Evicting one must Put it back.
	Parked Lot

	options  worker.Options
	running  chan struct{}
	maxQueue int64
	queued   atomic.Int64

	mu     sync.Mutex
	closed bool
	count  int // workers that exist or are starting
	all    map[*worker.Worker]bool
	spare  []spare // most recently used last
}

type spare struct {
	*worker.Worker
	since time.Time
}

// New returns an empty pool of workers that start with these options.
func New(options worker.Options, maxWorkers, maxQueue int) *Pool {
	return &Pool{options: options, running: make(chan struct{}, maxWorkers), maxQueue: int64(maxQueue), all: map[*worker.Worker]bool{}}
}

// Admit waits in the queue, for at most patience if that is positive, for a turn to run. Leave ends the turn.
func (p *Pool) Admit(ctx context.Context, patience time.Duration) error {
	select {
	case p.running <- struct{}{}:
		return nil
	default:
	}
	defer p.queued.Add(-1)
	if p.queued.Add(1) > p.maxQueue {
		return ErrBusy
	}
	if patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, patience, ErrBusy)
		defer cancel()
	}
	return p.Await(ctx)
}

// Await is Admit for work that must not be turned away, such as a save.
func (p *Pool) Await(ctx context.Context) error {
	select {
	case p.running <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Leave ends a turn.
func (p *Pool) Leave() { <-p.running }

// Get returns a worker with an empty interpreter to a caller that was admitted.
func (p *Pool) Get(maxMemory int64) (*worker.Worker, error) {
	for {
		w, surplus, mayStart, err := p.take(maxMemory)
		switch {
		case w != nil || err != nil:
			return w, err
		case surplus != nil:
			p.discard(surplus)
		case mayStart:
			return p.start(maxMemory)
		case !p.Parked.EvictOldest(0):
			time.Sleep(time.Millisecond) // one is between two owners
		}
	}
}

func (p *Pool) take(maxMemory int64) (fitting, surplus *worker.Worker, mayStart bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, nil, false, ErrClosed
	}
	for i, s := range slices.Backward(p.spare) {
		if s.MaxMemory == maxMemory || !s.Alive() {
			if p.spare = slices.Delete(p.spare, i, i+1); s.Alive() {
				return s.Worker, nil, false, nil
			}
			return nil, s.Worker, false, nil
		}
	}
	if p.count < cap(p.running) {
		p.count++
		return nil, nil, true, nil
	}
	if len(p.spare) > 0 {
		surplus, p.spare = p.spare[0].Worker, p.spare[1:]
	}
	return nil, surplus, false, nil
}

func (p *Pool) start(maxMemory int64) (*worker.Worker, error) {
	options := p.options
	options.MaxMemory = maxMemory
	w, err := worker.Start(options)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil && p.closed {
		w.Close()
		err = ErrClosed
	}
	if err != nil {
		p.count--
		return nil, err
	}
	p.all[w] = true
	return w, nil
}

// Put takes back a worker whose interpreter is empty, or that is dead.
func (p *Pool) Put(w *worker.Worker) {
	if w.Swollen || !w.Alive() {
		p.discard(w)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spare = append(p.spare, spare{w, time.Now()})
}

func (p *Pool) discard(w *worker.Worker) {
	w.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.all, w)
	p.count--
}

// Trim evicts the sessions that have been idle for age, and ends all but one of the workers that have.
func (p *Pool) Trim(age time.Duration) {
	for p.Parked.EvictOldest(age) {
	}
	p.mu.Lock()
	old := 0
	for old < len(p.spare)-1 && time.Since(p.spare[old].since) >= age {
		old++
	}
	surplus := slices.Clone(p.spare[:old])
	p.spare = slices.Delete(p.spare, 0, old)
	p.mu.Unlock()
	for _, s := range surplus {
		p.discard(s.Worker)
	}
}

// Load returns how many cells run, how many workers are idle, and how many cells wait.
func (p *Pool) Load() (busy, idle, queued int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.running), len(p.spare) + p.Parked.Len(), int(p.queued.Load())
}

// Close ends every worker, whoever holds it.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for w := range p.all {
		w.Kill()
	}
	for w := range p.all {
		w.Close()
	}
}
