package postgres

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 10 * time.Second
	retryFor       = 10 * time.Second
	attemptTimeout = time.Minute // so that a silent network cannot hang a caller with no deadline
)

func parseConfig(url string) (*pgxpool.Config, error) {
	// With such a character unescaped, part of the password would be taken for
	// the host or the database, which errors do quote.
	if _, rest, isURL := strings.Cut(url, "://"); isURL && strings.ContainsAny(rest[:max(strings.LastIndex(rest, "@"), 0)], "@/?#") {
		return nil, errors.New("postgres: the URL is ambiguous: percent-encode each @ / ? # in the user, password and parameters")
	}
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, explainBadURL(url)
	}
	conn := cfg.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "sluice")
	cfg.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		// A save is durable when it returns, whatever the server's default.
		_, err := conn.Exec(ctx, `SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
		return err
	}
	return cfg, nil
}

// explainBadURL parses url again without its secrets, since pgx's errors quote their input.
func explainBadURL(url string) error {
	if strings.HasPrefix(url, "postgres://") || strings.HasPrefix(url, "postgresql://") {
		public := regexp.MustCompile(`//.*@`).ReplaceAllLiteralString(url, "//")
		public = regexp.MustCompile(`(?is)[?&][a-z]*password=.*`).ReplaceAllLiteralString(public, "")
		if _, err := pgxpool.ParseConfig(public); err != nil {
			return wrap(err)
		}
	}
	return errors.New("postgres: cannot parse the URL; the form is postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded")
}

// retry repeats attempt while the database is out of reach.
func retry(ctx context.Context, attempt func(context.Context) error) error {
	deadline := time.Now().Add(retryFor)
	for pause := time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		bounded, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := attempt(bounded)
		cancel()
		if err == nil || !isOutage(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		}
	}
}

func isOutage(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// A broken connection; a shutdown or start-up; too many connections; a serialization failure.
		return strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "57P") || refusal.Code == "53300" || refusal.Code == "40001"
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || pgconn.SafeToRetry(err)
}
