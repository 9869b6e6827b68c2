package jail

import (
	"context"
	"encoding/hex"
	"strings"
	"sync/atomic"
)

// kernelModules are the files that every Python sandbox can import.
var kernelModules = []string{"sluice_kernel.py", "sluice_host.py", "sluice_listen.py", "sluice_loop.py", "sluice_report.py", "sluice_values.py"}

// bytecode is the kernel, compiled once on the host. Compiling it in every
// sandbox is a large part of what a run costs beyond the interpreter.
type bytecode struct {
	wanted atomic.Bool
	files  once[map[string][]byte]
}

// get returns cache files by their names in supportDir. The first call returns
// none, since a command that runs one cell would gain nothing. Python does without them.
func (b *bytecode) get(ctx context.Context, python string) map[string][]byte {
	if !b.wanted.Swap(true) {
		return nil
	}
	files, _ := b.files.get(ctx, func() (map[string][]byte, error) {
		args := []string{"-I", "-S", "-c", string(guestFile("precompile.py"))}
		for _, name := range kernelModules {
			args = append(args, supportDir+"/"+name, string(guestFile(name)))
		}
		lines, _ := ask(ctx, python, args...) // a failure is kept as no files, and not tried again
		files := map[string][]byte{}
		for _, line := range lines {
			name, digits, _ := strings.Cut(line, " ")
			if content, err := hex.DecodeString(digits); err == nil && strings.HasPrefix(name, "__pycache__/") {
				files[name] = content
			}
		}
		return files, context.Cause(ctx)
	})
	return files
}
