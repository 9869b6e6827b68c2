package snapshot

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/keylock"
	"github.com/sluice/sluice/snapshot/internal/check"
)

// Memory is a [Store] and a [Locker] that lasts as long as the process.
type Memory struct {
	turns keylock.Set

	mu       sync.RWMutex
	sessions map[string]stored
	saves    uint64
}

type stored struct {
	info Info
	data []byte // never changed in place
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return &Memory{} }

// Load implements [Store].
func (m *Memory) Load(ctx context.Context, name string) ([]byte, Version, error) {
	if err := check.Request(ctx, name); err != nil {
		return nil, "", err
	}
	m.mu.RLock()
	session, ok := m.sessions[name]
	m.mu.RUnlock()
	if !ok {
		return nil, "", ErrNotFound
	}
	return bytes.Clone(session.data), session.info.Version, nil
}

// Save implements [Store].
func (m *Memory) Save(ctx context.Context, name string, data []byte, old Version) (Version, error) {
	if err := check.Save(ctx, name, data); err != nil {
		return "", err
	}
	data = bytes.Clone(data)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sessions[name].info.Version != old {
		return "", ErrConflict
	}
	if m.sessions == nil {
		m.sessions = map[string]stored{}
	}
	m.saves++
	version := Version(strconv.FormatUint(m.saves, 10))
	m.sessions[name] = stored{Info{Name: name, Version: version, Size: int64(len(data)), Updated: time.Now()}, data}
	return version, nil
}

// Delete implements [Store].
func (m *Memory) Delete(ctx context.Context, name string, old Version) error {
	if err := check.Request(ctx, name); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sessions[name].info.Version != old {
		return ErrConflict
	}
	delete(m.sessions, name)
	return nil
}

// List implements [Store].
func (m *Memory) List(ctx context.Context) ([]Info, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	list := make([]Info, 0, len(m.sessions))
	for _, session := range m.sessions {
		list = append(list, session.info)
	}
	slices.SortFunc(list, byName)
	return list, nil
}

// Lock implements [Locker].
func (m *Memory) Lock(ctx context.Context, name string) (held context.Context, unlock func(), err error) {
	if err := check.Request(ctx, name); err != nil {
		return nil, nil, err
	}
	release, err := m.turns.Lock(ctx, name)
	return holding(ctx, release, err)
}

// holding turns a lock that cannot be lost into what a [Locker] returns.
func holding(ctx context.Context, release func(), err error) (context.Context, func(), error) {
	if err != nil {
		return nil, nil, err
	}
	held, cancel := context.WithCancel(ctx)
	return held, func() {
		cancel()
		release()
	}, nil
}

func byName(a, b Info) int { return strings.Compare(a.Name, b.Name) }
