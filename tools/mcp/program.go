package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// How long a program gets to leave once its input is closed, and then once it is told to.
const (
	exitPatience      = 500 * time.Millisecond
	terminatePatience = time.Second
)

// program carries a session over the standard streams of a process.
type program struct {
	server Server
	stderr *tail
	exited chan struct{} // closed when the process and its group are gone
	status error         // set before exited is closed
	forced atomic.Bool   // we ended it, so its status says nothing

	mu       sync.Mutex // orders Connect and release
	released bool
	conn     *pipeConn
	group    *group
}

func newProgram(server Server, stderr io.Writer) *program {
	return &program{server: server, stderr: &tail{also: stderr}, exited: make(chan struct{})}
}

// Connect implements sdk.Transport.
func (p *program) Connect(context.Context) (sdk.Connection, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.released {
		return nil, errClosed
	}
	if dir := p.server.Dir; dir != "" {
		if _, err := os.Stat(dir); err != nil { // exec would blame the command
			return nil, fmt.Errorf("its working directory: %w", err)
		}
	}
	cmd := p.command()
	// The output's pipe is our own, because Wait would close exec's with the last answers unread.
	output, childOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childOutput.Close()
	cmd.Stdout = childOutput
	input, err := cmd.StdinPipe()
	if err == nil {
		p.group, err = startGroup(cmd)
	}
	if err != nil {
		_ = output.Close()
		return nil, err
	}
	p.conn = newPipeConn(input, output, p.stderr)
	go func() {
		_ = cmd.Wait()
		p.status = errors.New(cmd.ProcessState.String())
		p.group.close()
		_ = output.SetReadDeadline(time.Now().Add(time.Second)) // a process that left the group may hold it open
		close(p.exited)
	}()
	return &recordedConn{Connection: p.conn}, nil
}

func (p *program) command() *exec.Cmd {
	cmd := exec.Command(p.locate(), p.server.Args...)
	cmd.Dir = p.server.Dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "SLUICE_") })
	for name, value := range p.server.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Stderr = p.stderr
	cmd.WaitDelay = 100 * time.Millisecond
	return cmd
}

// locate finds a bare command on the server's own PATH, which exec would ignore.
func (p *program) locate() string {
	name := p.server.Command
	if filepath.Base(name) != name {
		return name
	}
	for _, dir := range filepath.SplitList(p.server.Env["PATH"]) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return found
		}
	}
	return name
}

func (p *program) release(goodbye func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.released = true
	if p.conn != nil {
		_ = p.conn.Close()
		if !p.exitsWithin(exitPatience) {
			p.forced.Store(true)
			p.group.terminate()
			if !p.exitsWithin(terminatePatience) {
				p.group.kill()
				<-p.exited
			}
		}
		p.conn.wait()
	}
	goodbye()
}

func (p *program) exitsWithin(patience time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(patience):
		return false
	}
}

func (p *program) explain(err error) error {
	p.mu.Lock()
	conn := p.conn
	p.mu.Unlock()
	switch {
	case conn == nil:
		return err
	case conn.overflowed.Load():
		err = errTooLarge
	case refusal(err) == nil && p.exitsWithin(100*time.Millisecond) && !p.forced.Load():
		err = p.status
	}
	return withStderr(err, p.stderr.String())
}

// tail keeps the end of what is written to it.
type tail struct {
	also io.Writer
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 1 << 10
	if t.also != nil {
		_, _ = t.also.Write(p)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-keep):]...)
	t.text = t.text[max(0, len(t.text)-keep):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.text), ""))
}

// stderrError adds a program's last words to an error. They are for the
// operator and not for the model, since a log can hold credentials.
type stderrError struct {
	err    error
	stderr string
}

func (e *stderrError) Unwrap() error { return e.err }

func (e *stderrError) Error() string {
	return e.err.Error() + "; it wrote:\n    " + strings.ReplaceAll(e.stderr, "\n", "\n    ")
}

func withStderr(err error, stderr string) error {
	if stderr == "" {
		return err
	}
	return &stderrError{err, stderr}
}

func stderrOf(err error) string {
	if e, ok := errors.AsType[*stderrError](err); ok {
		return e.stderr
	}
	return ""
}

func withoutStderr(err error) error {
	if e, ok := errors.AsType[*stderrError](err); ok {
		return e.err
	}
	return err
}
