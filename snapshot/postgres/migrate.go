package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// migrations only ever grows: sluice_schema holds how many have been applied.
var migrations = []string{`
	CREATE TABLE sluice_schema (version integer NOT NULL);
	INSERT INTO sluice_schema VALUES (0);
	CREATE TABLE sluice_sessions (
		key     bytea PRIMARY KEY, -- SHA-256 of name
		name    bytea NOT NULL,
		version text NOT NULL,
		data    bytea NOT NULL,
		updated timestamptz NOT NULL DEFAULT now()
	)`,
}

// migrate runs no DDL when the tables are current, so a role that may not
// create tables can use them.
func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	// Read committed, so that whoever waited for the lock sees its holder's work.
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		// Locks with two keys never collide with the sessions', which have one.
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(x'736c7569'::int, 0)`); err != nil {
			return err
		}
		applied, err := schemaVersion(ctx, tx)
		if err != nil || applied == len(migrations) {
			return err
		}
		if applied < 0 || applied > len(migrations) {
			return fmt.Errorf("the tables are at schema version %d and this release knows only up to %d: upgrade Sluice", applied, len(migrations))
		}
		for _, migration := range migrations[applied:] {
			if _, err := tx.Exec(ctx, migration); err != nil {
				return fmt.Errorf("migrating the tables: %w", err)
			}
		}
		_, err = tx.Exec(ctx, `UPDATE sluice_schema SET version = $1`, len(migrations))
		return err
	})
}

func schemaVersion(ctx context.Context, tx pgx.Tx) (version int, err error) {
	// A query of the catalog, unlike to_regclass, cannot answer from a stale cache.
	var exists bool
	err = tx.QueryRow(ctx, `SELECT EXISTS (
		SELECT FROM pg_tables WHERE tablename = 'sluice_schema' AND schemaname = ANY (current_schemas(false)))`).Scan(&exists)
	if err == nil && exists {
		err = tx.QueryRow(ctx, `SELECT version FROM sluice_schema`).Scan(&version)
	}
	return version, err
}
