package snapshot_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/snapshot"
	"github.com/sluice/sluice/snapshot/internal/storetest"
)

func TestMain(m *testing.M) {
	storetest.Main(m, func(path string) (storetest.Store, error) { return snapshot.NewDir(path) })
}

func TestMemory(t *testing.T) {
	storetest.Run(t, func(*testing.T) (a, b storetest.Store) {
		store := snapshot.NewMemory()
		return store, store
	})
}

func openDir(t *testing.T, path string) *snapshot.Dir {
	dir, err := snapshot.NewDir(path)
	storetest.Is(t, err, nil)
	return dir
}

func TestDir(t *testing.T) {
	storetest.Run(t, func(t *testing.T) (a, b storetest.Store) {
		path := t.TempDir()
		return openDir(t, path), openDir(t, path)
	})
}

func TestDirAcrossProcesses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	storetest.Processes(t, openDir(t, path), path)

	for _, leftover := range []string{"gone.turn", "gone.write", "gone.next"} {
		storetest.Is(t, os.WriteFile(filepath.Join(path, ".work", leftover), nil, 0o600), nil)
	}
	storetest.Lock(t, openDir(t, path), "held")
	openDir(t, path)
	var files []string
	storetest.Is(t, filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", info.Name(), info.Mode())
		}
		files = append(files, info.Name())
		return nil
	}), nil)
	if want := []string{"state", ".work", "held.turn", "counter.session"}; !slices.Equal(files, want) {
		t.Errorf("the folder holds %v, want %v", files, want)
	}
}

func TestDirLeavesADamagedFileUntouched(t *testing.T) {
	for _, c := range []struct {
		size int64
		want string
	}{{0, "damaged"}, {20, "damaged"}, {80, "truncated"}, {65 << 20, "larger than 64 MiB"}} {
		path := t.TempDir()
		dir, file := openDir(t, path), filepath.Join(path, "s.session")
		storetest.Save(t, dir, "s", strings.Repeat("x", 100), "")
		storetest.Is(t, os.Truncate(file, c.size), nil)
		before, _ := os.ReadFile(file)

		_, version, err := dir.Load(t.Context(), "s")
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), file) {
			t.Errorf("at %d bytes: %v", c.size, err)
		}
		_, err = dir.Save(t.Context(), "s", nil, "")
		storetest.Is(t, err, snapshot.ErrConflict)
		if after, err := os.ReadFile(file); err != nil || !bytes.Equal(before, after) {
			t.Errorf("at %d bytes the file was changed: %v", c.size, err)
		}
		if list, err := dir.List(t.Context()); err != nil || len(list) != 1 || list[0].Name != "s" || list[0].Version != version {
			t.Errorf("at %d bytes it is listed as %v, %v", c.size, list, err)
		}
		storetest.Is(t, dir.Delete(t.Context(), "s", version), nil)
	}
}

func TestNewDirNamesABadPath(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	storetest.Is(t, os.WriteFile(file, nil, 0o600), nil)
	if _, err := snapshot.NewDir(file); err == nil || !strings.Contains(err.Error(), file) {
		t.Error(err)
	}
}
