// Package keylock gives each name a lock whose wait can be cancelled.
package keylock

import (
	"context"
	"sync"
	"time"
)

// Set holds memory only for names in use. Its zero value is ready.
type Set struct {
	mu    sync.Mutex
	locks map[string]*lock
}

type lock struct {
	turn  chan struct{}
	users int // the holder and those who wait; guarded by Set.mu
}

// Lock waits for name, in order of arrival. unlock may be called more than once.
func (s *Set) Lock(ctx context.Context, name string) (unlock func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	l := s.use(name, 1)
	select {
	case l.turn <- struct{}{}:
		return sync.OnceFunc(func() {
			<-l.turn
			s.use(name, -1)
		}), nil
	case <-ctx.Done():
		s.use(name, -1)
		return nil, ctx.Err()
	}
}

func (s *Set) use(name string, change int) *lock {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.locks == nil {
		s.locks = map[string]*lock{}
	}
	l := s.locks[name]
	if l == nil {
		l = &lock{turn: make(chan struct{}, 1)}
		s.locks[name] = l
	}
	if l.users += change; l.users == 0 {
		delete(s.locks, name)
	}
	return l
}

// Poll calls try, with growing pauses, until it is done or fails or ctx ends.
// It serves for locks of other processes, whose blocking waits cannot be cancelled.
func Poll(ctx context.Context, try func() (done bool, err error)) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if done, err := try(); done || err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
