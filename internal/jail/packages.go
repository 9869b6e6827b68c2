package jail

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/proxy"
	"github.com/sluice/sluice/sandbox"
)

const (
	installTimeout = 15 * time.Minute
	installMemory  = 2 << 30
	installDisk    = 8 << 30
)

func isURL(text string) bool { return strings.Contains(text, "://") }

func isWheelFile(requirement string) bool {
	return strings.HasSuffix(requirement, ".whl") && !isURL(requirement)
}

// checkPackages also makes the paths among them absolute.
func checkPackages(cfg *sandbox.Config) error {
	cfg.Packages = slices.Clone(cfg.Packages)
	var paths []*string
	for i, requirement := range cfg.Packages {
		if trimmed := strings.TrimSpace(requirement); trimmed == "" || trimmed[0] == '-' {
			return fmt.Errorf("bad package %q: want a requirement such as pandas==2.2.3, or a wheel file", requirement)
		}
		if isWheelFile(requirement) {
			paths = append(paths, &cfg.Packages[i])
		}
	}
	if isURL(cfg.PackageIndex) {
		if index, err := url.Parse(cfg.PackageIndex); err != nil || index.Hostname() == "" {
			return errors.New("the package index is neither an http(s) URL nor a folder") // it may hold a password
		}
	} else if cfg.PackageIndex != "" {
		paths = append(paths, &cfg.PackageIndex)
	}
	for _, path := range paths {
		checked, err := checkPaths([]string{*path})
		if err != nil {
			return err
		}
		*path = checked[0]
	}
	return nil
}

// packageNames is for a model: no host path, and no URL with its password.
func packageNames(requirements []string) []string {
	var names []string
	for _, name := range requirements {
		name, _, _ = strings.Cut(name, " @")
		if isURL(name) || isWheelFile(name) {
			name, _, _ = strings.Cut(filepath.Base(name), "-")
		}
		names = append(names, name)
	}
	return names
}

// install returns the cache folder that holds the packages. It appears whole
// or not at all, so processes can share the cache and a failure leaves nothing.
func (j *Jail) install(ctx context.Context, python interpreter) (string, error) {
	final, err := j.cachePath(python)
	if err != nil || exists(final) {
		return final, err
	}
	if err := os.MkdirAll(filepath.Dir(final), 0o700); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(filepath.Dir(final), "partial-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(partial) }()
	// The inner folder is open to the user that pip runs as; the outer one keeps everyone else out.
	target := filepath.Join(partial, "packages")
	if err := cmp.Or(os.Mkdir(target, 0o700), os.Chmod(target, 0o777)); err != nil {
		return "", err
	}
	if err := j.pip(ctx, python, target); err != nil {
		return "", fmt.Errorf("installing %s: %w", strings.Join(packageNames(j.cfg.Packages), ", "), err)
	}
	if err := os.Chmod(target, 0o755); err != nil {
		return "", err
	}
	if err := os.Rename(target, final); err != nil && !exists(final) {
		return "", err
	}
	return final, nil
}

func (j *Jail) cachePath(python interpreter) (string, error) {
	dir := j.cfg.CacheDir
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("packages need a cache folder: %w", err)
		}
		dir = filepath.Join(base, "sluice", "packages")
	}
	key := sha256.New()
	fmt.Fprintf(key, "%q %q %q", python.path, python.version, j.cfg.PackageIndex)
	for _, requirement := range slices.Compact(slices.Sorted(slices.Values(j.cfg.Packages))) {
		fmt.Fprintf(key, " %q", requirement)
		if isWheelFile(requirement) {
			if err := copyFile(key, requirement); err != nil {
				return "", err
			}
		}
	}
	return filepath.Abs(filepath.Join(dir, hex.EncodeToString(key.Sum(nil)[:16])))
}

func copyFile(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

// pip runs in a sandbox of its own, which has none of the cells' paths. It may
// reach public hosts, since an index keeps its files elsewhere, and the index itself.
func (j *Jail) pip(ctx context.Context, python interpreter, target string) error {
	s := toolchain{language: language{name: "pip"}, python: python}.spec()
	s.argv = append([]string{python.path, "-m", "pip", "install", "--quiet", "--no-input", "--no-cache-dir", "--retries=2",
		"--disable-pip-version-check", "--only-binary=:all:", "--target=" + packagesDir, "--"}, j.cfg.Packages...)
	s.maxProcesses, s.maxDisk = defaultProcesses, installDisk
	local := slices.DeleteFunc(slices.Clone(j.cfg.Packages), func(p string) bool { return !isWheelFile(p) })
	rules, _ := proxy.Parse([]string{"*"})
	if index, err := url.Parse(j.cfg.PackageIndex); err == nil && index.Hostname() != "" {
		rules = append(rules, proxy.Trust(index.Host))
		s.env = append(s.env, "PIP_INDEX_URL="+j.cfg.PackageIndex)
		if index.Scheme == "http" {
			s.env = append(s.env, "PIP_TRUSTED_HOST="+index.Host)
		}
	} else if j.cfg.PackageIndex != "" {
		rules, local = nil, append(local, j.cfg.PackageIndex)
		s.env = append(s.env, "PIP_NO_INDEX=1", "PIP_FIND_LINKS="+(&url.URL{Scheme: "file", Path: j.cfg.PackageIndex}).String())
	}
	s.mounts = slices.Concat(s.mounts, grantedMounts(local, nil), []mount{{host: target, guest: packagesDir, writable: true, granted: true}})

	g, err := toollessGate(ctx, installTimeout)
	if err != nil {
		return err
	}
	defer g.Close()
	var output tail
	in, err := j.start(g.Context(), s, &output)
	if err != nil {
		return err
	}
	defer in.close()
	outcome, err := (&run{instance: in, gate: g, policy: j.policy(rules), maxMemory: installMemory}).execute()
	if err == nil && outcome.Failure != nil {
		err = errors.New(output.explain(outcome))
	}
	return err
}
