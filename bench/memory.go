package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/tools"
)

const (
	mebibyte = 1 << 20
	idleTime = 3 * time.Second
)

// scale runs bigfilter on 1.4 MB and on 14 MB.
func (b *bench) scale() error {
	smallWork, largeWork := bigfilter(6000), bigfilter(60000)
	small, large := b.enterSluice(smallWork), b.enterSluice(largeWork)
	b.race(small, large)
	if err := errors.Join(small.err, large.err); err != nil {
		return err
	}
	b.row("60,000 rows: time", figure{large.median(), "ms"}, "6,000 rows", figure{small.median(), "ms"}, atMost(12))
	smallPeak, smallErr := peakGrowth(smallWork)
	largePeak, largeErr := peakGrowth(largeWork)
	if err := errors.Join(smallErr, largeErr); err != nil {
		return err
	}
	b.row("60,000 rows: memory", largePeak, "6,000 rows", smallPeak, atMost(12))
	return nil
}

// largest filters as many rows as fit in 16 MiB, the most that a tool may return.
func (b *bench) largest() error {
	rows := 0
	for size := len("["); size+len(customer(rows))+1 <= 16*mebibyte; rows++ {
		size += len(customer(rows)) + 1
	}
	peak, err := peakGrowth(bigfilter(rows))
	if err != nil {
		return err
	}
	b.row("a 16 MiB result", peak, "the default limit", figure{float64(limits.Default().MaxMemory) / mebibyte, "MiB"}, atMost(1))
	return nil
}

// peakGrowth returns how far one run raises the peak resident memory of a new worker.
// The cell takes both readings, since the pool may retire the worker as soon as it ends.
func peakGrowth(w workload) (figure, error) {
	var readings []float64
	probe := tools.Tool{Name: "probe", Handler: func(context.Context, json.RawMessage) (json.RawMessage, error) {
		peak, err := workerMemory("VmHWM")
		readings = append(readings, peak)
		return nil, err
	}}
	w.Source = "await tools.probe({}); try {\n" + w.Source + "} finally { await tools.probe({}) }"
	s, err := startSluice(w, false, probe)
	if err != nil {
		return figure{}, err
	}
	defer s.Close()
	if _, err := checked(s, 0, w.want); err != nil {
		return figure{}, err
	}
	return figure{readings[1] - readings[0], "MiB"}, nil
}

// idle reads a worker's anonymous memory, which it shares with no other process, once it has worked and rested.
func (b *bench) idle() error {
	w := budget()
	s, err := startSluice(w, false)
	if err != nil {
		return err
	}
	defer s.Close()
	if _, err := checked(s, b.period, w.want); err != nil {
		return err
	}
	if _, err := valueOf(s.Eval(context.Background(), cold().Source)); err != nil { // so that there is a worker, had the last been retired
		return err
	}
	time.Sleep(idleTime)
	private, err := workerMemory("RssAnon")
	if err != nil {
		return err
	}
	b.row("an idle worker", figure{private, "MiB"}, "the allowance", figure{8, "MiB"}, atMost(1))
	return nil
}

// workerMemory returns the largest value, in MiB, of a field in the status of this process's children.
func workerMemory(field string) (float64, error) {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	largest := 0.0
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		for pid := range strings.FieldsSeq(string(children)) {
			var kibibytes float64
			if _, err := fmt.Sscan(procField("/proc/"+pid+"/status", field), &kibibytes); err == nil {
				largest = max(largest, kibibytes/1024)
			}
		}
	}
	if largest == 0 {
		return 0, fmt.Errorf("found no worker's %s in /proc; this figure needs Linux", field)
	}
	return largest, nil
}

// procField returns the first value of that name in a file of "name: value" lines, or "".
func procField(path, field string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == field {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
