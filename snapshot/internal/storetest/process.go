package storetest

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

const (
	placeVariable = "SLUICE_STORETEST_PLACE"
	modeVariable  = "SLUICE_STORETEST_MODE"
	increments    = 40 // by each writer
)

// Main is the TestMain of a package that calls [Processes]. open gives a
// writer process its handle on the store at place.
func Main(m *testing.M, open func(place string) (Store, error)) {
	place := os.Getenv(placeVariable)
	if place == "" {
		os.Exit(m.Run())
	}
	store, err := open(place)
	for i := 0; err == nil && i < increments; i++ {
		var n int
		if n, err = increment(context.Background(), store, os.Getenv(modeVariable) == "true"); err == nil {
			fmt.Println(n)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

// A writer is a process that prints each value of the counter that it stored.
type writer struct {
	*exec.Cmd
	lines *bufio.Scanner
}

func startWriter(t *testing.T, place string, locked bool) writer {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), placeVariable+"="+place, modeVariable+"="+strconv.FormatBool(locked), "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	Is(t, err, nil)
	Is(t, cmd.Start(), nil)
	return writer{cmd, bufio.NewScanner(out)}
}

// finish returns the last value that the writer acknowledged.
func (w writer) finish() (last int, err error) {
	last, _ = strconv.Atoi(w.lines.Text())
	for w.lines.Scan() {
		last, _ = strconv.Atoi(w.lines.Text())
	}
	return last, w.Wait()
}

// Processes tests the empty store s, which other processes open at place.
func Processes(t *testing.T, s Store, place string) {
	t.Run("two at once lose no update", func(t *testing.T) {
		for _, locked := range []bool{false, true} {
			for _, w := range []writer{startWriter(t, place, locked), startWriter(t, place, locked)} {
				_, err := w.finish()
				Is(t, err, nil)
			}
		}
		if n, _, err := readCounter(t.Context(), s); n != 4*increments || err != nil {
			t.Fatalf("the counter is %d, %v", n, err)
		}
	})
	t.Run("a kill leaves the old state or the new, and frees the lock", func(t *testing.T) {
		for i := range 25 {
			w := startWriter(t, place, true)
			if !w.lines.Scan() {
				t.Fatal("the writer stored nothing")
			}
			time.Sleep(time.Duration(i) * 170 * time.Microsecond)
			_ = w.Process.Kill() // it may have finished
			acknowledged, _ := w.finish()
			_, unlock := Lock(t, s, "counter")
			if n, _, err := readCounter(t.Context(), s); err != nil || n != acknowledged && n != acknowledged+1 {
				t.Fatalf("%d was acknowledged, and the counter is %d, %v", acknowledged, n, err)
			}
			unlock()
		}
	})
}
