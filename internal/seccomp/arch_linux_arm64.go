package seccomp

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// This architecture has none of the older calls.
var (
	legacyWorkerRules  code
	legacySandboxRules []code
)
