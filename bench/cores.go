package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

// clients is how many cells run at once: enough to keep two cores busy.
const clients = 4

// cores compares the cells a second of this program confined to one core and to two.
func (b *bench) cores() error {
	cpus := allowedCPUs(procField("/proc/self/status", "Cpus_allowed_list"))
	if len(cpus) < 2 {
		return errors.New("this figure needs Linux and two cores")
	}
	var rates [2][]float64
	for range min(b.rounds, 3) {
		for i := range rates {
			rate, err := pinnedThroughput(cpus[:i+1], 3*b.period)
			if err != nil {
				return err
			}
			rates[i] = append(rates[i], rate)
		}
	}
	b.row("budget on two cores", figure{median(rates[1]), "cells/s"}, "one core", figure{median(rates[0]), "cells/s"}, atLeast(1.6))
	return nil
}

// allowedCPUs expands a list such as "0,4-6".
func allowedCPUs(list string) (cpus []string) {
	for span := range strings.SplitSeq(list, ",") {
		var first, last int
		n, _ := fmt.Sscanf(span, "%d-%d", &first, &last)
		for cpu := first; n > 0 && cpu <= max(first, last); cpu++ {
			cpus = append(cpus, strconv.Itoa(cpu))
		}
	}
	return cpus
}

func pinnedThroughput(cpus []string, period time.Duration) (float64, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	process := exec.Command("taskset", "-c", strings.Join(cpus, ","), self, "-throughput", "-period", period.String())
	process.Stderr = os.Stderr
	out, err := process.Output()
	if err != nil {
		return 0, fmt.Errorf("taskset: %w", err)
	}
	return strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
}

// throughput returns the budget cells a second that concurrent clients get from a warm runtime.
func throughput(period time.Duration) (float64, error) {
	s, err := startSluice(budget(), false)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	if _, err := load(s, period/4); err != nil {
		return 0, err
	}
	return load(s, period)
}

func load(s *sluice, period time.Duration) (perSecond float64, err error) {
	var (
		running sync.WaitGroup
		samples [clients][]sample
		errs    [clients]error
	)
	start := time.Now()
	for i := range clients {
		running.Go(func() { samples[i], errs[i] = checked(s, period, s.work.want) })
	}
	running.Wait()
	cells := 0
	for _, own := range samples {
		cells += len(own)
	}
	return float64(cells) / time.Since(start).Seconds(), errors.Join(errs[:]...)
}
