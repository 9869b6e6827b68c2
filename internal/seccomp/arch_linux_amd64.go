package seccomp

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// Rules for calls that newer architectures lack.
var (
	legacyWorkerRules = among(allow,
		unix.SYS_POLL, unix.SYS_SELECT, unix.SYS_EPOLL_WAIT, unix.SYS_ARCH_PRCTL, unix.SYS_TIME)
	legacySandboxRules = []code{
		among(refuse, unix.SYS_IOPL, unix.SYS_IOPERM, unix.SYS_MODIFY_LDT, unix.SYS_USELIB),
		noSetID(unix.SYS_CHMOD, 1), noSetID(unix.SYS_CREAT, 1), noSetID(unix.SYS_MKNOD, 1),
		noSetIDOnCreate(unix.SYS_OPEN, 1),
	}
)
