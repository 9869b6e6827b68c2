//go:build !linux

package jail

import (
	"context"
	"fmt"
	"runtime"
)

// openFlags has nothing to add: no working directory is ever read here.
const openFlags = 0

type unsupported struct{}

func newBackend(string) backend { return unsupported{} }

func (unsupported) check() error {
	return fmt.Errorf("the sandbox needs Linux, and this is %s; run Sluice in a Linux virtual machine, or use JavaScript", runtime.GOOS)
}

func (u unsupported) start(context.Context, spec) (box, error) { return nil, u.check() }
