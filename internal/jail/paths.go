package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxLinks = 40

// systemDirs are shown, read-only, in every sandbox.
var systemDirs = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"}

func within(path, dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}

// checkPaths makes granted paths absolute, and refuses those that are missing or would hide the sandbox's own.
func checkPaths(paths []string) ([]string, error) {
	var checked []string
	for _, given := range paths {
		if _, err := os.Stat(given); err != nil {
			return nil, fmt.Errorf("cannot grant %q: %w", given, errors.Unwrap(err))
		}
		path, err := filepath.Abs(given)
		if err != nil {
			return nil, err
		}
		if slices.Contains([]string{"/", "/run", "/etc", "/tmp"}, path) ||
			withinAny(path, []string{"/proc", "/sys", "/dev", workDir, supportDir}) {
			return nil, fmt.Errorf("cannot grant %s: the sandbox has its own; name a narrower or another path", path)
		}
		checked = append(checked, path)
	}
	return checked, nil
}

// grantedMounts shows host paths at their own places. Writing wins where a path is listed both ways.
func grantedMounts(read, write []string) []mount {
	var mounts []mount
	for _, path := range slices.Concat(read, write) {
		if !slices.ContainsFunc(mounts, func(m mount) bool { return m.guest == path }) {
			mounts = append(mounts, mount{host: path, guest: path, writable: slices.Contains(write, path), granted: true})
		}
	}
	return mounts
}

// settleMounts orders the mounts, outer ones first, and resolves their links.
func settleMounts(mounts []mount) ([]mount, error) {
	var writable []string
	for _, m := range mounts {
		if m.writable {
			resolved, err := filepath.EvalSymlinks(m.host)
			if err != nil {
				return nil, err
			}
			writable = append(writable, resolved)
		}
	}
	// An interpreter inside a granted folder, such as a project's .venv, is shown already.
	mounts = slices.DeleteFunc(slices.Clone(mounts), func(m mount) bool {
		return !m.granted && slices.ContainsFunc(mounts, func(outer mount) bool { return outer.granted && within(m.guest, outer.guest) })
	})
	for i, m := range mounts {
		var err error
		if mounts[i].host, err = resolve(m.host, writable); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return strings.Compare(a.guest, b.guest) })
	return mounts, nil
}

// resolve follows the links in an absolute path, but none that lies in a
// writable folder: an earlier cell could have pointed that one anywhere.
func resolve(path string, writable []string) (string, error) {
	done, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(done, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		if err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			done = next
			continue
		}
		target, err := os.Readlink(next)
		if links++; err != nil || links > maxLinks {
			return "", fmt.Errorf("cannot follow the link %s", next)
		}
		if withinAny(done, writable) {
			return "", fmt.Errorf("cannot show %s: the link %s lies where cells can write", path, next)
		}
		if filepath.IsAbs(target) {
			done = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return done, nil
}
