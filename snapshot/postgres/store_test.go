package postgres_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/snapshot"
	"github.com/sluice/sluice/snapshot/internal/storetest"
	"github.com/sluice/sluice/snapshot/postgres"
)

func TestMain(m *testing.M) {
	storetest.Main(m, func(url string) (storetest.Store, error) { return postgres.Open(context.Background(), url) })
}

func execute(t *testing.T, url, statement string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	storetest.Is(t, err, nil)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), statement)
	storetest.Is(t, err, nil)
}

// newSchema returns the URL of a place with no tables yet.
func newSchema(t *testing.T, server *testenv.Postgres) string {
	schema := "s" + strings.ToLower(rand.Text())
	execute(t, server.URL, "CREATE SCHEMA "+schema)
	return server.URL + "&search_path=" + schema
}

func open(t *testing.T, url string) *postgres.Store {
	t.Helper()
	store, err := postgres.Open(t.Context(), url)
	storetest.Is(t, err, nil)
	t.Cleanup(func() { store.Close() })
	return store
}

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestStore(t *testing.T) {
	server := testenv.StartPostgres(t)
	storetest.Run(t, func(t *testing.T) (a, b storetest.Store) {
		url := newSchema(t, server)
		return open(t, url+"&pool_max_conns=1"), open(t, url)
	})
	storetest.Processes(t, open(t, server.URL), server.URL)

	t.Run("replicas start together", func(t *testing.T) {
		url := newSchema(t, server)
		var replicas sync.WaitGroup
		for range 8 {
			replicas.Go(func() {
				store, err := postgres.Open(t.Context(), url)
				if err != nil {
					t.Error(err)
					return
				}
				store.Close()
			})
		}
		replicas.Wait()
	})
	t.Run("newer tables are refused", func(t *testing.T) {
		url := newSchema(t, server)
		open(t, url)
		execute(t, url, "UPDATE sluice_schema SET version = 99")
		_, err := postgres.Open(t.Context(), url)
		failsWith(t, err, "version 99")
	})
	t.Run("an oversized row is named, and can be deleted", func(t *testing.T) {
		url := newSchema(t, server)
		store := open(t, url)
		storetest.Save(t, store, "s", "x", "")
		execute(t, url, "UPDATE sluice_sessions SET data = repeat('x', 65 << 20)::bytea")
		_, version, err := store.Load(t.Context(), "s")
		failsWith(t, err, "larger than 64 MiB")
		storetest.Is(t, store.Delete(t.Context(), "s", version), nil)
	})
	t.Run("Close ends the locks", func(t *testing.T) {
		store := open(t, server.URL)
		held, _ := storetest.Lock(t, store, "s")
		store.Close()
		failsWith(t, context.Cause(held), "closed")
		storetest.Lock(t, open(t, server.URL), "s")
		_, _, err := store.Lock(t.Context(), "other")
		failsWith(t, err, "closed")
	})
	t.Run("no error holds the password", func(t *testing.T) { noPasswordInErrors(t, server) })
	t.Run("a restart", func(t *testing.T) { survivesRestart(t, server) })
}

func noPasswordInErrors(t *testing.T, server *testenv.Postgres) {
	with := func(password string) string {
		return strings.Replace(server.URL, testenv.PostgresPassword, password, 1)
	}
	for url, want := range map[string]string{
		with("hunter2"):                    "password authentication failed",
		with("x@hunter2"):                  "percent-encode",
		with("12/hunter2"):                 "percent-encode",
		with("hunter2%zz"):                 "percent-encode",
		with("hunter2") + "&port=eighty":   "port",
		with("x") + "&password=hunter2%zz": "percent-encode",
		"port=eighty password='hunter2":    "cannot parse",
		fmt.Sprintf("postgres://u:hunter2@%s/d", testenv.FreeAddress(t)): "refused",
	} {
		_, err := postgres.Open(t.Context(), url)
		failsWith(t, err, want)
		if strings.Contains(fmt.Sprintf("%+v", err), "hunter2") {
			t.Errorf("the password is in: %v", err)
		}
	}
}

func survivesRestart(t *testing.T, server *testenv.Postgres) {
	url := newSchema(t, server)
	store := open(t, url)
	version := storetest.Save(t, store, "s", "before", "")
	held, unlock := storetest.Lock(t, store, "s")

	server.Crash()
	select {
	case <-held.Done():
		failsWith(t, context.Cause(held), "lock was lost")
	case <-time.After(time.Minute):
		t.Fatal("the holder was not told that its lock is lost")
	}
	unlock()
	failsWith(t, store.Ping(t.Context()), "postgres: ")
	var saving sync.WaitGroup
	var saved snapshot.Version
	var err error
	saving.Go(func() { saved, err = store.Save(t.Context(), "t", []byte("during"), "") })
	server.Start()
	saving.Wait()

	storetest.Is(t, err, nil)
	storetest.Is(t, store.Ping(t.Context()), nil)
	storetest.Holds(t, store, "s", "before", version)
	storetest.Holds(t, store, "t", "during", saved)
	storetest.Lock(t, store, "s")
}
