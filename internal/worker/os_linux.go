package worker

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// executable still names this program after its file has been replaced.
func executable() (string, error) { return "/proc/self/exe", nil }

// capMemory has the kernel refuse more than allowance bytes beyond what is already mapped.
func capMemory(allowance int64) bool {
	// A crash at the cap must not write the session's data to a core file.
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return false
	}
	_, rest, _ := strings.Cut(string(status), "VmData:")
	field, _, _ := strings.Cut(rest, "kB")
	kib, err := strconv.ParseUint(strings.TrimSpace(field), 10, 64)
	if err != nil {
		return false
	}
	most := kib<<10 + uint64(allowance)*raceFactor
	return unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: most, Max: most}) == nil
}

// widen lets a large result cross a pipe in few turns. The default size
// works too, and a larger one would eat into the allowance that all of a user's pipes share.
func widen(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, 256<<10) }
