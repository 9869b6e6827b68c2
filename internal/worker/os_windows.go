package worker

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

var peekNamedPipe = windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")

// detached keeps the console's Ctrl-C from reaching a worker: the host decides what it means.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
}

// hungUp reports whether the host's end of standard input is closed.
func hungUp() bool {
	ok, _, err := peekNamedPipe.Call(os.Stdin.Fd(), 0, 0, 0, 0, 0)
	return ok == 0 && errors.Is(err, windows.ERROR_BROKEN_PIPE)
}
