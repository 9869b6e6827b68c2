package snapshot

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/snapshot/internal/check"
)

// headerFormat is a session file's first line: its version, the number of
// bytes that follow, and its name.
const headerFormat = "sluice-session-1 %s %d %q\n"

// fileStem maps names to distinct file names that are safe on every system,
// also one that ignores case. A short name can be read back from its stem.
func fileStem(name string) string {
	const longest = 120
	var stem strings.Builder
	for i := 0; i < len(name) && stem.Len() <= longest; i++ {
		b := name[i]
		plain := 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || b == '-' || b == '_'
		if plain && (i > 0 || !isWindowsDevice(name)) {
			stem.WriteByte(b)
		} else {
			fmt.Fprintf(&stem, "%%%02x", b)
		}
	}
	if stem.Len() > longest {
		return fmt.Sprintf("%.40s+%x", stem.String(), sha256.Sum256([]byte(name)))
	}
	return stem.String()
}

func isWindowsDevice(name string) bool {
	return len(name) <= 4 && slices.Contains([]string{"con", "prn", "aux", "nul", "com", "lpt"}, strings.TrimRight(name, "0123456789"))
}

func writeSession(path, name string, version Version, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = fmt.Fprintf(file, headerFormat, version, len(data), name); err == nil {
		_, err = file.Write(data)
	}
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// A sessionFile is open, and has been read as far as its data.
type sessionFile struct {
	*os.File
	rest   *bufio.Reader
	info   Info
	damage string // why the data cannot be trusted
}

func openSession(path string) (*sessionFile, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	f := &sessionFile{File: file, rest: bufio.NewReader(io.LimitReader(file, 2*cell.MaxSnapshotBytes))}
	if err := f.readHeader(); err != nil {
		file.Close()
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	return f, nil
}

func (f *sessionFile) readHeader() error {
	stat, err := f.Stat()
	if err != nil {
		return err
	}
	header := ""
	if start, _ := f.rest.Peek(len("sluice-")); string(start) == "sluice-" {
		if header, err = f.rest.ReadString('\n'); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	f.info = Info{Size: stat.Size() - int64(len(header)), Updated: stat.ModTime()}
	var size int64
	_, err = fmt.Sscanf(header, headerFormat, &f.info.Version, &size, &f.info.Name)
	switch {
	case err != nil:
		f.damage = "its first line is damaged, or is from a newer release"
		f.info.Version = Version(fmt.Sprintf("damaged-%d-%d", stat.Size(), stat.ModTime().UnixNano()))
	case size != f.info.Size:
		f.damage = fmt.Sprintf("it is truncated or corrupt: it holds %d bytes of data, not %d", f.info.Size, size)
	}
	// The file's name outlasts damage and copying; only a long name needs the header.
	if stem := strings.TrimSuffix(filepath.Base(f.Name()), sessionExt); !strings.Contains(stem, "+") {
		f.info.Name, _ = url.PathUnescape(stem) // List leaves out a file whose name is not ours
	}
	return nil
}

func (f *sessionFile) data(name string) ([]byte, error) {
	if err := check.Size(name, f.info.Size); err != nil {
		return nil, fmt.Errorf("%w (%s)", err, f.Name())
	}
	if f.damage != "" {
		return nil, fmt.Errorf("snapshot: cannot read session %.80q from %s: %s", name, f.Name(), f.damage)
	}
	data := make([]byte, f.info.Size)
	if _, err := io.ReadFull(f.rest, data); err != nil {
		return nil, fmt.Errorf("snapshot: reading %s: %w", f.Name(), err)
	}
	return data, nil
}

func describe(path string) (Info, error) {
	file, err := openSession(path)
	if err != nil {
		return Info{}, err
	}
	defer file.Close()
	return file.info, nil
}
