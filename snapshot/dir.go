package snapshot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/keylock"
	"github.com/sluice/sluice/snapshot/internal/check"
)

// A session is the file STEM.session. While it is in use, the work folder
// holds its locks and its next version.
const (
	sessionExt = ".session"
	workFolder = ".work"
	turnExt    = ".turn"  // held between Lock and unlock
	writeExt   = ".write" // held during Save and Delete
	nextExt    = ".next"
)

// Dir is a [Store] and a [Locker] that keeps each session in a file that only
// its owner can read. A save is atomic and synced. Any number of processes on
// one machine may share the folder.
type Dir struct {
	path  string
	local keylock.Set // so that only one goroutine of this process polls a lock file
}

// NewDir returns a store in the folder path, which it creates if need be.
func NewDir(path string) (*Dir, error) {
	if path == "" {
		return nil, errors.New("snapshot: the folder's path is empty")
	}
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(path, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	d := &Dir{path: path}
	d.sweep()
	return d, nil
}

func (d *Dir) file(stem string) string { return filepath.Join(d.path, stem+sessionExt) }

func (d *Dir) work(name string) string { return filepath.Join(d.path, workFolder, name) }

// sweep removes what killed processes left. It is best effort: leftovers do no harm.
func (d *Dir) sweep() {
	entries, _ := os.ReadDir(d.work(""))
	for _, entry := range entries {
		ext := filepath.Ext(entry.Name())
		if ext != turnExt && ext != writeExt {
			continue
		}
		if release, _ := tryLockFile(d.work(entry.Name())); release != nil {
			if ext == writeExt {
				_ = os.Remove(d.work(strings.TrimSuffix(entry.Name(), ext) + nextExt))
			}
			release()
		}
	}
}

// Load implements [Store].
func (d *Dir) Load(ctx context.Context, name string) ([]byte, Version, error) {
	if err := check.Request(ctx, name); err != nil {
		return nil, "", err
	}
	stem := fileStem(name)
	done, err := d.lockForReading(ctx, stem)
	if err != nil {
		return nil, "", err
	}
	defer done()
	file, err := openSession(d.file(stem))
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	data, err := file.data(name)
	return data, file.info.Version, err
}

// Save implements [Store].
func (d *Dir) Save(ctx context.Context, name string, data []byte, old Version) (Version, error) {
	if err := check.Save(ctx, name, data); err != nil {
		return "", err
	}
	version := Version(rand.Text())
	err := d.change(ctx, name, old, func(file, next string) error {
		if err := writeSession(next, name, version, data); err != nil {
			return err
		}
		return os.Rename(next, file)
	})
	if err != nil {
		return "", err
	}
	return version, nil
}

// Delete implements [Store].
func (d *Dir) Delete(ctx context.Context, name string, old Version) error {
	if err := check.Request(ctx, name); err != nil {
		return err
	}
	return d.change(ctx, name, old, func(file, _ string) error {
		if old == "" {
			return nil
		}
		return os.Remove(file)
	})
}

// change applies a change to the session's file durably, if its version is old.
func (d *Dir) change(ctx context.Context, name string, old Version, apply func(file, next string) error) error {
	stem := fileStem(name)
	release, err := d.lock(ctx, stem+writeExt)
	if err != nil {
		return err
	}
	defer release()
	next := d.work(stem + nextExt)
	defer func() { _ = os.Remove(next) }() // there only after a failure or a kill
	switch current, err := describe(d.file(stem)); {
	case err != nil && !errors.Is(err, ErrNotFound):
		return err
	case current.Version != old:
		return ErrConflict
	}
	if err = apply(d.file(stem), next); err == nil {
		err = syncFolder(d.path)
	}
	if err != nil {
		return fmt.Errorf("snapshot: session %.80q: %w", name, err)
	}
	return nil
}

// List implements [Store]. It includes damaged sessions, so that they can be deleted.
func (d *Dir) List(ctx context.Context) ([]Info, error) {
	entries, err := os.ReadDir(d.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	list := []Info{}
	for _, entry := range entries {
		stem, ok := strings.CutSuffix(entry.Name(), sessionExt)
		if !ok || entry.IsDir() {
			continue
		}
		done, err := d.lockForReading(ctx, stem)
		if err != nil {
			return nil, err
		}
		info, err := describe(d.file(stem))
		done()
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		if err == nil && fileStem(info.Name) == stem {
			list = append(list, info)
		}
	}
	slices.SortFunc(list, byName)
	return list, ctx.Err()
}

// Lock implements [Locker].
func (d *Dir) Lock(ctx context.Context, name string) (held context.Context, unlock func(), err error) {
	if err := check.Request(ctx, name); err != nil {
		return nil, nil, err
	}
	release, err := d.lock(ctx, fileStem(name)+turnExt)
	return holding(ctx, release, err)
}

// lockForReading keeps writers away on Windows, which cannot replace an open file.
func (d *Dir) lockForReading(ctx context.Context, stem string) (release func(), err error) {
	if runtime.GOOS == "windows" {
		return d.lock(ctx, stem+writeExt)
	}
	return func() {}, ctx.Err()
}

func (d *Dir) lock(ctx context.Context, name string) (release func(), err error) {
	releaseLocal, err := d.local.Lock(ctx, name)
	if err != nil {
		return nil, err
	}
	var releaseFile func()
	if err = os.MkdirAll(d.work(""), 0o700); err == nil {
		err = keylock.Poll(ctx, func() (done bool, err error) {
			releaseFile, err = tryLockFile(d.work(name))
			return releaseFile != nil, err
		})
	}
	if err != nil {
		releaseLocal()
		return nil, fmt.Errorf("snapshot: taking a session's lock: %w", err)
	}
	return func() {
		releaseFile()
		releaseLocal()
	}, nil
}
