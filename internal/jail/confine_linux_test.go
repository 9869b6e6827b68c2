package jail

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/sandbox"
)

// uniqueNap is an argument for sleep by which its process can be found from outside.
func uniqueNap() string { return fmt.Sprintf("120.%d", rand.Int64()) }

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	must(t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func TestHostIsHidden(t *testing.T) {
	t.Setenv("SLUICE_TEST_SECRET", "env-secret")
	file := writeFile(t, filepath.Join(t.TempDir(), "private"), "file-secret")
	code := "cat " + file + "; env; cat /proc/*/environ; ls /"
	if outside, _ := exec.Command("bash", "-c", "cat "+file+"; env").Output(); !strings.Contains(string(outside), "env-secret") {
		t.Fatal("the control does not see the environment")
	}
	j := newJail(t, sandbox.Config{})
	bash(t, j, code).has("HOME=/tmp", "usr\n").lacks("file-secret", "env-secret", "\nhome\n", "\nroot\n")
	runCell(t, j, Cell{Lang: "bash", Code: code, Grant: sandbox.Grant{ReadPaths: []string{file}}}).has("file-secret")
}

func TestSystemIsReadOnly(t *testing.T) {
	t.Parallel()
	bash(t, newJail(t, sandbox.Config{}), `for p in / /usr /etc /dev /run/sluice /proc/sys/kernel/core_pattern . /tmp /dev/shm; do
		test -w $p && printf '%s ' $p; done; echo end`).has(". /tmp /dev/shm end").lacks("/ ", "/usr", "/etc", "/dev ", "/run", "/proc")
}

func TestNotRootOnTheHost(t *testing.T) {
	t.Parallel()
	s, nap := newSession(t, sandbox.Config{}), uniqueNap()
	python(t, s, "import os, subprocess\nsubprocess.Popen(['sleep', '"+nap+"'])\nos.getuid()").value("1000")
	found := hostProcesses(nap)
	if len(found) != 1 {
		t.Fatalf("found %v", found)
	}
	status, err := os.ReadFile(found[0] + "/status")
	must(t, err)
	for _, name := range []string{"Uid", "Gid", "Groups"} {
		if strings.Contains(" "+strings.Join(strings.Fields(field(status, name)), " ")+" ", " 0 ") {
			t.Errorf("%s: %s", name, field(status, name))
		}
	}
	if field(status, "CapEff") != "0000000000000000" || field(status, "NoNewPrivs") != "1" || field(status, "Seccomp") != "2" {
		t.Errorf("not confined:\n%s", status)
	}
	s.Close()
	if left := hostProcesses(nap); len(left) > 0 {
		t.Errorf("left after Close: %v", left)
	}
}

func TestSystemCallFilter(t *testing.T) {
	t.Parallel()
	const code = `
import ctypes, os, socket, tempfile
libc = ctypes.CDLL(None)
def works(f):
    try: return f() != -1
    except OSError: return False
with tempfile.TemporaryDirectory() as d:
    print("".join(str(int(works(f))) for f in [
        lambda: socket.socket(socket.AF_UNIX),
        lambda: os.chmod(d, 0o700),
        lambda: socket.socket(socket.AF_NETLINK, socket.SOCK_RAW),
        lambda: os.memfd_create("m"),
        lambda: os.chmod(d, 0o4700),
        lambda: os.open(d + "/f", os.O_CREAT, 0o4700),
        lambda: libc.unshare(0),
        lambda: libc.process_vm_readv(os.getpid(), None, ctypes.c_long(0), None, ctypes.c_long(0), ctypes.c_long(0)),
    ]))`
	python(t, newJail(t, sandbox.Config{}), code).has("11000000")
	if outside, err := exec.Command(systemPython, "-c", code).CombinedOutput(); string(outside) != "11111111\n" {
		t.Errorf("the control: %s, %v", outside, err)
	}
}

func TestMemoryLimit(t *testing.T) {
	t.Parallel()
	j := newJail(t, sandbox.Config{})
	small := limits.Limits{MaxMemory: 64 << 20}
	for _, code := range []string{
		"import time; a = b'x' * (100 << 20); time.sleep(%d)",
		"import mmap, time; m = mmap.mmap(-1, 100 << 20)\nfor _ in range(100): m.write(b'x' * (1 << 20))\ntime.sleep(%d)",
		"import os, time\nos.fork(); os.fork(); a = b'x' * (25 << 20); time.sleep(%d)",
	} {
		runCell(t, j, Cell{Lang: Python, Code: fmt.Sprintf(code, 50), Limits: small}).fails("memory").has("64 MiB")
		python(t, j, fmt.Sprintf(code, 0)).value("")
	}
	shared := "import os, time; a = b'x' * (20 << 20)\nos.fork(); os.fork(); time.sleep(0.3)"
	runCell(t, j, Cell{Lang: Python, Code: shared, Limits: small}).value("")
}

func TestProcessLimit(t *testing.T) {
	t.Parallel()
	const code = `
import subprocess
n = 0
try:
    while n < 30: subprocess.Popen(["sleep", "60"]); n += 1
except BlockingIOError: pass
n`
	// Process 1, Python and its reading thread count too. A second sandbox has its own allowance.
	cfg := sandbox.Config{MaxProcesses: 16}
	python(t, newSession(t, cfg), code).value("13")
	python(t, newSession(t, cfg), code).value("13")
	python(t, newSession(t, sandbox.Config{}), code).value("30")

	python(t, newJail(t, sandbox.Config{MaxProcesses: minProcesses}), "1").value("1")
	if _, err := New(sandbox.Config{MaxProcesses: minProcesses - 1}); err == nil {
		t.Error("accepted a limit under which nothing starts")
	}
}

func TestDiskLimit(t *testing.T) {
	t.Parallel()
	j := newJail(t, sandbox.Config{MaxDisk: 1 << 20})
	for _, dir := range []string{".", "/tmp", "/dev/shm"} {
		bash(t, j, "cd "+dir+"; head -c 700000 /dev/zero >a && echo first fits; cp a b").fails("exit").has("first fits", "No space", "1 MiB")
	}
	bash(t, j, "truncate -s 1T sparse").fails("size")

	dir := t.TempDir()
	j = newJail(t, sandbox.Config{MaxDisk: 1 << 20, Workspace: func(string) string { return dir }})
	bash(t, j, "cd workspace; head -c 700000 /dev/zero >a; sleep 0.4").value("")
	bash(t, j, "cd workspace; cp a b; sleep 50").fails("size").has("workspace")
	bash(t, j, "sleep 0.4; rm workspace/b").value("")
	bash(t, j, "cd workspace; cp a b").fails("size").has("workspace")
}

func TestOutputFlood(t *testing.T) {
	t.Parallel()
	if r := bash(t, newJail(t, sandbox.Config{}), "seq 1000000").has("1\n2\n", "\n1000000\n"); len(r.output) > 70<<10 {
		t.Errorf("kept %d bytes", len(r.output))
	}
}

func TestTimeoutEndsTheTree(t *testing.T) {
	t.Parallel()
	j, nap := newJail(t, sandbox.Config{}), uniqueNap()
	bash(t, j, "echo started; echo 1 >part.txt; (setsid sleep "+nap+" &); trap '' INT TERM; tool fx.expire; sleep "+nap).
		fails("timeout").has("started").returns("part.txt:text/plain")
	bash(t, j, "setsid sleep "+nap+" &").value("")
	if left := hostProcesses(nap); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
	python(t, j, "print('so far', end='')\nawait tools.fx.expire()\nwhile True: pass").fails("timeout").has("so far")
	for _, timeout := range []time.Duration{time.Nanosecond, 3 * time.Millisecond, 200 * time.Millisecond} {
		runCell(t, j, Cell{Lang: "bash", Code: "yes", Limits: limits.Limits{Timeout: timeout}}).fails("timeout")
	}
}

func TestBackgroundProcesses(t *testing.T) {
	t.Parallel()
	j := newJail(t, sandbox.Config{})
	bash(t, j, "exec > >(sort); echo b; echo a; exit 3").fails("exit").has("a\nb\n", "exit code 3").lacks("background")
	bash(t, j, "sleep 99 & exit 4").fails("exit").has("background processes", "exit code 4")
}

func TestCancel(t *testing.T) {
	t.Parallel()
	j, nap := newJail(t, sandbox.Config{}), uniqueNap()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := try(ctx, t, j, Cell{Lang: "bash", Code: "sleep " + nap}, bridge.Policy{})
		ended <- err
	}()
	eventually(t, "the cell runs", func() bool { return len(hostProcesses(nap)) > 0 })
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) || len(hostProcesses(nap)) > 0 {
		t.Errorf("got %v, and %v left", err, hostProcesses(nap))
	}
}

func TestSandboxDiesWithTheHost(t *testing.T) {
	const variable = "SLUICE_TEST_NAP"
	j := newJail(t, sandbox.Config{})
	if nap := os.Getenv(variable); nap != "" {
		bash(t, j, "setsid sleep "+nap+" & wait")
		return
	}
	t.Parallel()
	nap := uniqueNap()
	host := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	host.Env = append(os.Environ(), variable+"="+nap)
	must(t, host.Start())
	eventually(t, "the cell runs", func() bool { return len(hostProcesses(nap)) > 0 })
	must(t, host.Process.Kill())
	_ = host.Wait()
	eventually(t, "the cell ends", func() bool { return len(hostProcesses(nap)) == 0 })
}

func TestNothingIsLeftOpen(t *testing.T) {
	count := func() int {
		open, err := os.ReadDir("/proc/self/fd")
		must(t, err)
		return len(open)
	}
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	use := func() {
		s := newSession(t, sandbox.Config{WritePaths: []string{t.TempDir()}})
		python(t, s, "await tools.fx.echo()").value("{}")
		bash(t, s, "tool fx.echo >a.txt").returns("a.txt:text/plain")
		s.Close()
	}
	use()
	before := count()
	use()
	eventually(t, "descriptors are closed", func() bool { return count() <= before })
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestFailureToStartNamesTheFix(t *testing.T) {
	refusing := func(text string) string {
		return writeFile(t, filepath.Join(t.TempDir(), "bwrap"), "#!/bin/sh\necho 'bwrap: "+text+"' >&2; exit 1\n")
	}
	for program, fix := range map[string]string{
		"no-such-bwrap": "apt install bubblewrap",
		refusing("loopback: Failed RTM_NEWADDR: Operation not permitted"):     "apparmor_parser",
		refusing("setting up uid map: Permission denied"):                     "apparmor_parser",
		refusing("No permissions to create new namespace"):                    "In Docker",
		refusing("Cannot mount proc on /newroot/proc: Operation not allowed"): "systempaths",
		refusing("something new"):                                             "something new",
	} {
		_ = os.Chmod(program, 0o755)
		dir := t.TempDir()
		j := newJail(t, sandbox.Config{Bubblewrap: program, WritePaths: []string{dir}})
		_, err := try(t.Context(), t, j, Cell{Lang: "bash", Code: "touch " + dir + "/ran"}, bridge.Policy{})
		if err == nil || !strings.Contains(err.Error(), fix) || exists(dir+"/ran") {
			t.Errorf("want %q, got %v", fix, err)
		}
		if info := j.Info(t.Context()); !strings.Contains(info.Problem, fix) || info.Languages[0].Problem == "" {
			t.Errorf("want %q in %+v", fix, info)
		}
	}
}
