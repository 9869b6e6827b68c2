package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/snapshot/postgres"
)

// storeFlags puts sessions in a database in place of the state folder.
type storeFlags struct {
	url      string
	stateDir *string
}

func (s *storeFlags) addFlags(flags *pflag.FlagSet) {
	flags.Var(textOf(&s.url), "store", "keep sessions in PostgreSQL at `URL` (default $SLUICE_STORE, which ps does not show)")
}

func (s *storeFlags) apply(ctx context.Context, h *host, config *runtime.Config) error {
	url := s.url
	switch {
	case url != "" && *s.stateDir != "":
		return errors.New("give --store or --state-dir, not both")
	case url == "" && *s.stateDir == "":
		url = os.Getenv("SLUICE_STORE")
	}
	if url == "" {
		return nil
	}
	if !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		return errors.New("--store and SLUICE_STORE take a postgres:// URL; for a folder, use --state-dir")
	}
	store, err := postgres.Open(ctx, url)
	if err != nil {
		return err
	}
	h.onClose(store.Close)
	config.Store = store
	return nil
}
