package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/state"
	"github.com/sluice/sluice/snapshot"
)

// Session is a handle on a series of cells that share their top-level names.
// It is safe for concurrent use; the cells run one at a time.
type Session struct {
	shared *session
	closed atomic.Bool
}

// Session opens the session of that name, from the store if it is there, and
// otherwise empty. Handles of one name share their state. Close each when done.
func (rt *Runtime) Session(ctx context.Context, name string) (*Session, error) {
	if name == "" {
		return nil, errors.New("a session needs a name")
	}
	shared, err := rt.openSession(name)
	if err != nil {
		return nil, err
	}
	s := &Session{shared: shared}
	// With AutoSave every operation reads the store anyway.
	if !rt.cfg.AutoSave {
		if err := s.with(ctx, access{}, func(context.Context) error { return nil }); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// Name returns the session's name.
func (s *Session) Name() string { return s.shared.name }

// Close gives up this handle. When it is the last, what was not saved is gone;
// with AutoSave the session's processes stay warm until IdleTimeout.
func (s *Session) Close() error {
	if !s.closed.Swap(true) {
		s.shared.closeHandle()
	}
	return nil
}

// with runs work in the session's turn.
func (s *Session) with(ctx context.Context, need access, work func(context.Context) error) error {
	ctx, leave, err := s.shared.rt.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	if s.closed.Load() {
		return ErrClosed
	}
	return s.shared.inTurn(ctx, need, work)
}

// Eval is short for Run with only the code set.
func (s *Session) Eval(ctx context.Context, code string) (*Result, error) {
	return s.Run(ctx, Request{Code: code})
}

// Run is [Runtime.Run] with the names that earlier cells declared. A JavaScript
// cell that throws keeps what it had assigned; one that a limit or ctx stops is
// rolled back. While a cell is paused, Run returns [ErrPaused].
func (s *Session) Run(ctx context.Context, request Request) (*Result, error) {
	rt, shared := s.shared.rt, s.shared
	return rt.traced(ctx, request, shared.name, func(ctx context.Context) (result *Result, err error) {
		c, err := rt.newCell(ctx, request)
		if err != nil {
			return nil, err
		}
		err = s.with(ctx, access{worker: true, patience: c.limits.Timeout}, func(ctx context.Context) (err error) {
			result, err = shared.run(ctx, c)
			return err
		})
		return result, err
	})
}

func (s *session) run(ctx context.Context, c *cellRun) (*Result, error) {
	if s.realm.State.Paused != nil {
		return nil, ErrPaused
	}
	s.prepare(c)
	var err error
	switch {
	case c.oversized():
	case c.lang == javascript:
		err = c.runScript(ctx, &s.realm)
	default:
		if s.sandbox == nil {
			s.sandbox = s.rt.jail.Session(s.name)
		}
		err = c.runSandboxed(ctx, s.sandbox.Run)
	}
	if err != nil {
		s.noteInterruption(ctx, c)
		return nil, err
	}
	return s.conclude(ctx, c, s.rt.cfg.AutoSave)
}

func (s *session) prepare(c *cellRun) {
	current := s.realm.State
	c.session, c.gateCfg.Shapes = s.name, current.Shapes
	if current.PythonLive && !s.pythonLive() {
		current.PythonLive = false
		current.Notes = append(current.Notes, "Python was restarted, so its variables are gone")
	}
}

func (s *session) pythonLive() bool { return s.sandbox != nil && s.sandbox.Live() }

// conclude records a cell that has ended or paused, and returns its result once any save has succeeded.
func (s *session) conclude(ctx context.Context, c *cellRun, save bool) (*Result, error) {
	current := s.realm.State
	s.unsaved, current.PythonLive, current.Paused = true, s.pythonLive(), nil
	if c.gate != nil {
		current.Shapes = c.gate.Shapes()
	}
	if c.end.Paused != nil {
		current.Paused, save = c.paused(), true
	}
	// The tools have run, so a caller that gives up now must not undo the record of it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storePatience)
	defer cancel()
	if save {
		s.compact(ctx)
	}
	notes := current.Notes
	if current.Notes = nil; save {
		if err := s.write(ctx); err != nil {
			current.Notes, current.Paused = notes, nil
			return nil, fmt.Errorf("the cell ran%s, but its state was not saved: %w", callsMade(c, " and called "), err)
		}
	}
	return c.result(notes), nil
}

// noteInterruption has the next result say what a cell that returned none had done.
func (s *session) noteInterruption(ctx context.Context, c *cellRun) {
	made := callsMade(c, " after it had called ")
	if made == "" {
		return
	}
	current := s.realm.State
	note := "an earlier cell was interrupted" + made
	if slices.Contains(current.Notes, note) {
		return
	}
	s.unsaved, current.Notes = true, append(current.Notes, note)
	if s.rt.cfg.AutoSave {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storePatience)
		defer cancel()
		_ = s.write(ctx) // the caller gets the first error, and the stored state is whole without the note
	}
}

// callsMade names, after prefix, the tools that a cell sent calls to.
func callsMade(c *cellRun, prefix string) string {
	const shown = 8
	var names []string
	if c.gate != nil {
		for _, call := range c.gate.Calls() {
			if call.Status != bridge.Refused && call.Status != bridge.Pending && !slices.Contains(names, call.Tool) {
				names = append(names, call.Tool)
			}
		}
	}
	if len(names) == 0 {
		return ""
	} else if len(names) > shown {
		names = append(names[:shown], "and more")
	}
	return prefix + strings.Join(names, ", ")
}

// Vars lists the session's top-level JavaScript names.
func (s *Session) Vars(ctx context.Context) (vars []Var, err error) {
	err = s.with(ctx, access{worker: true}, func(ctx context.Context) error {
		listing, err := s.shared.realm.Compact(ctx)
		for _, v := range listing {
			vars = append(vars, Var(v))
		}
		return err
	})
	return vars, err
}

// Reset empties the session, drops a paused cell, and deletes the session from the store.
func (s *Session) Reset(ctx context.Context) error {
	shared := s.shared
	return s.with(ctx, access{lock: true, overwrite: true}, func(ctx context.Context) error {
		// A store gives the version even of a snapshot that it cannot read.
		_, version, err := shared.rt.store.Load(ctx, shared.name)
		if version != "" {
			err = shared.rt.store.Delete(ctx, shared.name, version)
		}
		if err != nil && !errors.Is(err, snapshot.ErrNotFound) {
			return fmt.Errorf("cannot reset session %q: %w", shared.name, err)
		}
		shared.replace(new(state.State), "")
		return shared.resetSandbox()
	})
}

// Save stores the session; call it at the end of a turn. If another process has
// saved it since this one read it, the error is [snapshot.ErrConflict] and the
// store keeps the other's state.
func (s *Session) Save(ctx context.Context) error {
	return s.with(ctx, access{worker: true}, func(ctx context.Context) error {
		if !s.shared.unsaved && s.shared.version != "" {
			return nil
		}
		s.shared.compact(ctx)
		return s.shared.write(ctx)
	})
}

// Snapshot returns what Save would store, for an application with storage of
// its own. It can hold tool results: guard it as you would guard them.
func (s *Session) Snapshot(ctx context.Context) (data []byte, err error) {
	err = s.with(ctx, access{worker: true}, func(ctx context.Context) (err error) {
		s.shared.compact(ctx)
		data, err = encode(s.shared.realm.State)
		return err
	})
	return data, err
}

// Restore replaces the session's state with a snapshot's. It calls no tool. A
// paused cell in it can be resumed once for each restore, so restore it once.
func (s *Session) Restore(ctx context.Context, data []byte) error {
	restored, err := state.Decode(data)
	if err != nil {
		return err
	}
	shared := s.shared
	return s.with(ctx, access{}, func(ctx context.Context) error {
		shared.replace(restored, shared.version)
		if shared.unsaved = true; shared.rt.cfg.AutoSave {
			return shared.write(ctx)
		}
		return nil
	})
}
