//go:build unix

package worker

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// detached keeps the terminal's Ctrl-C from reaching a worker: the host decides what it means.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// hungUp reports whether the host's end of standard input is closed.
func hungUp() bool {
	input := []unix.PollFd{{Fd: 0, Events: unix.POLLIN}}
	_, err := unix.Poll(input, 0)
	return err == nil && input[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0
}
