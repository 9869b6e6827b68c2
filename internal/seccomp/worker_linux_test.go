//go:build amd64 || arm64

package seccomp

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const childMode = "SECCOMP_TEST_CHILD"

func init() {
	mode := os.Getenv(childMode)
	if mode == "" {
		return
	}
	if mode == "confined" {
		if err := ConfineWorker(); err != nil {
			panic(err)
		}
	}
	exerciseRuntime()
	for name, attempt := range attempts {
		fmt.Printf("%s: denied=%t\n", name, errors.Is(attempt(), unix.EPERM))
	}
	line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	fmt.Print(line)
	syscall.Exit(0)
}

var attempts = map[string]func() error{
	"file":    func() error { _, err := os.Open(os.DevNull); return err },
	"socket":  func() error { _, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0); return err },
	"program": func() error { return unix.Exec("/no/such/program", nil, nil) },
	"process": func() error { _, err := syscall.ForkExec("/no/such/program", nil, nil); return err },
	"signal":  func() error { return unix.Kill(os.Getppid(), 0) },
	"rlimit":  func() error { return unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) },
}

// exerciseRuntime needs new threads, timers, the poller and the collector.
func exerciseRuntime() {
	var threads sync.WaitGroup
	for range 16 {
		threads.Go(func() {
			runtime.LockOSThread()
			time.Sleep(5 * time.Millisecond)
			runtime.KeepAlive(make([]byte, 4<<20))
		})
	}
	threads.Wait()
	runtime.GC()
}

func TestConfineWorker(t *testing.T) {
	for mode, denied := range map[string]bool{"confined": true, "free": false} {
		child := exec.CommandContext(t.Context(), os.Args[0])
		child.Env = []string{childMode + "=" + mode}
		child.Stdin = strings.NewReader("pipes work\n")
		output, err := child.CombinedOutput()
		if err != nil || !strings.Contains(string(output), "pipes work") {
			t.Fatalf("%s: %v\n%s", mode, err, output)
		}
		for name := range attempts {
			if want := fmt.Sprintf("%s: denied=%t", name, denied); !strings.Contains(string(output), want) {
				t.Errorf("%s: want %q in\n%s", mode, want, output)
			}
		}
	}
}
