package testenv

import (
	"os/user"
	"syscall"
)

// childOfTest makes a process run as owner, if not nil, and end even when the test is killed.
func childOfTest(owner *user.User) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if owner != nil {
		uid, gid := ids(owner)
		attr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	return attr
}
