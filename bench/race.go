package main

import (
	"fmt"
	"slices"
	"time"
)

// sample is one run of a workload.
type sample struct {
	Millis float64 `json:"millis"`
	Answer string  `json:"answer"`
	Bytes  int     `json:"bytes"` // of the snapshot, if one was made
}

// runner runs its workload again and again for a period, and at least once.
type runner interface {
	sample(period time.Duration) ([]sample, error)
	Close() error
}

// entrant is a runner and what it has scored. An entrant with an error runs no more.
type entrant struct {
	runner
	name    string
	want    string
	samples []sample
	err     error
}

// race lets the entrants take turns, so that a machine's drift reaches them all, and closes them.
// The first round warms up and is not kept.
func (b *bench) race(entrants ...*entrant) {
	started := slices.DeleteFunc(slices.Clone(entrants), func(e *entrant) bool { return e.err != nil })
	for round := range b.rounds + 1 {
		for _, e := range started {
			if e.err != nil {
				continue
			}
			var samples []sample
			if samples, e.err = checked(e.runner, b.period, e.want); round > 0 {
				e.samples = append(e.samples, samples...)
			}
		}
	}
	for _, e := range started {
		e.Close()
	}
}

func checked(r runner, period time.Duration, want string) ([]sample, error) {
	samples, err := r.sample(period)
	for _, s := range samples {
		if s.Answer != want {
			return nil, fmt.Errorf("wrong answer: got %.200s, want %s", s.Answer, want)
		}
	}
	return samples, err
}

func (b *bench) enterSluice(w workload) *entrant {
	r, err := startSluice(w, b.inProcess)
	return &entrant{runner: r, name: "Sluice", want: w.want, err: err}
}

func (b *bench) enterPeer(name string, w workload) *entrant {
	r, err := startPeer(b.peers, name, w)
	return &entrant{runner: r, name: name, want: w.want, err: err}
}

func (e *entrant) median() float64 {
	times := make([]float64, len(e.samples))
	for i, s := range e.samples {
		times[i] = s.Millis
	}
	return median(times)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// compare prints a workload's time on Sluice against its target, and against any other peers.
func (b *bench) compare(t target) error {
	w := t.build()
	ours := b.enterSluice(w)
	entrants := []*entrant{ours}
	for _, name := range b.peersOf(t) {
		entrants = append(entrants, b.enterPeer(name, w))
	}
	if b.race(entrants...); ours.err != nil {
		return ours.err
	}
	mine := figure{ours.median(), "ms"}
	if t.peer == "" {
		b.row(t.name, mine, "the tool", figure{millis(napTime), "ms"}, atMost(t.multiple))
	} else if len(entrants) == 1 {
		b.row(t.name, mine, "", figure{}, goal{})
	}
	for _, e := range entrants[1:] {
		switch {
		case e.err != nil:
			b.row(t.name, mine, e.name+" (failed)", figure{}, goal{})
			b.fail(t.name+" on "+e.name, e.err)
		case e.name == t.peer:
			b.row(t.name, mine, e.name, figure{e.median(), "ms"}, atMost(t.multiple))
		default:
			b.row(t.name, mine, e.name, figure{e.median(), "ms"}, goal{})
		}
	}
	if size := ours.samples[0].Bytes; size > 0 {
		b.row("snapshot size", figure{float64(size) / 1024, "KiB"}, "the data", figure{float64(w.dataBytes()) / 1024, "KiB"}, atMost(1.2))
	}
	return nil
}

func (b *bench) peersOf(t target) []string {
	switch {
	case b.noPeers:
		return nil
	case b.allPeers && t.name != "snapshot": // only run has snapshots
		return []string{quickJS, isolatedVM, langChain, vercelRun}
	case t.peer == "":
		return t.also
	}
	return append([]string{t.peer}, t.also...)
}
