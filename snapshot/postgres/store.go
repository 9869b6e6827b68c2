// Package postgres keeps sessions in PostgreSQL, so that any replica of a
// service can run any session's next cell.
//
// Locks are session-level advisory locks: connect directly, or through a
// pooler in session mode, never one in transaction mode.
package postgres

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/snapshot"
	"github.com/sluice/sluice/snapshot/internal/check"
)

// Store is a [snapshot.Store] and a [snapshot.Locker]. When the database is
// out of reach, as in a restart, each method keeps trying for ten seconds.
type Store struct {
	pool  *pgxpool.Pool
	locks *locker
}

// Open connects to url, in any form that libpq accepts, and creates or
// migrates its tables; replicas may do so at the same time. The parameter
// pool_max_conns bounds the connections for data, and one more holds all the
// locks. No error quotes the password.
func Open(ctx context.Context, url string) (*Store, error) {
	cfg, err := parseConfig(url)
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), cfg)
	if err != nil {
		return nil, wrap(err)
	}
	if err := migrate(ctx, pool); err != nil {
		pool.Close()
		return nil, wrap(err)
	}
	return &Store{pool: pool, locks: newLocker(cfg.ConnConfig)}, nil
}

// Close ends every lock and connection.
func (s *Store) Close() error {
	s.locks.close()
	s.pool.Close()
	return nil
}

// Ping reports whether the database answers now.
func (s *Store) Ping(ctx context.Context) error {
	err := s.pool.Ping(ctx)
	if err != nil && ctx.Err() == nil {
		s.pool.Reset() // the connection may only have been stale
		err = s.pool.Ping(ctx)
	}
	return wrap(err)
}

// key stands for a name in the index, which cannot hold long ones.
func key(name string) []byte {
	sum := sha256.Sum256([]byte(name))
	return sum[:]
}

// Load implements [snapshot.Store].
func (s *Store) Load(ctx context.Context, name string) (data []byte, version snapshot.Version, err error) {
	if err := check.Request(ctx, name); err != nil {
		return nil, "", err
	}
	var size int64
	err = retry(ctx, func(ctx context.Context) error {
		return s.pool.QueryRow(ctx, `
			SELECT version, length(data), CASE WHEN length(data) <= $2 THEN data END
			FROM sluice_sessions WHERE key = $1`, key(name), cell.MaxSnapshotBytes).Scan(&version, &size, &data)
	})
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, "", snapshot.ErrNotFound
	case err != nil:
		return nil, "", wrap(err)
	}
	return data, version, check.Size(name, size)
}

// Save implements [snapshot.Store].
func (s *Store) Save(ctx context.Context, name string, data []byte, old snapshot.Version) (snapshot.Version, error) {
	if err := check.Save(ctx, name, data); err != nil {
		return "", err
	}
	// Both statements also match their own new version, so that one whose
	// answer was lost can be sent again.
	version := snapshot.Version(rand.Text())
	var err error
	if old == "" {
		err = s.changeRow(ctx, `
			INSERT INTO sluice_sessions AS s (key, version, data, name) VALUES ($1, $2, coalesce($3, ''::bytea), $4)
			ON CONFLICT (key) DO UPDATE SET updated = now() WHERE s.version = $2`,
			key(name), version, data, []byte(name))
	} else {
		err = s.changeRow(ctx, `
			UPDATE sluice_sessions SET version = $2, data = coalesce($3, ''::bytea), updated = now()
			WHERE key = $1 AND version IN ($2, $4)`,
			key(name), version, data, asText(old))
	}
	if err != nil {
		return "", err
	}
	return version, nil
}

func (s *Store) changeRow(ctx context.Context, statement string, args ...any) error {
	changed := false
	err := retry(ctx, func(ctx context.Context) error {
		tag, err := s.pool.Exec(ctx, statement, args...)
		changed = tag.RowsAffected() == 1
		return err
	})
	if err == nil && !changed {
		return snapshot.ErrConflict
	}
	return wrap(err)
}

// asText makes a version that PostgreSQL could not even hold match no row.
func asText(v snapshot.Version) string {
	if !utf8.ValidString(string(v)) || strings.ContainsRune(string(v), 0) {
		return ""
	}
	return string(v)
}

// Delete implements [snapshot.Store].
func (s *Store) Delete(ctx context.Context, name string, old snapshot.Version) error {
	if err := check.Request(ctx, name); err != nil {
		return err
	}
	var deleted, existed bool
	attempts := 0
	err := retry(ctx, func(ctx context.Context) error {
		attempts++
		return s.pool.QueryRow(ctx, `
			WITH gone AS (DELETE FROM sluice_sessions WHERE key = $1 AND version = $2 RETURNING 1)
			SELECT EXISTS (SELECT FROM gone), EXISTS (SELECT FROM sluice_sessions WHERE key = $1)`,
			key(name), asText(old)).Scan(&deleted, &existed)
	})
	// After a lost answer, a missing row is our own doing.
	if err == nil && !deleted && (existed || old != "" && attempts == 1) {
		return snapshot.ErrConflict
	}
	return wrap(err)
}

// List implements [snapshot.Store].
func (s *Store) List(ctx context.Context) (list []snapshot.Info, err error) {
	err = retry(ctx, func(ctx context.Context) error {
		rows, err := s.pool.Query(ctx, `SELECT name, version, length(data), updated FROM sluice_sessions`)
		if err != nil {
			return err
		}
		list, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (info snapshot.Info, err error) {
			var name []byte
			err = row.Scan(&name, &info.Version, &info.Size, &info.Updated)
			info.Name = string(name)
			return info, err
		})
		return err
	})
	slices.SortFunc(list, func(a, b snapshot.Info) int { return strings.Compare(a.Name, b.Name) })
	return list, wrap(err)
}

// Lock implements [snapshot.Locker]. The lock is lost with its connection,
// which is checked four times a second.
func (s *Store) Lock(ctx context.Context, name string) (held context.Context, unlock func(), err error) {
	if err := check.Request(ctx, name); err != nil {
		return nil, nil, err
	}
	held, unlock, err = s.locks.lock(ctx, name)
	return held, unlock, wrap(err)
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("postgres: %w", err)
}
