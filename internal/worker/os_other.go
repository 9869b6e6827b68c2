//go:build !linux

package worker

import (
	"io"
	"os"
)

func executable() (string, error) { return os.Executable() }

// capMemory reports that this system has no cap that holds, so the watchdog must stand in.
func capMemory(int64) bool { return false }

func widen(*os.File) {}

func eager(pipe *os.File) io.Reader { return pipe }
