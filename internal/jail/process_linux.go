package jail

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// openFlags make it safe to open what a cell has left: no link is followed, and no pipe blocks.
const openFlags = unix.O_NOFOLLOW | unix.O_NONBLOCK

const maxStartupText = 2 << 10

// process is a bwrap process with all that runs under it.
type process struct {
	conn, port, info, output *os.File

	cmd    *exec.Cmd   // nil until it has started
	first  *os.Process // process 1 inside, whose end is everyone's
	main   string      // the program's number inside
	exited chan struct{}

	proc    *os.Root
	scratch map[string]*os.Root
	bell    *os.File

	reading sync.Mutex // keeps the output in order
	buffer  [32 << 10]byte
	sink    io.Writer
}

// spawn starts bwrap on a thread that lasts as long as it does, because
// --die-with-parent follows the thread, not the process.
func (p *process) spawn(cmd *exec.Cmd, mounts []mount) error {
	started := make(chan error)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C is the host's to pass on
	go onSpareThread(func() {
		err := dropRoot(cmd, mounts)
		if err == nil {
			err = cmd.Start()
		}
		started <- err
		if err == nil {
			_ = cmd.Wait() // exitCode reads the outcome
			close(p.exited)
		}
	})
	if err := <-started; err != nil {
		return err
	}
	p.cmd = cmd
	return nil
}

// onSpareThread runs f on a thread that ends with it, so f may change the
// thread. That cannot be the main thread, which Go never ends.
func onSpareThread(f func()) {
	runtime.LockOSThread()
	if unix.Gettid() != unix.Getpid() {
		f()
		return
	}
	defer runtime.UnlockOSThread()
	elsewhere := make(chan struct{})
	go onSpareThread(func() { close(elsewhere); f() })
	<-elsewhere
}

// attach takes hold of the sandbox's folders while only boot.sh has run in it, then lets the program go.
func (p *process) attach(ctx context.Context) error {
	stop := context.AfterFunc(ctx, func() { _ = p.conn.SetReadDeadline(time.Now()) })
	defer stop()
	var info struct {
		PID int `json:"child-pid"`
	}
	if json.NewDecoder(p.info).Decode(&info) == nil && info.PID > 0 {
		p.first, _ = os.FindProcess(info.PID) // never fails on Linux
	}
	line := make([]byte, 16)
	n, err := p.conn.Read(line)
	if !stop() {
		return context.Cause(ctx)
	}
	if err != nil || p.first == nil {
		return p.whyNotStarted()
	}
	p.main = strings.TrimSpace(string(line[:n]))
	if err := p.openFolders("/proc/" + strconv.Itoa(info.PID) + "/root"); err != nil {
		return asRoot(err)
	}
	go p.pump()
	_, err = p.conn.WriteString("\n")
	return err
}

func (p *process) whyNotStarted() error {
	p.kill()
	var said bytes.Buffer
	p.sink = &said
	p.flush()
	said.Truncate(min(said.Len(), maxStartupText))
	if said.Len() == 0 {
		return fmt.Errorf("%s ended with code %d and no message", p.cmd.Path, p.exitCode())
	}
	return diagnose(strings.TrimSpace(said.String()))
}

func (p *process) openFolders(root string) (err error) {
	p.scratch = map[string]*os.Root{}
	for _, dir := range scratchDirs {
		opened, err := os.OpenRoot(root + dir)
		if err != nil {
			return err
		}
		p.scratch[dir] = opened
	}
	if p.proc, err = os.OpenRoot(root + "/proc"); err != nil {
		return err
	}
	p.bell, err = p.openPipe("bell", os.O_RDWR)
	return err
}

// pump copies output until the pipe ends. It yields after each read, so that a flood cannot hold up close.
func (p *process) pump() {
	raw, err := p.output.SyscallConn()
	for more := true; more && err == nil; {
		err = raw.Read(func(fd uintptr) bool {
			n, err := p.copyOutput(fd)
			more = n != 0
			return !errors.Is(err, unix.EAGAIN)
		})
	}
}

func (p *process) copyOutput(fd uintptr) (int, error) {
	p.reading.Lock()
	defer p.reading.Unlock()
	n, err := unix.Read(int(fd), p.buffer[:])
	if n > 0 {
		_, _ = p.sink.Write(p.buffer[:n]) // a sink that fails must not block the cell
	}
	return n, err
}

func (p *process) flush() {
	const mostInAPipe = 1 << 20
	if raw, err := p.output.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // fails only once closed
			for total, n := 0, 1; n > 0 && total <= mostInAPipe; total += n {
				n, _ = p.copyOutput(fd)
			}
		})
	}
}

func (p *process) listener() (net.Listener, error) {
	raw, err := p.port.SyscallConn()
	if err != nil {
		return nil, err
	}
	var size int
	rights := make([]byte, unix.CmsgSpace(4))
	if err := raw.Read(func(fd uintptr) bool {
		_, size, _, _, err = unix.Recvmsg(int(fd), make([]byte, 1), rights, unix.MSG_CMSG_CLOEXEC)
		return !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR)
	}); err != nil {
		return nil, err
	}
	messages, _ := unix.ParseSocketControlMessage(rights[:max(size, 0)])
	for _, message := range messages {
		if fds, _ := unix.ParseUnixRights(&message); len(fds) > 0 {
			file := os.NewFile(uintptr(fds[0]), "proxy")
			listener, err := net.FileListener(file)
			return listener, cmp.Or(err, file.Close())
		}
	}
	return nil, errors.New("the sandbox sent no port")
}

func (p *process) control() io.ReadWriter { return p.conn }
func (p *process) work() *os.Root         { return p.scratch[workDir] }
func (p *process) done() <-chan struct{}  { return p.exited }

func (p *process) exitCode() int {
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalBase + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}

// kill goes for process 1: the kernel then ends all the others before bwrap hears of it.
func (p *process) kill() {
	select {
	case <-p.exited:
		return
	default:
	}
	_ = cmp.Or(p.first, p.cmd.Process).Kill() // fails only when it has ended
	<-p.exited
}

func (p *process) close() {
	if p.cmd != nil {
		p.kill()
	}
	for _, file := range []*os.File{p.conn, p.port, p.info, p.output, p.bell} {
		file.Close()
	}
	for _, dir := range p.scratch {
		dir.Close()
	}
	if p.proc != nil {
		p.proc.Close()
	}
	if p.first != nil {
		_ = p.first.Release()
	}
}
