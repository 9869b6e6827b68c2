//go:build !linux

package testenv

import (
	"os/user"
	"syscall"
)

func childOfTest(*user.User) *syscall.SysProcAttr { return nil }
