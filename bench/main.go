// Command bench times Sluice beside other code-mode runtimes, checks every
// answer, and prints a table of ratios. `make bench` installs those runtimes
// and runs it; docs/performance.md gives the method.
//
// A wrong answer or a failed runtime makes it exit with 1. A missed target does not.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

type bench struct {
	out      io.Writer
	failures []error

	only       string
	peers      string
	noPeers    bool
	allPeers   bool
	rounds     int
	period     time.Duration
	inProcess  bool
	profile    string
	throughput bool
}

// part is something that -only can name.
type part struct {
	name string
	run  func() error
}

func main() {
	b := &bench{out: os.Stdout}
	flag.StringVar(&b.only, "only", "", "run only these, separated by commas: "+strings.Join(b.names(), ","))
	flag.StringVar(&b.peers, "peers", "", "a copy of bench/peers with its packages installed")
	flag.BoolVar(&b.noPeers, "no-peers", false, "time Sluice alone")
	flag.BoolVar(&b.allPeers, "all-peers", false, "run every peer, not only those that a target names")
	flag.IntVar(&b.rounds, "rounds", 5, "turns that each runtime gets, after one to warm up")
	flag.DurationVar(&b.period, "period", 500*time.Millisecond, "length of a turn")
	short := flag.Bool("short", false, "the same as -rounds 2 -period 150ms")
	flag.BoolVar(&b.inProcess, "in-process", false, "time Sluice without workers, so that -cpuprofile sees the engine")
	flag.StringVar(&b.profile, "cpuprofile", "", "write this process's CPU profile to a `file`")
	flag.BoolVar(&b.throughput, "throughput", false, "print only the budget cells a second, over one period")
	flag.Parse()
	if *short {
		b.rounds, b.period = 2, 150*time.Millisecond
	}
	if err := b.run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run() error {
	if b.throughput {
		rate, err := throughput(b.period)
		fmt.Fprintln(b.out, rate)
		return err
	}
	parts, err := b.chosen()
	if err != nil {
		return err
	}
	if b.profile != "" {
		file, err := os.Create(b.profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	fmt.Fprintf(b.out, "%s, %d cores, %s/%s, %s; medians of %d turns of %v\n\n",
		procField("/proc/cpuinfo", "model name"), runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), b.rounds, b.period)
	b.header()
	for _, p := range parts {
		if err := p.run(); err != nil {
			b.fail(p.name, err)
		}
	}
	return errors.Join(b.failures...)
}

func (b *bench) fail(what string, err error) {
	b.failures = append(b.failures, fmt.Errorf("%s: %w", what, err))
}

func (b *bench) parts() (parts []part) {
	for _, t := range targets {
		parts = append(parts, part{t.name, func() error { return b.compare(t) }})
	}
	return append(parts, part{"scale", b.scale}, part{"largest", b.largest}, part{"idle", b.idle}, part{"cores", b.cores})
}

func (b *bench) names() (names []string) {
	for _, p := range b.parts() {
		names = append(names, p.name)
	}
	return names
}

func (b *bench) chosen() (parts []part, err error) {
	switch {
	case b.peers == "" && !b.noPeers:
		return nil, errors.New("run `make bench`, which installs the peers, or pass -no-peers")
	case b.rounds < 1:
		return nil, errors.New("-rounds must be at least 1")
	case b.only == "":
		return b.parts(), nil
	}
	for name := range strings.SplitSeq(b.only, ",") {
		i := slices.Index(b.names(), name)
		if i < 0 {
			return nil, fmt.Errorf("no workload %q; there are %s", name, strings.Join(b.names(), ", "))
		}
		parts = append(parts, b.parts()[i])
	}
	return parts, nil
}
