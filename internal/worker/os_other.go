//go:build !linux

package worker

import "os"

func executable() (string, error) { return os.Executable() }

// capMemory reports that this system has no cap that holds, so the watchdog must stand in.
func capMemory(int64) bool { return false }

func widen(*os.File) {}
