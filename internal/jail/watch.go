package jail

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/limits"
)

// Memory is watched, not capped: an ordinary user cannot count on a cgroup,
// and address-space limits stop numerical libraries that use very little.
const (
	watchInterval = 20 * time.Millisecond
	slowInterval  = 250 * time.Millisecond // for a frozen sandbox, and for the workspace

	// maxFiles bounds what takes no space by a folder's measure, but does in the kernel.
	maxFiles = 100_000
	// fileOverhead is what an entry of the workspace counts for, beside its content.
	fileOverhead = 1 << 10
)

// every calls check at each interval until it returns false or ctx ends.
func every(ctx context.Context, interval time.Duration, check func() bool) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if !check() {
				return
			}
		}
	}
}

// exceeded returns the limit that the sandbox is over, or nil.
func (u usage) exceeded(maxMemory int64) *limits.Error {
	switch {
	case maxMemory != limits.Unlimited && u.memory(false) > maxMemory && u.memory(true) > maxMemory:
		return cell.OutOfMemory(maxMemory)
	case u.files > maxFiles:
		return &limits.Error{Kind: limits.Size, Message: fmt.Sprintf("the cell made more than %d files", maxFiles)}
	}
	return nil
}

func (r *run) watch(ctx context.Context) {
	every(ctx, watchInterval, func() bool {
		limit := r.usage().exceeded(r.maxMemory)
		if limit != nil {
			r.gate.Stop(limit)
			r.kill()
		}
		return limit == nil
	})
}

// workspaceIsOver reports whether the cell has grown the workspace past the
// limit. One that finds it there already may run, so that it can delete files.
func (r *run) workspaceIsOver(ctx context.Context) bool {
	return r.workspace != "" && r.maxDisk != limits.Unlimited && folderSize(ctx, r.workspace) > max(r.maxDisk, r.workspaceSize)
}

func (r *run) watchWorkspace(ctx context.Context) {
	every(ctx, slowInterval, func() bool {
		over := r.workspaceIsOver(ctx)
		if over {
			r.gate.Stop(cell.TooLarge("the workspace", r.maxDisk))
		}
		return !over
	})
}

func folderSize(ctx context.Context, dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += fileOverhead + info.Size()
			}
		}
		return ctx.Err()
	})
	return size
}

// guard ends a frozen sandbox that stirs, as a timer's SIGCONT can make it. It returns how to stop guarding.
func (in *instance) guard(maxMemory int64) (stop func()) {
	ctx, cancel := context.WithCancel(in.ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		every(ctx, slowInterval, func() bool {
			if u := in.usage(); u.running || u.exceeded(maxMemory) != nil {
				in.kill()
			}
			return in.alive()
		})
	}()
	return func() { cancel(); <-stopped }
}
