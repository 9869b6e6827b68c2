package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/sluice/sluice/internal/keylock"
)

const (
	heartbeat = 250 * time.Millisecond
	// A holder gives its locks up after lockTimeout without an answer, well
	// before the server frees those of a holder that has gone silent.
	lockTimeout   = 10 * time.Second
	serverTimeout = "30s"
)

var errClosed = errors.New("the store is closed")

// A locker holds every lock of a Store on one connection of its own, so that
// locks, however many, take no connection from Load and Save.
type locker struct {
	config *pgx.ConnConfig
	local  keylock.Set // the server would grant a connection its own lock again
	life   context.Context
	end    context.CancelFunc
	beats  sync.WaitGroup

	// turn is the mutex for the fields below; a channel, so that a wait can end.
	turn    chan struct{}
	conn    *pgx.Conn
	holders map[int64]context.CancelCauseFunc
}

func newLocker(config *pgx.ConnConfig) *locker {
	l := &locker{config: config, turn: make(chan struct{}, 1), holders: map[int64]context.CancelCauseFunc{}}
	l.life, l.end = context.WithCancel(context.Background())
	l.beats.Go(l.watch)
	return l
}

func (l *locker) lock(ctx context.Context, name string) (context.Context, func(), error) {
	hash := key("sluice session " + name)[:8]
	id := int64(binary.BigEndian.Uint64(hash))
	unlockLocal, err := l.local.Lock(ctx, string(hash))
	if err != nil {
		return nil, nil, err
	}
	held, cancel := context.WithCancelCause(ctx)
	err = keylock.Poll(ctx, func() (got bool, err error) {
		err = retry(ctx, func(ctx context.Context) (err error) {
			got, err = l.try(ctx, id, cancel)
			return err
		})
		return got, err
	})
	unlock := sync.OnceFunc(func() {
		cancel(nil)
		if err == nil {
			l.release(id)
		}
		unlockLocal()
	})
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return held, unlock, nil
}

func (l *locker) try(ctx context.Context, id int64, lost context.CancelCauseFunc) (got bool, err error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	if err := l.connect(ctx); err != nil {
		return false, err
	}
	if got, err = l.ask(`SELECT pg_try_advisory_lock($1)`, id); got {
		l.holders[id] = lost
	}
	return got, err
}

func (l *locker) release(id int64) {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	if l.holders[id] != nil {
		delete(l.holders, id)
		_, _ = l.ask(`SELECT pg_advisory_unlock($1)`, id) // a failure ends the connection, and so the lock
	}
}

func (l *locker) connect(ctx context.Context) error {
	if l.life.Err() != nil {
		return errClosed
	}
	if l.conn != nil {
		return nil
	}
	conn, err := pgx.ConnectConfig(ctx, l.config)
	if err != nil {
		return err
	}
	l.conn = conn
	// Servers before version 14 lack the setting, and rely on TCP keep-alives.
	_, err = l.ask(`SELECT count(set_config(name, $1, false)) > 0 FROM pg_settings
		WHERE name IN ('idle_session_timeout', 'tcp_keepalives_idle')`, serverTimeout)
	return err
}

// ask takes no caller's context: cancelling a query closes the connection,
// which would cost every other caller its lock.
func (l *locker) ask(query string, args ...any) (answer bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	if err = l.conn.QueryRow(ctx, query, args...).Scan(&answer); err != nil {
		l.disconnect(err)
		return false, err
	}
	return answer, nil
}

// disconnect tells the holders before it lets the server free their locks.
func (l *locker) disconnect(cause error) {
	for id, lost := range l.holders {
		lost(fmt.Errorf("postgres: the session's lock was lost: %w", cause))
		delete(l.holders, id)
	}
	if l.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		l.conn.Close(ctx)
		l.conn = nil
	}
}

// watch finds a broken connection while locks are held, and closes it at the end.
func (l *locker) watch() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for closing := false; !closing; {
		select {
		case <-ticker.C:
		case <-l.life.Done():
			closing = true
		}
		l.turn <- struct{}{}
		if closing {
			l.disconnect(errClosed)
		} else if len(l.holders) > 0 {
			_, _ = l.ask(`SELECT true`) // ask deals with a failure
		}
		<-l.turn
	}
}

func (l *locker) close() {
	l.end()
	l.beats.Wait()
}
