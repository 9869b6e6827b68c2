package worker

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"
	_ "time/tzdata" // a worker can open no file

	"github.com/sluice/sluice/internal/seccomp"
	"github.com/sluice/sluice/internal/wire"
)

const (
	// workerFlag, as a program's first argument, makes it a worker. The second is the memory limit.
	workerFlag      = "--sluice-worker"
	exitOutOfMemory = 75
	// maxStack ends runaway recursion through built-ins, which goja's depth limit reaches only after seconds.
	maxStack = 2 << 20
)

// init takes the process over when the host has started it as a worker, so
// that an application needs no set-up. Its main never runs there.
func init() {
	if len(os.Args) != 3 || os.Args[1] != workerFlag {
		return
	}
	limit, err := strconv.ParseInt(os.Args[2], 10, 64)
	if err != nil {
		quit(err)
	}
	time.Local = time.UTC
	runtime.GOMAXPROCS(min(2, runtime.NumCPU())) // each thread's stack may count against the cap
	debug.SetMaxStack(maxStack * raceFactor)
	debug.SetTraceback("none")
	conn := wire.NewConn(eager(os.Stdin), os.Stdout)
	os.Stdout = os.Stderr // for goroutines that earlier packages started
	s := newServer(conn, newMemoryWatch(limit), func() bool {
		if hungUp() {
			os.Exit(0)
		}
		return false
	})
	if err := seccomp.ConfineWorker(); err != nil {
		quit(err)
	}
	// The goroutine that runs init is locked to its thread, which makes every switch to it slow.
	go func() {
		s.serve()
		os.Exit(0)
	}()
	select {}
}

func quit(err error) {
	fmt.Fprintln(os.Stderr, "sluice worker:", err)
	os.Exit(1)
}
