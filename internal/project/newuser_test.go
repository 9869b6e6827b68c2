//go:build unix

package project

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	gomodule "golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/sluice/sluice/internal/testenv"
)

const release = "v0.99.0"

// One way of building for every step, so that they share the build cache.
var buildEnv = []string{"CGO_ENABLED=0", "GOFLAGS=-trimpath -modcacherw", "GOWORK=off"}

// TestNewUser publishes the working tree to a local repository, and starts from there.
func TestNewUser(t *testing.T) {
	if testing.Short() {
		t.Skip("builds everything again")
	}
	origin, clone := publish(t), t.TempDir()
	output(t, "", nil, "git", "clone", "-q", "file://"+origin, clone)

	t.Run("the README's first command", func(t *testing.T) {
		readme, err := os.ReadFile(filepath.Join(clone, "README.md"))
		must(t, err)
		command := regexp.MustCompile(`(?m)^(?:\$ )?(go run .*)`).FindSubmatch(readme)
		if command == nil || !bytes.Contains(readme, []byte("make test")) {
			t.Fatal("the README lacks its two commands")
		}
		if out := output(t, clone, buildEnv, "sh", "-c", string(command[1])); strings.TrimSpace(out) == "" {
			t.Errorf("%s printed nothing", command[1])
		}
	})
	t.Run("a module imports it from a git URL", func(t *testing.T) {
		runOutsideModule(t, "", "GONOPROXY="+module, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url.file://"+origin+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	})
	t.Run("a module imports it from an archive", func(t *testing.T) {
		runOutsideModule(t, "file://"+moduleProxy(t, clone)+",", "GONOPROXY=none")
	})
	t.Run("a release archive", func(t *testing.T) { tryRelease(t, clone) })
}

func publish(t *testing.T) (origin string) {
	testenv.Need(t, "git")
	origin = t.TempDir()
	env := []string{"GIT_DIR=" + origin, "GIT_CONFIG_GLOBAL=" + os.DevNull}
	output(t, origin, env, "git", "init", "-q", "--bare")
	for _, args := range [][]string{{"add", "-A"}, {"commit", "-qm", "Release"}, {"tag", release}} {
		git := []string{"git", "--work-tree", ".", "-c", "user.name=Test", "-c", "user.email=test@example.com"}
		output(t, testenv.Root(t), env, append(git, args...)...)
	}
	return origin
}

// moduleProxy lays out the checkout's module archive as GOPROXY expects it.
func moduleProxy(t *testing.T, checkout string) (proxy string) {
	proxy = t.TempDir()
	var archive bytes.Buffer
	must(t, zip.CreateFromDir(&archive, gomodule.Version{Path: module, Version: release}, checkout))
	goMod, err := os.ReadFile(filepath.Join(checkout, "go.mod"))
	must(t, err)
	writeFiles(t, filepath.Join(proxy, module, "@v"), map[string]string{
		release + ".zip": archive.String(), release + ".mod": string(goMod), release + ".info": `{"Version":"` + release + `"}`,
	})
	return proxy
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	must(t, os.MkdirAll(dir, 0o755))
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
}

// runOutsideModule builds with an empty module cache. It takes the other
// modules from this machine's cache where it can.
func runOutsideModule(t *testing.T, firstProxy string, env ...string) {
	program, err := os.ReadFile(filepath.Join("testdata", "outside.go"))
	must(t, err)
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"main.go": string(program),
		"go.mod":  "module example.com/app\n\ngo 1.26.0\n\nrequire " + module + " " + release + "\n",
	})
	usual := strings.Fields(output(t, "", nil, "go", "env", "GOMODCACHE", "GOPROXY"))
	env = append(env, "GOMODCACHE="+t.TempDir(), "GOSUMDB=off", "GOPROXY="+firstProxy+"file://"+usual[0]+"/cache/download,"+usual[1])
	if got := output(t, dir, append(env, buildEnv...), "go", "run", "-mod=mod", "."); got != "[2,4,6]\n" {
		t.Errorf("the program printed %q", got)
	}
}

func tryRelease(t *testing.T, clone string) {
	testenv.Need(t, "make")
	output(t, clone, buildEnv, "make", "dist", "TARGETS="+runtime.GOOS+"/"+runtime.GOARCH)
	name, unpacked := "sluice_"+release+"_"+runtime.GOOS+"_"+runtime.GOARCH, t.TempDir()
	output(t, unpacked, nil, "tar", "xzf", filepath.Join(clone, "dist", name+".tar.gz"))
	for want, args := range map[string][]string{
		"20\n":       {"run", "--demo", "-e", `(await tools.get_team_members({department: "engineering"})).length`},
		release:      {"--version"},
		"spent":      {"run", "--demo", filepath.Join(unpacked, name, "examples", "budget", "budget.js")},
		"complete -": {"completion", "bash"},
		"resume":     {"__complete", "res"},
	} {
		got := output(t, t.TempDir(), nil, append([]string{filepath.Join(unpacked, name, "sluice")}, args...)...)
		if !strings.Contains(got, want) {
			t.Errorf("sluice %v printed no %q:\n%s", args, want, got)
		}
	}
}
