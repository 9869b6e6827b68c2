// Package worker runs the engine in a process of its own, where a script's
// memory can be capped and any computation can be killed. The process is the
// host's own executable, started again and taken over by this package's init.
package worker

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/journal"
	"github.com/sluice/sluice/internal/wire"
)

const (
	startPatience = 20 * time.Second
	exitPatience  = time.Second
	stderrKept    = 4 << 10
)

// Options say how to start a worker.
type Options struct {
	Path      string // "" for this executable
	InProcess bool
	MaxMemory int64
}

// Handler gets what a running script sends out.
type Handler interface {
	// Call is told whether more of the turn has already arrived.
	Call(tool string, args []byte, more bool)
	Ask(question journal.Question, text string) journal.Answer
	Print(text []byte)
}

// Worker is the host's handle on one worker. Kill may be called from any goroutine, the rest from one at a time.
type Worker struct {
	MaxMemory int64
	// Swollen says that it should serve no further user.
	Swollen bool

	conn   *wire.Conn
	pipes  []io.Closer
	cmd    *exec.Cmd // nil in process
	stderr head
	exited chan struct{}
	killed atomic.Bool
}

// Start starts a worker and shakes hands with it.
func Start(options Options) (*Worker, error) {
	w := &Worker{MaxMemory: options.MaxMemory, exited: make(chan struct{})}
	var err error
	if options.InProcess {
		w.startGoroutine()
	} else if err = w.startProcess(options.Path); err != nil {
		return nil, startError(err, "")
	}
	impatient := time.AfterFunc(startPatience, w.Kill)
	defer impatient.Stop()
	if err = w.conn.AwaitGreeting(); err != nil {
		w.Close()
		return nil, startError(err, w.stderr.String())
	}
	return w, nil
}

func startError(err error, stderr string) error {
	if stderr = strings.TrimSpace(stderr); stderr != "" {
		stderr = fmt.Sprintf(" It wrote: %q.", stderr)
	}
	return fmt.Errorf("the JavaScript worker did not start: %w.%s A worker runs the init functions of this program's packages "+
		"without its environment variables. If one cannot bear that, set Config.WorkerPath to a sluice binary of the same version, "+
		"or Config.InProcess for trusted code", err, stderr)
}

func (w *Worker) startGoroutine() {
	fromHost, toWorker := io.Pipe()
	fromWorker, toHost := io.Pipe()
	w.conn, w.pipes = wire.NewConn(fromWorker, toWorker), []io.Closer{toWorker, fromWorker}
	go func() {
		defer close(w.exited)
		newServer(wire.NewConn(fromHost, toHost), nil, w.killed.Load).serve()
	}()
}

func (w *Worker) startProcess(path string) (err error) {
	if path == "" {
		if path, err = executable(); err != nil {
			return err
		}
	}
	fromHost, toWorker, err := os.Pipe()
	if err != nil {
		return err
	}
	defer fromHost.Close()
	fromWorker, toHost, err := os.Pipe()
	if err != nil {
		return errors.Join(err, toWorker.Close())
	}
	defer toHost.Close()
	widen(fromHost)
	w.conn, w.pipes = wire.NewConn(eager(fromWorker), toWorker), []io.Closer{toWorker, fromWorker}
	w.cmd = exec.Command(path, workerFlag, strconv.FormatInt(w.MaxMemory, 10))
	w.cmd.Args[0], w.cmd.Env, w.cmd.SysProcAttr = "sluice-worker", []string{pausingCollector}, detached()
	w.cmd.Stdin, w.cmd.Stdout, w.cmd.Stderr, w.cmd.WaitDelay = fromHost, toHost, &w.stderr, exitPatience
	if err := w.cmd.Start(); err != nil {
		return errors.Join(err, toWorker.Close(), fromWorker.Close())
	}
	go func() {
		defer close(w.exited)
		_ = w.cmd.Wait() // death reads ProcessState
	}()
	return nil
}

// Death is the error of a worker that ended in the middle of a request.
type Death struct {
	cell.Failure
	Killed bool // by Kill, whose caller knows why
}

func (d *Death) Error() string { return d.Message }

// Do sends a request and returns its report. After a death the worker can only be closed.
func (w *Worker) Do(request *wire.Request, handler Handler) (*wire.Message, *Death) {
	err := w.conn.Send(request)
	for err == nil {
		message := new(wire.Message)
		if err = w.conn.Receive(message); err != nil {
			break
		}
		switch {
		case message.Kind == wire.Report:
			w.Swollen = w.Swollen || message.Swollen
			return message, nil
		case handler == nil:
			err = codec.ErrMalformed
		case message.Kind == wire.Call:
			handler.Call(message.Text, message.Data, w.conn.Unread())
		case message.Kind == wire.Print:
			handler.Print(message.Data)
		default:
			err = w.conn.Send(&wire.Request{Op: wire.Answer, Answer: handler.Ask(message.Question, message.Text)})
		}
	}
	return nil, w.death(err)
}

// death works out why the worker stopped answering.
func (w *Worker) death(err error) *Death {
	d := &Death{Failure: cell.Failure{Kind: cell.Crash, Message: "the interpreter's process ended"}, Killed: w.killed.Load()}
	if errors.Is(err, codec.ErrMalformed) || d.Killed || w.cmd == nil {
		w.Kill()
		return d
	}
	select {
	case <-w.exited:
	case <-time.After(exitPatience):
		w.Close()
	}
	stderr := w.stderr.String()
	switch {
	case strings.Contains(stderr, "stack overflow") || strings.Contains(stderr, "stack exceeds"):
		d.Failure = *cell.Stopped(engine.TooDeep())
	case w.cmd.ProcessState.ExitCode() == exitOutOfMemory || isRuntimeDeath(stderr):
		d.Failure = *cell.Stopped(cell.OutOfMemory(w.MaxMemory))
	default:
		d.Message += " (" + w.cmd.ProcessState.String() + ")"
	}
	return d
}

// isRuntimeDeath recognizes the Go runtime giving up. The engine recovers from
// panics, so that means the memory cap, at which Go dies in several ways.
func isRuntimeDeath(stderr string) bool {
	for _, sign := range []string{"fatal error", "out of memory", "cannot allocate", "failed to allocate", "SIGSEGV", "pthread_create"} {
		if strings.Contains(stderr, sign) {
			return true
		}
	}
	return false
}

// Reset drops the interpreter, without waiting.
func (w *Worker) Reset() {
	if w.conn.Send(&wire.Request{Op: wire.Reset}) != nil {
		w.Kill()
	}
}

// Alive reports whether the worker is known not to have ended.
func (w *Worker) Alive() bool {
	select {
	case <-w.exited:
		return false
	default:
		return !w.killed.Load()
	}
}

// Kill ends the worker, and makes Do return. In process it can only interrupt.
func (w *Worker) Kill() {
	if w.killed.Swap(true) {
		return
	}
	if w.cmd != nil {
		_ = w.cmd.Process.Kill() // it may have ended by itself
	}
	for _, pipe := range w.pipes {
		_ = pipe.Close() // nothing is waiting to be written
	}
}

// Close kills the worker and waits for it; in process, not for one that is stuck in a built-in.
func (w *Worker) Close() {
	if w.Kill(); w.cmd != nil {
		<-w.exited
		return
	}
	select {
	case <-w.exited:
	case <-time.After(exitPatience):
	}
}

// head keeps the start of what is written to it.
type head struct {
	mu   sync.Mutex
	text []byte
}

func (h *head) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.text = append(h.text, p[:min(len(p), stderrKept-len(h.text))]...)
	return len(p), nil
}

func (h *head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return string(h.text)
}
