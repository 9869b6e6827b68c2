//go:build amd64 || arm64

package seccomp

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ConfineWorker leaves every thread of this process, for good, only the calls
// that the Go runtime needs and I/O on descriptors that are already open.
// Resource limits can still be read, but no longer set.
func ConfineWorker() error {
	// no_new_privs belongs to a thread; TSYNC then spreads it with the filter.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("seccomp: setting no_new_privs: %w", err)
	}
	rules := workerFilter(uint32(unix.Getpid()))
	program := unix.SockFprog{Len: uint16(len(rules)), Filter: &rules[0]}
	thread, _, errno := unix.Syscall(unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return fmt.Errorf("seccomp: installing the filter: %w", errno)
	}
	if thread != 0 {
		return fmt.Errorf("seccomp: thread %d has a filter of its own", thread)
	}
	return nil
}

func workerFilter(pid uint32) code {
	return filter(
		among(allow,
			unix.SYS_READ, unix.SYS_WRITE, unix.SYS_FUTEX, unix.SYS_EPOLL_PWAIT, unix.SYS_NANOSLEEP,
			unix.SYS_READV, unix.SYS_WRITEV, unix.SYS_PREAD64, unix.SYS_LSEEK, unix.SYS_FSTAT, unix.SYS_CLOSE,
			unix.SYS_PPOLL, unix.SYS_PSELECT6, unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT2,
			unix.SYS_EVENTFD2,
			unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE, unix.SYS_MREMAP, unix.SYS_BRK,
			unix.SYS_MINCORE, unix.SYS_MEMBARRIER,
			unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK,
			unix.SYS_RESTART_SYSCALL,
			unix.SYS_GETPID, unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY,
			unix.SYS_RSEQ, unix.SYS_SET_ROBUST_LIST, unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
			unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_GETTIMEOFDAY, unix.SYS_SETITIMER,
			unix.SYS_TIMER_CREATE, unix.SYS_TIMER_SETTIME, unix.SYS_TIMER_DELETE,
			unix.SYS_GETRANDOM, unix.SYS_GETRUSAGE, unix.SYS_GETRLIMIT,
		),
		legacyWorkerRules,
		on(unix.SYS_CLONE, low(0), when(unix.BPF_JSET, unix.CLONE_THREAD, allow), refuse),
		on(unix.SYS_CLONE3, absent),
		on(unix.SYS_TGKILL, low(0), among(allow, pid), refuse),
		on(unix.SYS_KILL, low(0), among(allow, pid), refuse),
		// F_SETOWN would have the kernel signal another process.
		on(unix.SYS_FCNTL, low(1), among(allow, unix.F_GETFD, unix.F_SETFD, unix.F_GETFL, unix.F_SETFL), refuse),
		on(unix.SYS_PRCTL, low(0), among(allow, unix.PR_SET_VMA), refuse),
		on(unix.SYS_PRLIMIT64, // only with a null pointer for the new limit
			low(2), unless(unix.BPF_JEQ, 0, refuse), high(2), unless(unix.BPF_JEQ, 0, refuse), allow),
		refuse,
	)
}
