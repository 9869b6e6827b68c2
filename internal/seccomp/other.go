//go:build !linux || !(amd64 || arm64)

package seccomp

import (
	"errors"
	"runtime"
)

var errUnsupported = errors.New("seccomp: there is no system call filter for " + runtime.GOOS + "/" + runtime.GOARCH)

// ConfineWorker does nothing off Linux. On a Linux architecture for which
// there is no filter it fails, so that nobody believes a worker confined.
func ConfineWorker() error {
	if runtime.GOOS == "linux" {
		return errUnsupported
	}
	return nil
}

// SandboxFilter fails: there is no filter for this platform.
func SandboxFilter() ([]byte, error) { return nil, errUnsupported }
