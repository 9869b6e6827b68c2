package testenv

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Node returns the path of Node.js, version 20 or later.
func Node(tb testing.TB) string {
	tb.Helper()
	return NodeAtLeast(tb, 20)
}

// NodeAtLeast returns the path of a Node.js of at least that major version:
// $SLUICE_TEST_NODE, the one that `make deps` installs, or the one on the PATH.
func NodeAtLeast(tb testing.TB, major int) string {
	tb.Helper()
	for _, name := range []string{os.Getenv("SLUICE_TEST_NODE"), filepath.Join(cacheDir(), "node", "bin", "node"), "node"} {
		if path, err := exec.LookPath(name); err == nil && nodeMajor(path) >= major {
			return path
		}
	}
	Missing(tb, fmt.Sprintf("Node.js %d or later is not installed", major))
	return ""
}

func nodeMajor(path string) (major int) {
	out, err := exec.CommandContext(context.Background(), path, "--version").Output()
	if err != nil {
		return 0
	}
	if _, err := fmt.Sscanf(string(out), "v%d.", &major); err != nil {
		return 0
	}
	return major
}

// NPM returns the path of a file among the packages that testdata/npm pins,
// such as "typescript/bin/tsc". The empty name gives node_modules itself.
func NPM(tb testing.TB, name string) string {
	tb.Helper()
	modules, err := NodeModules()
	if err != nil {
		Missing(tb, "the npm packages are not installed: "+err.Error())
	}
	path := filepath.Join(modules, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		tb.Fatalf("testdata/npm has no such file: %v", err)
	}
	return path
}

// NodeModules installs the packages that testdata/npm pins, unless they are
// there already, and returns their node_modules. It lies outside the checkout,
// where ./... never walks into it, and is named after the lock file.
func NodeModules() (string, error) { return installNPM() }

var installNPM = sync.OnceValues(func() (string, error) {
	root, err := findRoot()
	if err != nil {
		return "", err
	}
	source := filepath.Join(root, "testdata", "npm")
	lock, err := os.ReadFile(filepath.Join(source, "package-lock.json"))
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(lock)
	dir := filepath.Join(cacheDir(), fmt.Sprintf("npm-%x", sum[:6]))
	return filepath.Join(dir, "node_modules"), exclusively(dir, func() error {
		done := filepath.Join(dir, "installed")
		if _, err := os.Stat(done); err == nil {
			return nil
		}
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		if err := os.CopyFS(dir, os.DirFS(source)); err != nil {
			return err
		}
		if err := run(dir, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"); err != nil {
			return err
		}
		return os.WriteFile(done, nil, 0o600)
	})
})

func cacheDir() string {
	return cmp.Or(os.Getenv("SLUICE_DEV_CACHE"), filepath.Join(cmp.Or(userCache, os.TempDir()), "sluice-dev"))
}

// exclusively runs build while no other test process works on path.
func exclusively(path string, build func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	unlock, err := lockedfile.MutexAt(path + ".lock").Lock()
	if err != nil {
		return err
	}
	defer unlock()
	return build()
}
