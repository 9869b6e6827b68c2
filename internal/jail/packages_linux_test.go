package jail

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/sandbox"
)

const wheelName = "greeting-1.0-py3-none-any.whl"

func buildWheel(t *testing.T) string {
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for name, content := range map[string]string{
		"greeting.py":                     "TEXT = 'hello'\n",
		"greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
		"greeting-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"greeting-1.0.dist-info/RECORD":   "",
	} {
		file, err := archive.Create(name)
		must(t, err)
		fmt.Fprint(file, content)
	}
	must(t, archive.Close())
	return wheel.String()
}

func needPip(t *testing.T) {
	if exec.Command(systemPython, "-c", "import pip").Run() != nil {
		testenv.Missing(t, "pip for "+systemPython)
	}
}

func TestPackagesFromAnIndex(t *testing.T) {
	t.Parallel()
	needPip(t)
	wheel := buildWheel(t)
	var published atomic.Bool
	var requests atomic.Int32
	cfg := sandbox.Config{Packages: []string{"greeting==1.0"}, PackageIndex: "http://inner.test/simple", CacheDir: t.TempDir()}
	cfg, _ = fakeInternet(t, cfg, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch {
		case !published.Load():
			http.NotFound(w, r)
		case strings.HasSuffix(r.URL.Path, ".whl"):
			fmt.Fprint(w, wheel)
		default:
			fmt.Fprintf(w, `<!DOCTYPE html><a href="http://files.test/%s">%[1]s</a>`, wheelName)
		}
	}))
	j := newJail(t, cfg)
	if err := j.Prepare(t.Context(), Python); err == nil || !strings.Contains(err.Error(), "No matching distribution") {
		t.Fatalf("got %v", err)
	}
	if left, _ := os.ReadDir(cfg.CacheDir); len(left) > 0 {
		t.Errorf("a failed install left %v", left)
	}
	published.Store(true)
	python(t, j, "import greeting; greeting.TEXT").value(`"hello"`)
	python(t, j, "import greeting, os; os.statvfs(greeting.__file__).f_flag & os.ST_RDONLY").value("1")

	before := requests.Load()
	bash(t, newJail(t, cfg), "python3 -c 'import greeting; print(greeting.TEXT)'").has("hello")
	if requests.Load() != before {
		t.Error("installed again")
	}
	cfg.Packages = nil
	python(t, newJail(t, cfg), "import greeting").fails("exception")
}

func TestPackagesFromFiles(t *testing.T) {
	t.Parallel()
	needPip(t)
	dir := t.TempDir()
	wheel := writeFile(t, filepath.Join(dir, wheelName), buildWheel(t))
	j := newJail(t, sandbox.Config{Packages: []string{wheel, "greeting"}, PackageIndex: dir, CacheDir: t.TempDir()})
	python(t, j, "import greeting; greeting.TEXT").value(`"hello"`)

	var keys []string
	key := func(python interpreter) {
		path, err := j.cachePath(python)
		must(t, err)
		if slices.Contains(keys, path) {
			t.Errorf("key %d repeats an earlier one", len(keys))
		}
		keys = append(keys, path)
	}
	key(interpreter{})
	key(interpreter{path: "other"})
	key(interpreter{version: "other"})
	writeFile(t, wheel, "rebuilt")
	key(interpreter{})
	j.cfg.Packages = append(j.cfg.Packages, "more")
	key(interpreter{})
}

func TestInterpreters(t *testing.T) {
	newJail(t, sandbox.Config{})
	project := t.TempDir()
	must(t, exec.Command(systemPython, "-m", "venv", "--without-pip", project).Run())
	writeFile(t, project+"/.env", "secret")
	shim := writeFile(t, filepath.Join(t.TempDir(), "python3"), "#!/bin/sh\nexec "+project+`/bin/python "$@"`)
	j := newJail(t, sandbox.Config{Python: shim})
	python(t, j, "import os, sys; [sys.prefix, os.path.exists(sys.prefix + '/.env')]").value(fmt.Sprintf("[%q,false]", project))
	bash(t, j, "type -P python3").has(project)
	j = newJail(t, sandbox.Config{Python: shim, WritePaths: []string{project}})
	python(t, j, "import sys; open(sys.prefix + '/.env').read()").value(`"secret"`)

	python(t, newJail(t, sandbox.Config{Python: "python3"}), "await tools.fx.echo(n=1)").value(`{"n":1}`)
	broken := writeFile(t, filepath.Join(t.TempDir(), "python3"), "#!/bin/sh\nexit 1")
	for program, want := range map[string]string{"no-such-python": "not found", broken: "does not run"} {
		if err := newJail(t, sandbox.Config{Python: program}).Prepare(t.Context(), Python); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", program, err)
		}
	}
}

func TestInfoOffersWhatRuns(t *testing.T) {
	newJail(t, sandbox.Config{})
	bwrap := testenv.Need(t, "bwrap")
	t.Setenv("PATH", t.TempDir())
	j, err := New(sandbox.Config{Bubblewrap: bwrap})
	must(t, err)
	bash(t, j, "tool fx.echo").has("{}") // with no Python at all
	info := newJail(t, sandbox.Config{Bubblewrap: bwrap, Hosts: []string{"a.test"}}).Info(t.Context())
	var runs []string
	for _, lang := range info.Languages {
		if lang.Problem == "" && lang.Version != "" {
			runs = append(runs, lang.Name)
		} else if !strings.Contains(lang.Problem, "apt install") {
			t.Errorf("%+v", lang)
		}
	}
	if !slices.Equal(runs, []string{Python, "bash"}) || info.Problem != "" || info.Hosts[0] != "a.test" {
		t.Errorf("got %+v", info)
	}
}
