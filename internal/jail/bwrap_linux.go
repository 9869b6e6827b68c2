package jail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/internal/seccomp"
	"github.com/sluice/sluice/limits"
)

// systemSettings is the part of /etc and /var that interpreters need. It holds no secrets.
var systemSettings = sync.OnceValue(func() (paths []string) {
	for _, pattern := range []string{
		"/etc/ld.so.cache", "/etc/alternatives", "/etc/fonts", "/etc/matplotlibrc", "/etc/mime.types",
		"/etc/protocols", "/etc/services", "/etc/R", "/etc/python3.*", "/etc/crypto-policies",
		"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/pki/tls/certs",
		"/etc/pki/ca-trust/extracted", "/etc/ca-certificates/extracted",
		"/var/cache/fontconfig", "/var/lib/gems",
	} {
		found, _ := filepath.Glob(pattern) // the patterns are well formed
		paths = append(paths, found...)
	}
	return paths
})

// madeUpSettings stand in for the host's own.
var madeUpSettings = map[string]string{
	"/etc/passwd": "sandbox:x:1000:1000::/tmp:/bin/bash\n",
	"/etc/group":  "sandbox:x:1000:\n",
	"/etc/hosts":  "127.0.0.1 localhost sandbox\n",
}

// scratchDirs are the sandbox's own writable folders.
var scratchDirs = []string{workDir, "/tmp", "/dev/shm", callsDir}

type bubblewrap struct{ program string }

func newBackend(program string) backend { return bubblewrap{cmp.Or(program, "bwrap")} }

func (b bubblewrap) check() error {
	if _, err := exec.LookPath(b.program); err != nil {
		return fmt.Errorf("the sandbox needs bubblewrap, and %s was not found; install it (Debian, Ubuntu: apt install bubblewrap)", b.program)
	}
	return nil
}

func (b bubblewrap) start(ctx context.Context, s spec) (box, error) {
	if err := b.check(); err != nil {
		return nil, err
	}
	p := &process{sink: s.output, exited: make(chan struct{})}
	l := &launch{}
	cmd, err := b.command(p, l, s)
	if err == nil {
		err = p.spawn(cmd, s.mounts)
	}
	l.closeFiles() // or the pipes would never reach their end
	if err == nil {
		err = p.attach(ctx)
	}
	if err != nil {
		p.close()
		return nil, fmt.Errorf("the sandbox cannot start: %w", err)
	}
	return p, nil
}

func (b bubblewrap) command(p *process, l *launch, s spec) (*exec.Cmd, error) {
	filter, err := seccomp.SandboxFilter()
	if err != nil {
		return nil, err
	}
	p.conn, p.port = l.socket(), l.socket() // descriptors 3 and 4, as boot.sh expects
	p.info = l.socket()
	l.add("--info-fd", l.last())
	if p.output, l.output, err = os.Pipe(); err != nil {
		return nil, err
	}
	l.fail(l.output.Chmod(0o622)) // so that /dev/stdout opens for another user
	l.add("--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--hostname", "sandbox",
		"--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1", "--seccomp", l.data(filter))
	l.system()
	l.scratch(s.maxDisk)
	l.contents(s)
	l.add("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", workDir)

	fileKiB := s.maxDisk
	if fileKiB > 0 {
		fileKiB = (fileKiB + 1023) >> 10
	}
	// Options go by descriptor, so that no host path shows in a process list.
	options := l.data([]byte(strings.Join(l.args, "\x00") + "\x00"))
	cmd := exec.Command(b.program, append([]string{"--args", options, "--", "bash", supportDir + "/boot.sh",
		ulimit(int64(s.maxProcesses)), ulimit(fileKiB), s.network}, s.argv...)...)
	cmd.Env, cmd.Dir = []string{}, "/"
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = l.output, l.output, l.files
	return cmd, l.err
}

func ulimit(n int64) string {
	if n == limits.Unlimited {
		return "unlimited"
	}
	return strconv.FormatInt(n, 10)
}

// launch gathers bwrap's options and the descriptors that it inherits, and keeps the first error.
type launch struct {
	args   []string
	files  []*os.File
	output *os.File
	err    error
}

func (l *launch) add(args ...string) {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.ContainsRune(arg, 0) }) {
		l.fail(errors.New("a path or setting holds a NUL byte"))
	}
	l.args = append(l.args, args...)
}

func (l *launch) fail(err error) { l.err = cmp.Or(l.err, err) }

// last is the child's number for the descriptor that was added last.
func (l *launch) last() string { return strconv.Itoa(2 + len(l.files)) }

func (l *launch) closeFiles() {
	for _, file := range append(l.files, l.output) {
		file.Close()
	}
}

// data returns a descriptor from which the child can read content.
func (l *launch) data(content []byte) string {
	fd, err := unix.MemfdCreate("sluice", unix.MFD_CLOEXEC)
	if err != nil {
		l.fail(err)
		return ""
	}
	file := os.NewFile(uintptr(fd), "data")
	l.files = append(l.files, file)
	_, err = file.WriteAt(content, 0)
	l.fail(err)
	return l.last()
}

// socket returns the host's end of a new connection to the child.
func (l *launch) socket() *os.File {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		l.fail(err)
		return nil
	}
	l.fail(unix.SetNonblock(fds[0], true))
	l.files = append(l.files, os.NewFile(uintptr(fds[1]), "guest"))
	return os.NewFile(uintptr(fds[0]), "sandbox")
}

func (l *launch) system() {
	for _, dir := range systemDirs {
		if target, err := os.Readlink(dir); err == nil {
			l.add("--symlink", target, dir)
		} else {
			l.add("--ro-bind-try", dir, dir)
		}
	}
	for _, setting := range systemSettings() {
		l.add("--ro-bind-try", setting, setting)
	}
	l.add("--proc", "/proc", "--dev", "/dev")
}

func (l *launch) scratch(size int64) {
	for _, dir := range scratchDirs {
		if dir == callsDir {
			l.add("--size", "4096")
		} else if size != limits.Unlimited {
			l.add("--size", strconv.FormatInt(size, 10))
		}
		l.add("--tmpfs", dir)
	}
}

func (l *launch) contents(s spec) {
	for name, content := range madeUpSettings {
		l.add("--perms", "0444", "--file", l.data([]byte(content)), name)
	}
	for name, content := range s.files {
		l.add("--perms", "0555", "--file", l.data(content), path.Join(supportDir, name))
	}
	for i, m := range s.mounts {
		option := "--ro-bind"
		if m.writable {
			option = "--bind"
		}
		l.add(option, source(i, m), m.guest)
	}
	for _, entry := range s.env {
		name, value, _ := strings.Cut(entry, "=")
		l.add("--setenv", name, value)
	}
}
