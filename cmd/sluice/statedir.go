package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	goruntime "runtime"
	"sync"

	"github.com/sluice/sluice/snapshot"
)

// statePath returns the folder of --state-dir, or its default.
func (o *options) statePath() (string, error) {
	if o.stateDir != "" {
		return o.stateDir, nil
	}
	if dir := os.Getenv("SLUICE_STATE_DIR"); dir != "" {
		return dir, nil
	}
	base, err := userStateDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for sessions; give --state-dir: %w", err)
	}
	return filepath.Join(base, "sluice"), nil
}

func userStateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	if goruntime.GOOS == "windows" || goruntime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// stateDir is a directory store that creates its folder only to write to it,
// so that a run with no session leaves nothing behind and needs no home.
type stateDir struct {
	path func() (string, error)
	mu   sync.Mutex
	dir  *snapshot.Dir
}

// open returns ErrNotFound for a folder that is not there, unless it may create it.
func (s *stateDir) open(create bool) (*snapshot.Dir, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir != nil {
		return s.dir, nil
	}
	path, err := s.path()
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); !create && errors.Is(err, fs.ErrNotExist) {
		return nil, snapshot.ErrNotFound
	}
	s.dir, err = snapshot.NewDir(path)
	return s.dir, err
}

func (s *stateDir) Load(ctx context.Context, name string) ([]byte, snapshot.Version, error) {
	dir, err := s.open(false)
	if err != nil {
		return nil, "", err
	}
	return dir.Load(ctx, name)
}

func (s *stateDir) List(ctx context.Context) ([]snapshot.Info, error) {
	dir, err := s.open(false)
	if errors.Is(err, snapshot.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return dir.List(ctx)
}

func (s *stateDir) Save(ctx context.Context, name string, data []byte, old snapshot.Version) (snapshot.Version, error) {
	dir, err := s.open(true)
	if err != nil {
		return "", err
	}
	return dir.Save(ctx, name, data, old)
}

func (s *stateDir) Delete(ctx context.Context, name string, old snapshot.Version) error {
	dir, err := s.open(true)
	if err != nil {
		return err
	}
	return dir.Delete(ctx, name, old)
}

func (s *stateDir) Lock(ctx context.Context, name string) (context.Context, func(), error) {
	dir, err := s.open(true)
	if err != nil {
		return nil, nil, err
	}
	return dir.Lock(ctx, name)
}
