package runtime

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/jail"
	"github.com/sluice/sluice/internal/pool"
	"github.com/sluice/sluice/internal/script"
	"github.com/sluice/sluice/internal/state"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/snapshot"
)

// session is what the handles of one name share.
type session struct {
	rt      *Runtime
	name    string
	turn    chan struct{}
	waiting atomic.Int64

	// Under rt.mu. The session is forgotten when both are zero.
	handles int
	holds   int // parked processes, and operations under way

	// The rest belongs to whoever has the turn; while a ticket is out, what it stands for is its lot's.
	realm         script.Realm
	realmTicket   *pool.Ticket
	sandbox       *jail.Session // nil until it is used
	sandboxTicket *pool.Ticket
	loaded        bool
	version       snapshot.Version // what the state was read from or last saved as
	unsaved       bool
}

func (rt *Runtime) openSession(name string) (*session, error) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.closing.Err() != nil {
		return nil, ErrClosed
	}
	s := rt.sessions[name]
	// Without AutoSave, one that has no handle is being torn down.
	if s == nil || s.handles == 0 && !rt.cfg.AutoSave {
		s = &session{rt: rt, name: name, turn: make(chan struct{}, 1)}
		s.realm = script.Realm{Pool: rt.pool, State: new(state.State), MaxMemory: rt.limits(limits.Limits{}, javascript).MaxMemory}
		rt.sessions[name] = s
	}
	s.handles++
	return s, nil
}

// count changes what keeps the session known, and returns how many handles it has.
func (s *session) count(handles, holds int) int {
	s.rt.mu.Lock()
	s.handles, s.holds = s.handles+handles, s.holds+holds
	left, unused := s.handles, s.handles == 0 && s.holds == 0
	if unused && s.rt.sessions[s.name] == s {
		delete(s.rt.sessions, s.name)
	}
	s.rt.mu.Unlock()
	if unused {
		s.closeSandbox()
	}
	return left
}

func (s *session) closeSandbox() {
	if s.sandbox != nil {
		s.sandbox.Close()
	}
}

func (s *session) closeHandle() {
	defer s.count(0, -1)
	if s.count(-1, 1) > 0 || s.rt.cfg.AutoSave {
		return
	}
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.reclaim()
	s.realm.Drop()
}

// access is what an operation needs beside the session's turn.
type access struct {
	worker    bool          // a place among the running cells
	patience  time.Duration // for a cell, which may be turned away: its timeout. Otherwise 0
	lock      bool          // the store's lock and its latest state, even without AutoSave
	overwrite bool          // nothing is read from the store
}

// inTurn runs work with the session to itself. It takes the session's turn,
// then a place in the pool, then the store's lock: always in that order, so
// that whoever holds a lock can finish.
func (s *session) inTurn(ctx context.Context, need access, work func(context.Context) error) error {
	s.count(0, 1)
	defer s.count(0, -1)
	if err := s.takeTurn(ctx, need); err != nil {
		return err
	}
	defer func() { <-s.turn }()
	if need.worker {
		admit := s.rt.pool.Await
		if need.patience != 0 {
			admit = func(ctx context.Context) error { return s.rt.pool.Admit(ctx, need.patience) }
		}
		if err := admit(ctx); err != nil {
			return err
		}
		defer s.rt.pool.Leave()
	}
	s.reclaim()
	defer s.park()
	// Another process may have resumed a paused cell.
	shared := s.rt.cfg.AutoSave || need.lock || s.realm.State.Paused != nil
	if locker, ok := s.rt.store.(snapshot.Locker); ok && shared {
		held, unlock, err := locker.Lock(ctx, s.name)
		if err != nil {
			return s.storeError("lock", err)
		}
		defer unlock()
		ctx = held
	}
	if !need.overwrite && (!s.loaded || s.rt.cfg.AutoSave || shared && !s.unsaved) {
		if err := s.read(ctx); err != nil {
			return err
		}
	}
	return work(ctx)
}

func (s *session) takeTurn(ctx context.Context, need access) error {
	select {
	case s.turn <- struct{}{}:
		return nil
	default:
	}
	defer s.waiting.Add(-1)
	if s.waiting.Add(1) > int64(s.rt.cfg.MaxQueue) && need.patience != 0 {
		return ErrBusy
	}
	select {
	case s.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *session) reclaim() {
	for _, ticket := range []*pool.Ticket{s.realmTicket, s.sandboxTicket} {
		if ticket.Reclaim() {
			s.count(0, -1)
		}
	}
	s.realmTicket, s.sandboxTicket = nil, nil
}

// park lends the session's processes to the runtime, which may take them for a busier session.
func (s *session) park() {
	if s.realm.Awake() {
		s.count(0, 1)
		s.realmTicket = s.rt.pool.Parked.Park(func() {
			if s.realm.Awake() {
				s.compact(s.rt.closing)
			}
			s.realm.Drop()
			s.count(0, -1)
		})
	} else {
		s.realm.Drop()
	}
	if sandbox := s.sandbox; sandbox != nil {
		for s.rt.sandboxes.Len() >= s.rt.cfg.MaxWorkers {
			s.rt.sandboxes.EvictOldest(0)
		}
		s.count(0, 1)
		s.sandboxTicket = s.rt.sandboxes.Park(func() {
			sandbox.Evict()
			s.count(0, -1)
		})
	}
}
