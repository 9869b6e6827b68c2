package jail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/proxy"
	"github.com/sluice/sluice/limits"
)

const (
	// interruptGrace is how long a session's Python has to heed SIGINT.
	interruptGrace = 2 * time.Second

	signalBase     = 128 // a shell's exit code for death by a signal, less its number
	fileSizeSignal = 25  // SIGXFSZ
)

// run is one cell in one sandbox.
type run struct {
	*instance
	gate          *gate.Gate
	code          string
	policy        *proxy.Policy
	maxMemory     int64
	maxDisk       int64
	workspace     string // on the host; empty for none
	workspaceSize int64  // before the cell
	keep          bool   // Python should live on
	stoppedAt     int    // the line at which Python was interrupted
}

// execute returns with the sandbox dead or, if it is to be kept, frozen.
func (r *run) execute() (Outcome, error) {
	ctx, stop := context.WithCancel(r.gate.Context())
	r.proxy.Apply(ctx, r.policy)
	r.proxyStarted.Do(func() { r.services.Go(r.serveProxy) })
	watching, stopWatching := context.WithCancel(context.Background()) // also while an interrupt is heeded
	var helpers sync.WaitGroup
	helpers.Go(func() { r.watch(watching) })
	if r.workspace != "" {
		helpers.Go(func() { r.watchWorkspace(ctx) })
	}
	helpers.Go(func() {
		r.serveCommands(ctx, func(req request, answer respond) { serve(r.gate, "bash", req, answer) })
	})

	var out Outcome
	if r.incoming == nil {
		out.Outcome = r.awaitExit(ctx)
	} else {
		out.Outcome = r.converse(ctx)
	}
	cause := context.Cause(ctx)
	stop()
	switch {
	case r.keep:
		if !r.freeze() {
			r.kill()
		}
	case !r.letExit():
		out.Notes = append(out.Notes, "threads that the cell did not join were still running, and were stopped")
	}
	stopWatching()
	helpers.Wait()
	r.flush()
	r.output.redirect(nil)
	if cause == nil && r.workspaceIsOver(r.gate.Context()) { // a short cell ends before the first measurement
		cause = cell.TooLarge("the workspace", r.maxDisk)
	}
	return r.conclude(out, cause)
}

func (r *run) conclude(out Outcome, cause error) (Outcome, error) {
	if limit, ok := errors.AsType[*limits.Error](cause); ok {
		out.Outcome, cause = cell.Outcome{Failure: cell.Stopped(limit)}, nil
		out.Failure.Line = r.stoppedAt
	}
	if out.BlockedHosts = r.policy.Blocked(); len(out.BlockedHosts) > 0 {
		out.Notes = append(out.Notes, "blocked, not among the allowed hosts: "+strings.Join(out.BlockedHosts, ", "))
	}
	if r.usage().full {
		out.Notes = append(out.Notes, "a folder reached its limit of "+cell.Size(r.maxDisk)+", so files may be cut short")
	}
	return out, cause
}

// letExit gives a Python that has answered the time to close its files, as at the end of any script.
// It returns false if that time ran out.
func (r *run) letExit() bool {
	defer r.kill()
	select {
	case <-r.done():
	case <-r.gate.Context().Done():
	case <-time.After(cell.Grace):
		return false
	}
	return true
}

func (r *run) awaitExit(ctx context.Context) cell.Outcome {
	select {
	case <-ctx.Done():
		r.kill()
		return cell.Outcome{}
	case <-r.done():
	}
	switch code := r.exitCode(); {
	case code == 0:
		return cell.Outcome{}
	case code == signalBase+fileSizeSignal && r.maxDisk > 0:
		return cell.Outcome{Failure: cell.Stopped(cell.TooLarge("a file", r.maxDisk))}
	case code > signalBase && code < signalBase+32 && r.incoming != nil:
		return failed(cell.Crash, fmt.Sprintf("Python died (%v)", syscall.Signal(code-signalBase)))
	default:
		return failed(cell.Exit, fmt.Sprintf("exit code %d", code))
	}
}

func failed(kind, message string) cell.Outcome {
	return cell.Outcome{Failure: &cell.Failure{Kind: kind, Message: message}}
}

// converse gives the kernel the cell, and serves it until it has an outcome.
func (r *run) converse(ctx context.Context) cell.Outcome {
	send := func(frame []byte) {
		select {
		case r.outgoing <- frame:
		case <-ctx.Done():
		}
	}
	start, _ := json.Marshal(assignment{Code: r.code, Names: bareNames(r.gate), Last: !r.keep}) // strings cannot fail
	send(append(start, '\n'))
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case got := <-r.incoming:
			switch {
			case errors.Is(got.err, errFrameSize):
				r.gate.Stop(errFrameSize)
				r.kill()
			case errors.Is(got.err, errBadFrame):
				r.kill()
				return failed(cell.Crash, got.err.Error())
			case got.err != nil || got.frame.Op == "":
				return r.awaitExit(ctx)
			case got.frame.Op == opDone:
				return noteOmissions(r.code, suggestTools(r.gate, r.code, got.frame.outcome()))
			default:
				serve(r.gate, Python, got.frame, func(res response) { send(res.forKernel()) })
			}
		}
	}
	if !r.keep || !r.heedsInterrupt() {
		r.kill()
	}
	return cell.Outcome{}
}

// heedsInterrupt ends the cell and all its processes, and reports whether Python lived through that.
func (r *run) heedsInterrupt() bool {
	r.interrupt()
	r.killOthers()
	deadline := time.After(interruptGrace)
	for {
		select {
		case <-deadline:
			return false
		case got := <-r.incoming:
			if got.frame.Op == "" {
				return false
			}
			if got.frame.Op == opDone {
				r.stoppedAt = got.frame.Line
				r.killOthers()
				return true
			}
		}
	}
}
