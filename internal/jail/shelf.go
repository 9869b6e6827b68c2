package jail

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/tools"
)

const maxShelved = 1000

// shelf is the host folder that cells see as ./attachments. Only the host
// writes to it. Its contents are open to the user that cells run as, and its
// parent keeps everyone else out.
type shelf struct {
	kept string // the parent, where it outlasts the process
	dir  string // empty until first used
}

func keptShelf(filesDir, session string) string {
	if filesDir == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(session))
	return filepath.Join(filesDir, hex.EncodeToString(sum[:16]))
}

func (s *shelf) open() (err error) {
	if s.dir == "" {
		parent := s.kept
		if parent == "" {
			if parent, err = os.MkdirTemp("", "sluice-files-"); err != nil {
				return err
			}
		}
		if s.dir, err = filepath.Abs(filepath.Join(parent, attachmentsDir)); err != nil {
			return err
		}
	}
	return cmp.Or(os.MkdirAll(s.dir, 0o700), os.Chmod(s.dir, 0o755))
}

// put adds a cell's attachments, in place of earlier files of the same names.
func (s *shelf) put(files []tools.Artifact) error {
	if err := s.open(); err != nil {
		return fmt.Errorf("keeping attachments: %w", err)
	}
	for i, file := range files {
		if !fs.ValidPath(file.Name) || file.Name == "." {
			return fmt.Errorf("the attachment %q needs a relative name, without . or .. in its path", file.Name)
		}
		if slices.ContainsFunc(files[:i], func(other tools.Artifact) bool {
			return within(file.Name, other.Name) || within(other.Name, file.Name)
		}) {
			return fmt.Errorf("two attachments are named %q", file.Name)
		}
		if err := s.write(file); err != nil {
			return fmt.Errorf("the attachment %q: %w", file.Name, err)
		}
	}
	return nil
}

func (s *shelf) write(file tools.Artifact) error {
	at := s.dir
	for folder := range strings.SplitSeq(path.Dir(file.Name), "/") {
		at = filepath.Join(at, folder)
		if info, err := os.Stat(at); err == nil && !info.IsDir() {
			_ = os.Remove(at) // MkdirAll reports it if it stays
		}
		if err := cmp.Or(os.MkdirAll(at, 0o755), os.Chmod(at, 0o755)); err != nil {
			return err
		}
	}
	at = filepath.Join(s.dir, file.Name)
	return cmp.Or(os.RemoveAll(at), os.WriteFile(at, file.Data, 0o444), os.Chmod(at, 0o444))
}

// keep adds the files that a cell returned, and makes room by dropping the oldest. It returns notes on both.
func (s *shelf) keep(files []tools.Artifact, maxBytes int64) (notes []string) {
	for _, file := range files {
		if s.write(file) != nil {
			notes = append(notes, fmt.Sprintf("%q could not be kept under ./attachments", file.Name))
		}
	}
	var dropped []string
	var size int64
	for i, file := range s.newestFirst() {
		size += file.info.Size()
		if (i >= maxShelved || maxBytes != limits.Unlimited && size > maxBytes) && os.Remove(filepath.Join(s.dir, file.name)) == nil {
			size -= file.info.Size()
			dropped = append(dropped, printable(file.name))
			s.prune(path.Dir(file.name))
		}
	}
	if len(dropped) > 0 {
		notes = append(notes, fmt.Sprintf("dropped from ./attachments, which keeps %d files or %s: %s", maxShelved, cell.Size(maxBytes), some(dropped)))
	}
	return notes
}

// prune removes a folder and its parents as far as they are empty.
func (s *shelf) prune(dir string) {
	for dir != "." && os.Remove(filepath.Join(s.dir, dir)) == nil {
		dir = path.Dir(dir)
	}
}

func (s *shelf) newestFirst() (files []found) {
	_ = fs.WalkDir(os.DirFS(s.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				files = append(files, found{name, info})
			}
		}
		return nil
	})
	slices.SortStableFunc(files, func(a, b found) int { return b.info.ModTime().Compare(a.info.ModTime()) })
	return files
}

func (s *shelf) clear() error {
	parent := s.kept
	if s.dir != "" {
		parent, s.dir = filepath.Dir(s.dir), ""
	}
	return os.RemoveAll(parent) // nothing, for ""
}

func (s *shelf) close() {
	if s.kept == "" {
		_ = s.clear() // a temporary folder; nobody is left to tell
	}
}
