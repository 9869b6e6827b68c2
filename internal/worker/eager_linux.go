package worker

import (
	"io"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// eagerFor is about what a few sleeps and wake-ups of a thread cost.
const eagerFor = 150 * time.Microsecond

// eagerPipe watches its pipe for a moment before it sleeps on it, because
// waking a thread takes longer than the other side's turn in a loop of quick
// calls. It does so only while answers have been coming that quickly, and
// yields the processor to whatever else can run.
type eagerPipe struct {
	file  *os.File
	raw   syscall.RawConn
	quick bool // the last wait was short
}

func eager(pipe *os.File) io.Reader {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return pipe
	}
	return &eagerPipe{file: pipe, raw: raw}
}

func (p *eagerPipe) Read(into []byte) (int, error) {
	start := time.Now()
	if p.quick {
		_ = p.raw.Control(func(fd uintptr) { // the read below reports a closed pipe
			for !readable(fd) && time.Since(start) < eagerFor {
				unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0)
			}
		})
	}
	n, err := p.file.Read(into)
	p.quick = time.Since(start) < 2*eagerFor
	return n, err
}

// readable does not block, so Go's scheduler need not hear of its system call.
func readable(fd uintptr) bool {
	pipe, noWait := unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}, unix.Timespec{}
	ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&pipe)), 1, uintptr(unsafe.Pointer(&noWait)), 0, 0, 0)
	return errno != 0 || ready > 0
}
