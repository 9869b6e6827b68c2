//go:build amd64 || arm64

package seccomp

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	newNamespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	setID   = unix.S_ISUID | unix.S_ISGID
	creates = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY

	// Calls added after this one are reported absent, so that the deny list does not age.
	newestReviewed = unix.SYS_FCHMODAT2
)

// SandboxFilter returns the compiled filter for programs in the OS sandbox.
// Interpreters need too much for an allowlist, so it denies what reaches
// rarely used parts of the kernel, other processes, or memory nobody counts.
func SandboxFilter() ([]byte, error) {
	families := slices.Concat(low(0), among(allow, unix.AF_UNIX, unix.AF_INET, unix.AF_INET6),
		verdict(unix.SECCOMP_RET_ERRNO|uint32(unix.EAFNOSUPPORT)))
	return binary.Append(nil, binary.LittleEndian, filter(
		when(unix.BPF_JGT, newestReviewed, absent),
		among(refuse,
			unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PROCESS_MADVISE,
			unix.SYS_PIDFD_GETFD, unix.SYS_KCMP,
			unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT, unix.SYS_OPEN_TREE,
			unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN, unix.SYS_FSCONFIG, unix.SYS_FSMOUNT, unix.SYS_FSPICK,
			unix.SYS_MOUNT_SETATTR, unix.SYS_UNSHARE, unix.SYS_SETNS,
			unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
			unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_FANOTIFY_INIT,
			unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
			unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_NAME_TO_HANDLE_AT, unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD,
			unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE, unix.SYS_KEXEC_LOAD,
			unix.SYS_KEXEC_FILE_LOAD, unix.SYS_REBOOT, unix.SYS_SWAPON, unix.SYS_SWAPOFF, unix.SYS_ACCT,
			unix.SYS_SYSLOG, unix.SYS_VMSPLICE,
		),
		// Callers of these have another way. The first four hold memory outside any process.
		among(absent,
			unix.SYS_MEMFD_CREATE, unix.SYS_MEMFD_SECRET, unix.SYS_SHMGET, unix.SYS_MSGGET,
			unix.SYS_SEMGET, unix.SYS_CLONE3, unix.SYS_OPENAT2,
		),
		on(unix.SYS_CLONE, low(0), when(unix.BPF_JSET, newNamespaces, refuse), allow),
		on(unix.SYS_SOCKET, families),
		on(unix.SYS_SOCKETPAIR, families),
		on(unix.SYS_IOCTL, low(1), among(refuse, unix.TIOCSTI, unix.TIOCLINUX), allow),
		noSetID(unix.SYS_FCHMOD, 1), noSetID(unix.SYS_FCHMODAT, 2), noSetID(unix.SYS_FCHMODAT2, 2),
		noSetID(unix.SYS_MKNODAT, 2), noSetIDOnCreate(unix.SYS_OPENAT, 2),
		slices.Concat(legacySandboxRules...),
		allow,
	))
}

// noSetID keeps a cell from leaving a set-user-ID program in a writable host folder.
func noSetID(call, modeArg uint32) code {
	return on(call, low(modeArg), when(unix.BPF_JSET, setID, refuse), allow)
}

// noSetIDOnCreate is noSetID for open, whose mode follows its flags and counts only for a new file.
func noSetIDOnCreate(call, flagsArg uint32) code {
	return on(call, low(flagsArg), unless(unix.BPF_JSET, creates, allow),
		low(flagsArg+1), when(unix.BPF_JSET, setID, refuse), allow)
}
