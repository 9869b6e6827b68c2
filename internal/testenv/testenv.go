// Package testenv finds what tests need from outside Go: programs, the pinned
// npm packages, and the sluice command itself. A test whose need is not met is
// skipped with the reason, and fails instead when CI is set.
package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

// The process's surroundings are read at start-up, before a test can change
// the directory or the environment.
var (
	startDir, _      = os.Getwd()
	startEnv         = os.Environ()
	inCI             = os.Getenv("CI") != ""
	userCache, _     = os.UserCacheDir()
	goProgram, errGo = exec.LookPath("go")
)

// Missing ends a test that cannot run on this machine.
func Missing(tb testing.TB, reason string) {
	tb.Helper()
	if inCI {
		tb.Fatalf("%s (CI is set, so this may not be skipped; run `make deps`)", reason)
	}
	tb.Skipf("SKIPPED: %s (run `make deps`)", reason)
}

// Need returns the path of a program on the PATH.
func Need(tb testing.TB, program string) string {
	tb.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(tb, program+" is not installed")
	}
	return path
}

// Root returns the repository's top folder.
func Root(tb testing.TB) string {
	tb.Helper()
	root, err := findRoot()
	if err != nil {
		tb.Fatal(err)
	}
	return root
}

func findRoot() (string, error) {
	for dir := startDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "testdata", "npm", "package.json")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("testenv: %s is not inside the repository", startDir)
		}
	}
}

// Sluice returns the path of the command, built from this checkout.
func Sluice(tb testing.TB) string {
	tb.Helper()
	path, err := buildSluice()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// buildSluice always builds to one path, so that go build can skip the link
// when nothing has changed, and no test run leaves a binary behind.
var buildSluice = sync.OnceValues(func() (string, error) {
	root, err := findRoot()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, ".cache", "test", "sluice")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if errGo != nil {
		return "", errGo
	}
	return path, exclusively(path, func() error {
		return run(root, goProgram, "build", "-buildvcs=false", "-o", path, "./cmd/sluice")
	})
})

func run(dir, program string, args ...string) error {
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir, cmd.Env = dir, startEnv
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
