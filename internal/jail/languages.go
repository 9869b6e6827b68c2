package jail

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Python is the one language whose state can outlast a cell.
const Python = "python"

const locateTimeout = 30 * time.Second

//go:embed guest/*.py guest/*.sh guest/*.rb
var guest embed.FS

func guestFile(name string) []byte {
	content, err := guest.ReadFile("guest/" + name)
	if err != nil {
		panic(err) // embedded
	}
	return content
}

// language says how to run one.
type language struct {
	name, program string
	debian        string   // the package that has the program
	script        string   // the name of the cell's file in supportDir
	options       []string // before the script
	survey        string   // a cell that prints the version, then notable packages
}

var languages = []language{
	{name: Python, program: "python3", debian: "python3", script: "sluice_start.py", survey: string(guestFile("survey.py"))},
	{name: "bash", program: "bash", debian: "bash", script: "cell.sh",
		survey: `echo "${BASH_VERSION%%(*}" $(for p in jq curl git sqlite3; do type -P $p >/dev/null && echo $p; done)`},
	{name: "ruby", program: "ruby", debian: "ruby", script: "cell.rb",
		options: []string{"-r", supportDir + "/prelude.rb"}, survey: "puts RUBY_VERSION"},
	{name: "r", program: "Rscript", debian: "r-base-core", script: "cell.R",
		survey: `cat(format(getRversion()), intersect(c("jsonlite", "dplyr", "data.table", "ggplot2"), dir(.libPaths())))`},
}

// interpreter is a language's program on the host, with what it needs beside the system.
type interpreter struct {
	path    string
	version string // only where it had to be asked
	mounts  []mount
}

// toolchain is what a cell's language runs on. Every language gets Python,
// where there is one: scripts call it, and it opens the proxy's port.
type toolchain struct {
	language
	own, python interpreter
	packages    string // on the host; empty for none
}

func (j *Jail) toolchain(ctx context.Context, name string) (t toolchain, err error) {
	i := slices.IndexFunc(languages, func(l language) bool { return l.name == name })
	if i < 0 {
		return t, fmt.Errorf("the sandbox has no language %q; it has python, bash, ruby and r", name)
	}
	if err := j.backend.check(); err != nil {
		return t, err
	}
	t.language = languages[i]
	if t.own, err = j.interpreter(ctx, t.language); err != nil {
		return t, err
	}
	t.python, err = j.interpreter(ctx, languages[0])
	if len(j.cfg.Packages) == 0 && j.cfg.Python == "" {
		return t, context.Cause(ctx) // nobody asked for Python, so the others do without
	}
	if err == nil && len(j.cfg.Packages) > 0 {
		t.packages, err = j.packages.get(ctx, func() (string, error) { return j.install(ctx, t.python) })
	}
	return t, err
}

func (j *Jail) interpreter(ctx context.Context, lang language) (interpreter, error) {
	return j.interpreters[lang.name].get(ctx, func() (interpreter, error) {
		program := lang.program
		if lang.name == Python {
			program = cmp.Or(j.cfg.Python, program)
		}
		if lang.name == "bash" {
			return interpreter{path: program}, nil // the system's, which boot.sh needs anyway
		}
		path, err := exec.LookPath(program)
		if err == nil {
			path, err = filepath.Abs(path)
		}
		switch {
		case err != nil:
			return interpreter{}, fmt.Errorf("%s cells need %s, which was not found; install it (Debian, Ubuntu: apt install %s)", lang.name, program, lang.debian)
		case lang.name != Python:
			return locateOther(ctx, lang, path)
		case filepath.Dir(path) == "/usr/bin" && len(j.cfg.Packages) == 0 && len(linkedFiles(path, nil)) == 0:
			return interpreter{path: path}, nil
		}
		return locatePython(ctx, path)
	})
}

// ask runs an interpreter on the host. What is on the PATH may be a version
// manager's shim, which knows the real program only in the user's environment.
func ask(ctx context.Context, path string, args ...string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, locateTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %.500s", err, strings.TrimSpace(string(exit.Stderr))))
	}
	if err != nil {
		return nil, fmt.Errorf("%s does not run: %w", path, err)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n"), nil
}

func locatePython(ctx context.Context, path string) (interpreter, error) {
	lines, err := ask(ctx, path, "-I", "-c", string(guestFile("locate.py")))
	if err != nil {
		return interpreter{}, err
	}
	if len(lines) != 4 || !filepath.IsAbs(lines[0]) {
		return interpreter{}, fmt.Errorf("%s does not answer as Python does", path)
	}
	found := installation(lines[0], lines[2:]...)
	found.version = lines[1]
	return found, nil
}

func locateOther(ctx context.Context, lang language, path string) (interpreter, error) {
	if lang.name == "ruby" && !withinAny(path, systemDirs) {
		lines, err := ask(ctx, path, "-e", "print RbConfig.ruby")
		if err != nil {
			return interpreter{}, err
		}
		path = lines[0]
	}
	path, err := filepath.EvalSymlinks(path)
	return installation(path, filepath.Dir(filepath.Dir(path))), err
}

// installation shows only the parts of each prefix that hold the interpreter:
// a prefix can be ~/.local, or a project's folder with its secrets.
func installation(program string, prefixes ...string) interpreter {
	var paths []string
	for _, prefix := range slices.Compact(prefixes) {
		parts := []string{"bin", "lib", "lib64", "pyvenv.cfg"}
		if exists(filepath.Join(prefix, "conda-meta")) {
			parts = append(parts, "share", "ssl", "fonts", "etc/fonts")
		}
		for _, part := range parts {
			if path := filepath.Join(prefix, part); exists(path) && !withinAny(path, systemDirs) {
				paths = append(paths, path)
			}
		}
	}
	found := interpreter{path: program}
	for _, path := range append(paths, linkedFiles(program, paths)...) {
		found.mounts = append(found.mounts, mount{host: path, guest: path})
	}
	return found
}

// linkedFiles returns the first step from a program's name to its file that the sandbox would not see.
func linkedFiles(path string, shown []string) []string {
	for range maxLinks {
		if !withinAny(path, shown) && !withinAny(path, systemDirs) && !within(path, "/etc/alternatives") {
			return []string{path}
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// spec returns what every cell in the language starts with.
func (t toolchain) spec() spec {
	s := spec{
		argv:    slices.Concat([]string{t.own.path}, t.options, []string{supportDir + "/" + t.script}),
		files:   map[string][]byte{"bin/tool": guestFile("tool.sh")},
		mounts:  slices.Clone(t.python.mounts),
		network: t.python.path,
		env: []string{
			"HOME=/tmp", "LANG=C.UTF-8", "TZ=UTC", "PYTHONUNBUFFERED=1", "PYTHONDONTWRITEBYTECODE=1", "MPLBACKEND=Agg",
			"OMP_NUM_THREADS=4", // numpy would start one for each core, and threads count as processes
			"http_proxy=" + proxyURL, "https_proxy=" + proxyURL, "HTTP_PROXY=" + proxyURL, "HTTPS_PROXY=" + proxyURL,
		},
	}
	support := []string{"boot.sh", "sluice_listen.py", "prelude.rb"}
	if t.name == Python {
		s.network = viaKernel
		support = append(append(support, t.script), kernelModules...)
	} else {
		s.mounts = append(s.mounts, t.own.mounts...)
	}
	for _, name := range support {
		s.files[name] = guestFile(name)
	}
	path := []string{supportDir + "/bin"}
	if t.packages != "" {
		s.mounts = append(s.mounts, mount{host: t.packages, guest: packagesDir})
		s.env, path = append(s.env, "PYTHONPATH="+packagesDir), append(path, packagesDir+"/bin")
	}
	for _, program := range []string{t.python.path, t.own.path} {
		if filepath.IsAbs(program) {
			path = append(path, filepath.Dir(program))
		}
	}
	s.env = append(s.env, "PATH="+strings.Join(slices.Compact(append(path, "/usr/local/bin", "/usr/bin", "/bin")), ":"))
	return s
}
