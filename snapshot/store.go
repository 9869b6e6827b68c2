// Package snapshot keeps sessions between turns and across processes.
//
// A snapshot can hold tool results: guard a [Store] as you would guard them.
package snapshot

import (
	"context"
	"errors"
	"time"
)

// Errors of a [Store]. Test for them with [errors.Is].
var (
	ErrNotFound = errors.New("snapshot: no such session")
	ErrConflict = errors.New("snapshot: the session was changed by someone else")
)

// Version identifies one stored state of a session. A store never gives one
// name the same version twice, even after a delete. The empty version stands
// for a session that is not stored.
type Version string

// Store holds opaque bytes under a name and a version. Any non-empty string is
// a name. Its methods are safe for concurrent use. It will never gain a
// method: further abilities come as optional interfaces, such as [Locker].
type Store interface {
	// Load returns what is stored under name, or ErrNotFound. When what is
	// stored is damaged or too large, it returns the version with the error,
	// so that the session can still be deleted.
	Load(ctx context.Context, name string) ([]byte, Version, error)
	// Save durably stores data if the stored version is still old, and
	// returns the new version. Otherwise it returns ErrConflict.
	Save(ctx context.Context, name string, data []byte, old Version) (Version, error)
	// Delete removes name if the stored version is still old. Otherwise it
	// returns ErrConflict.
	Delete(ctx context.Context, name string, old Version) error
	// List describes every stored session, in order of name.
	List(ctx context.Context) ([]Info, error)
}

// Locker is a [Store] that can give one process a session's turn. Without it
// two processes can run cells of one session at once, and the second to save
// gets ErrConflict after its tools have run.
type Locker interface {
	// Lock waits until nobody else holds name, or ctx ends. The returned
	// context derives from ctx and is cancelled if the lock is lost. The lock
	// ends with unlock, or with the process that holds it.
	Lock(ctx context.Context, name string) (held context.Context, unlock func(), err error)
}

// Info describes a stored session.
type Info struct {
	Name    string    `json:"name"`
	Version Version   `json:"version"`
	Size    int64     `json:"size"`
	Updated time.Time `json:"updated"`
}
