package runtime

import (
	"context"
	"errors"
	"time"

	"github.com/sluice/sluice/snapshot"
)

const (
	maxTidyInterval = 30 * time.Second
	// storePatience bounds work on the store that no caller's context does.
	storePatience = 30 * time.Second
)

// tidy evicts idle sessions and deletes expired ones until the runtime closes.
func (rt *Runtime) tidy() {
	every := func(age time.Duration) *time.Ticker {
		return time.NewTicker(max(min(age/2, maxTidyInterval), time.Millisecond))
	}
	idle := every(rt.cfg.IdleTimeout)
	defer idle.Stop()
	var expiry <-chan time.Time
	if rt.cfg.SessionTTL > 0 {
		ticker := every(rt.cfg.SessionTTL)
		defer ticker.Stop()
		expiry = ticker.C
		rt.expire() // a command may not live to see a tick
	}
	for {
		select {
		case <-rt.closing.Done():
			return
		case <-expiry:
			rt.expire()
		case <-idle.C:
			rt.pool.Trim(rt.cfg.IdleTimeout)
			for rt.sandboxes.EvictOldest(rt.cfg.IdleTimeout) {
			}
		}
	}
}

func (rt *Runtime) expire() {
	ctx, cancel := context.WithTimeout(context.Background(), storePatience)
	defer cancel()
	stored, err := rt.store.List(ctx)
	for _, info := range stored {
		if time.Since(info.Updated) > rt.cfg.SessionTTL && !rt.inUse(info.Name) {
			err = errors.Join(err, rt.deleteExpired(ctx, info))
		}
	}
	if err != nil && rt.cfg.Logger != nil {
		rt.cfg.Logger.WarnContext(ctx, "cannot delete expired sessions", "error", err)
	}
}

func (rt *Runtime) inUse(name string) bool {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return rt.sessions[name] != nil && rt.sessions[name].handles > 0
}

// deleteExpired leaves alone a session that another process is running, or has just saved.
func (rt *Runtime) deleteExpired(ctx context.Context, info snapshot.Info) error {
	if locker, ok := rt.store.(snapshot.Locker); ok {
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_, unlock, err := locker.Lock(brief, info.Name)
		if err != nil {
			return nil // it is in use
		}
		defer unlock()
	}
	err := rt.store.Delete(ctx, info.Name, info.Version)
	if errors.Is(err, snapshot.ErrConflict) {
		return nil
	} else if err != nil || rt.jail == nil {
		return err
	}
	files := rt.jail.Session(info.Name)
	defer files.Close()
	return files.Reset()
}
