package runtime

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/state"
	"github.com/sluice/sluice/snapshot"
)

// read brings the session up to date with the store.
func (s *session) read(ctx context.Context) error {
	data, version, err := s.rt.store.Load(ctx, s.name)
	stored := new(state.State)
	switch {
	case errors.Is(err, snapshot.ErrNotFound):
		version = ""
	case err != nil:
		return s.storeError("open", err)
	}
	if s.loaded && !s.unsaved && version == s.version && !s.expired(s.realm.State) {
		return nil
	}
	if err == nil {
		if stored, err = state.Decode(data); err != nil {
			return s.storeError("open", err)
		}
	}
	gone := s.expired(stored) || version == "" && s.version != ""
	if gone {
		stored = &state.State{Notes: []string{"the session had expired or been reset, so its variables are gone"}}
	}
	if s.replace(stored, version); gone {
		return s.resetSandbox()
	}
	return nil
}

// resetSandbox removes the session's files, also those that an earlier process left.
func (s *session) resetSandbox() error {
	if s.rt.jail == nil {
		return nil
	}
	if s.sandbox == nil {
		s.sandbox = s.rt.jail.Session(s.name)
	}
	return s.sandbox.Reset()
}

func (s *session) expired(stored *state.State) bool {
	ttl := s.rt.cfg.SessionTTL
	return ttl > 0 && stored.Saved != 0 && time.Since(time.UnixMilli(stored.Saved)) > ttl
}

// replace gives the session another state, and ends the processes that held the old one.
func (s *session) replace(with *state.State, version snapshot.Version) {
	if s.realm.Drop(); s.sandbox != nil {
		s.sandbox.Evict()
	}
	s.realm.State, s.version, s.loaded, s.unsaved = with, version, true, false
}

// compact shortens the journal where it can. The journal is whole without it, so a failure loses nothing.
func (s *session) compact(ctx context.Context) {
	if !s.realm.Stale() {
		return
	}
	if _, err := s.realm.Compact(ctx); err != nil && ctx.Err() == nil && s.rt.cfg.Logger != nil {
		s.rt.cfg.Logger.WarnContext(ctx, "no checkpoint was taken; the journal is kept", "session", s.name, "error", err)
	}
}

// write stores the state, if nobody else has since it was read.
func (s *session) write(ctx context.Context) error {
	data, err := encode(s.realm.State)
	if err != nil {
		return s.storeError("save", err)
	}
	version, err := s.rt.store.Save(ctx, s.name, data, s.version)
	if err != nil {
		return s.storeError("save", err)
	}
	s.version, s.unsaved = version, false
	return nil
}

func encode(s *state.State) ([]byte, error) {
	s.Saved = time.Now().UnixMilli()
	return state.Encode(s)
}

func (s *session) storeError(verb string, err error) error {
	return fmt.Errorf("cannot %s session %q: %w", verb, s.name, err)
}

// storeUnnamed saves a paused cell that has no session, under a name that nobody can guess.
func (rt *Runtime) storeUnnamed(ctx context.Context, paused *state.State) (name string, err error) {
	s := &session{rt: rt, name: "run-" + strings.ToLower(rand.Text())}
	s.realm.State = paused
	return s.name, s.write(ctx)
}
