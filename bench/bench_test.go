package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/limits"
)

func TestSluiceAnswersEveryWorkload(t *testing.T) {
	for _, target := range targets {
		w := target.build()
		w.limits.ComputeTimeout = limits.Unlimited // the race detector on a busy machine
		s, err := startSluice(w, false)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := checked(s, 0, w.want); err != nil {
			t.Errorf("%s: %v", target.name, err)
		}
		s.Close()
	}
}

func TestWrongAnswerFailsTheRun(t *testing.T) {
	b := &bench{out: &strings.Builder{}, noPeers: true, rounds: 1}
	err := b.compare(target{name: "cold", build: func() workload { return workload{Source: "1+2", want: "2"} }})
	if err == nil || !strings.Contains(err.Error(), "got 3, want 2") {
		t.Errorf("got %v, want a wrong answer", err)
	}
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		goal  goal
		ratio float64
		want  string
	}{{atMost(0.5), 0.5, "met"}, {atMost(0.5), 0.501, "MISSED"}, {atLeast(1.6), 1.7, "met"}, {atLeast(1.6), 1.5, "MISSED"}, {goal{}, 1, ""}} {
		if _, got := c.goal.judge(c.ratio); got != c.want {
			t.Errorf("%v for %v: got %q, want %q", c.goal, c.ratio, got, c.want)
		}
	}
}

func TestAllowedCPUs(t *testing.T) {
	if got := allowedCPUs("1,4-6"); !slices.Equal(got, []string{"1", "4", "5", "6"}) {
		t.Errorf("got %v", got)
	}
	if got := allowedCPUs(""); got != nil {
		t.Errorf("got %v from no list", got)
	}
}
