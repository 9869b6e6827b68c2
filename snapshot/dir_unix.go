//go:build unix

package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// tryLockFile returns a nil release when another process holds path. The
// holder removes the file as it lets go, so a lock counts only while its file
// still has that name.
func tryLockFile(path string) (release func(), err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if held, err := flock(file); !held {
		file.Close()
		return nil, err
	}
	return sync.OnceFunc(func() {
		_ = os.Remove(path) // the next holder will try again
		file.Close()
	}), nil
}

func flock(file *os.File) (held bool, err error) {
	switch err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); {
	case errors.Is(err, unix.EWOULDBLOCK), errors.Is(err, unix.EINTR):
		return false, nil
	case err != nil:
		return false, &fs.PathError{Op: "flock", Path: file.Name(), Err: err}
	}
	locked, err := file.Stat()
	if err != nil {
		return false, err
	}
	named, err := os.Stat(file.Name())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && os.SameFile(locked, named), err
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil // some mounted file systems cannot sync a folder
}
