//go:build amd64 || arm64

package seccomp

import (
	"slices"

	"golang.org/x/sys/unix"
)

// code is a run of BPF instructions in which every path ends in a verdict.
type code = []unix.SockFilter

// Offsets in struct seccomp_data. Both architectures are little-endian.
const (
	numberOffset = 0
	archOffset   = 4
	argsOffset   = 16

	x32Bit = 0x40000000 // marks the calls of a second ABI that shares amd64's architecture value
)

var (
	allow  = verdict(unix.SECCOMP_RET_ALLOW)
	kill   = verdict(unix.SECCOMP_RET_KILL_PROCESS)
	refuse = verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM))
	// absent makes libc fall back to an older call, whose arguments a filter can read.
	absent = verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))
)

func verdict(action uint32) code { return code{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func load(offset uint32) code {
	return code{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// low and high load the halves of an argument.
func low(arg uint32) code  { return load(argsOffset + 8*arg) }
func high(arg uint32) code { return load(argsOffset + 8*arg + 4) }

// when runs then if the loaded word passes the test, and otherwise goes on.
func when(test uint16, operand uint32, then code) code {
	return append(code{{Code: unix.BPF_JMP | test | unix.BPF_K, K: operand, Jf: uint8(len(then))}}, then...)
}

// unless runs then if the loaded word fails the test, and otherwise goes on.
func unless(test uint16, operand uint32, then code) code {
	return append(code{{Code: unix.BPF_JMP | test | unix.BPF_K, K: operand, Jt: uint8(len(then))}}, then...)
}

// among runs then if the loaded word is one of values, and otherwise goes on.
func among(then code, values ...uint32) code {
	var out code
	for _, value := range values {
		out = append(out, when(unix.BPF_JEQ, value, then)...)
	}
	return out
}

// on applies the steps, which must end in a verdict, to one system call.
func on(call uint32, steps ...code) code { return among(slices.Concat(steps...), call) }

// filter joins rules behind the checks that no other ABI, with other call numbers, is in use.
func filter(rules ...code) code {
	return slices.Concat(
		load(archOffset), unless(unix.BPF_JEQ, auditArch, kill),
		load(numberOffset), when(unix.BPF_JGE, x32Bit, absent),
		slices.Concat(rules...),
	)
}
