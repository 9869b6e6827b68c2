package soak

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	sessionCount = flag.Int("sessions", 30, "sessions in the soak")
	cellCount    = flag.Int("cells", 900, "cells in the soak, not counting retries")
	faultCount   = flag.Int("faults", 6, "faults in the soak, in turn of workers, a replica and the database")
)

const (
	clients     = 8
	phases      = 5
	maxAttempts = 300 // at one cell
)

var tightLimits = []string{"--compute-timeout", "500ms", "--max-memory", "32MiB", "--max-tool-calls", "3", "--max-workers", "8"}

// excesses are the scripts that blow a limit, and the error that each must give.
var excesses = [][2]string{
	{"memory", `"x".repeat(2 ** 33)`},
	{"stack", `(function f() { return f() + 1 })()`},
	{"tool_calls", `for (;;) await tools.bank.visit()`},
	{"size", `let deep = []; for (let i = 0; i < 5000; i++) deep = [deep]; deep`},
}

// setbacks are the failures that a fault may cause, and whether the cell may
// have taken effect all the same.
var setbacks = []struct {
	text      string
	ambiguous bool
}{
	{"no answer", true}, {"The server failed", true}, {"no longer pending", true}, {"an earlier", true}, {"outcome unknown", true},
	{"busy", false}, {"Error (crash", false}, {"Error (timeout", false},
}

// state is what a session holds: who it belongs to, how many cells have
// changed it, and which attempt was the last to.
type state struct {
	Owner       string
	Count, Last int
}

// A session is what its client knows.
type session struct {
	sync.Mutex
	name         string
	closure      bool
	acknowledged state
	unanswered   []int // attempts since, which may have taken effect
	attempts     int
}

// script returns the state that it found, and then changes it. Half the
// sessions count in a closure, which only a replay of the journal restores.
func (s *session) script() string {
	counter := `var next = function () { return state.count + 1 }`
	if s.closure {
		counter = `var next = (n => () => ++n)(0)`
	}
	return fmt.Sprintf(`if (!globalThis.state) { var state = {owner: %q, count: 0, last: 0}; %s }
var found = {...state}; state.count = next(); state.last = %d;`, s.name, counter, s.attempts)
}

// acknowledge checks what a cell found against all that the client was told.
func (s *session) acknowledge(text string) error {
	var found state
	if err := json.Unmarshal([]byte(text), &found); err != nil {
		return fmt.Errorf("the value is %q", text)
	}
	ahead := found.Count - s.acknowledged.Count
	switch {
	case found.Owner != s.name:
		return fmt.Errorf("it holds the data of %q", found.Owner)
	case found != s.acknowledged && (ahead < 1 || ahead > slices.Index(s.unanswered, found.Last)+1):
		return fmt.Errorf("it holds %+v after %+v was acknowledged, with %v unanswered", found, s.acknowledged, s.unanswered)
	}
	s.acknowledged, s.unanswered = state{s.name, found.Count + 1, s.attempts}, nil
	return nil
}

type soak struct {
	*cluster
	sessions []*session
	started  atomic.Int64

	mu     sync.Mutex
	counts map[string]int
}

func (k *soak) count(what string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.counts[what]++
}

// A job is a cell. Of every twenty, one blows a limit and one needs approval.
type job struct {
	limit, code string
	pays        bool
}

func jobNumber(n int) job {
	switch {
	case n%500 == 20: // rare, since each takes a core for the whole limit
		return job{limit: "timeout", code: `for (;;);`}
	case n%20 == 0:
		excess := excesses[n/20%len(excesses)]
		return job{limit: excess[0], code: excess[1]}
	case n%20 == 10:
		return job{pays: true, code: `await tools.bank.pay({token: state.owner + "/" + state.last}); found`}
	}
	return job{code: `found`}
}

// complete tries a job until it is acknowledged.
func (k *soak) complete(s *session, j job) {
	s.Lock()
	defer s.Unlock()
	for i := 0; i < maxAttempts && !k.t.Failed(); i++ {
		done, err := k.attempt(s, j)
		if err != nil {
			k.t.Errorf("session %s, attempt %d, %+v: %v", s.name, s.attempts, j, err)
		}
		if done {
			return
		}
		time.Sleep(time.Duration(min(i, 20)) * 10 * time.Millisecond)
	}
	if !k.t.Failed() {
		k.t.Errorf("session %s: no answer to %+v in %d attempts", s.name, j, maxAttempts)
	}
}

func (k *soak) attempt(s *session, j job) (done bool, err error) {
	s.attempts++
	replies := k.run(s.name, s.script()+j.code)
	for _, r := range replies {
		switch {
		case !r.IsError && j.limit == "":
			k.count("acknowledged")
			if paid := k.bank.paid(s.name + "/" + strconv.Itoa(s.attempts)); j.pays && paid != 1 {
				return true, fmt.Errorf("the acknowledged payment was made %d times", paid)
			}
			return true, s.acknowledge(r.text())
		case j.limit != "" && strings.HasPrefix(r.text(), "Error ("+j.limit):
			k.count("stopped by " + j.limit)
			return true, nil // the next cell shows that this one was rolled back
		}
	}
	for _, r := range replies {
		if err := k.noteSetback(s, j, r.text()); err != nil {
			return true, err
		}
	}
	return false, nil
}

func (k *soak) noteSetback(s *session, j job, text string) error {
	for _, setback := range setbacks {
		if strings.Contains(text, setback.text) {
			k.count("retried after " + strconv.Quote(setback.text))
			if (setback.ambiguous || j.pays) && j.limit == "" && !slices.Contains(s.unanswered, s.attempts) {
				s.unanswered = append(s.unanswered, s.attempts)
			}
			return nil
		}
	}
	return fmt.Errorf("unexpected reply: %s", text)
}

// phase runs the cells up to number end, and causes the faults that fall among them.
func (k *soak) phase(end int, faults *int) {
	var running sync.WaitGroup
	defer running.Wait()
	for range clients {
		running.Go(func() {
			for n := int(k.started.Add(1)); n <= end && !k.t.Failed(); n = int(k.started.Add(1)) {
				k.complete(k.sessions[rand.New(rand.NewPCG(1, uint64(n))).IntN(len(k.sessions))], jobNumber(n))
			}
		})
	}
	for ; *faults < *faultCount; *faults++ {
		due := (4**faults + 1) * *cellCount / (4 * *faultCount)
		if due >= end {
			return
		}
		for int(k.started.Load()) < due && !k.t.Failed() {
			time.Sleep(5 * time.Millisecond)
		}
		k.count(k.fault(*faults))
	}
}

func TestSoak(t *testing.T) {
	k := &soak{cluster: startCluster(t, tightLimits...), counts: map[string]int{}}
	for i := range *sessionCount {
		name := "s" + strconv.Itoa(i)
		k.sessions = append(k.sessions, &session{name: name, closure: i%2 == 0, acknowledged: state{Owner: name}})
	}
	start, faults := time.Now(), 0
	var readings []gauges
	for phase := 1; phase <= phases && !t.Failed(); phase++ {
		end := *cellCount * phase / phases
		k.phase(end, &faults)
		k.started.Store(int64(end))
		readings = append(readings, k.measure())
		t.Logf("%d cells in %v: %+v", end, time.Since(start).Round(time.Second), readings[phase-1])
	}
	for _, what := range slices.Sorted(maps.Keys(k.counts)) {
		t.Logf("%7d %s", k.counts[what], what)
	}
	if t.Failed() {
		return
	}
	for _, s := range k.sessions {
		k.complete(s, job{code: `found`})
	}
	checkFlat(t, readings[0], readings[phases-1])
	k.bank.mu.Lock()
	defer k.bank.mu.Unlock()
	t.Logf("%7d approved calls made", len(k.bank.payments))
	for token, times := range k.bank.payments {
		if times != 1 {
			t.Errorf("the approved call %s ran %d times", token, times)
		}
	}
}

func TestOneCellAtATimeAcrossReplicas(t *testing.T) {
	const cells = 24
	c := startCluster(t)
	values := make([]int, cells)
	var running sync.WaitGroup
	for i := range cells {
		running.Go(func() {
			r := c.replicas[i%len(c.replicas)].send("shared", `var n = n ?? 0; await tools.bank.visit(); ++n`, reply{})
			var err error
			if values[i], err = strconv.Atoi(r.text()); err != nil {
				t.Error(r.text())
			}
		})
	}
	running.Wait()
	slices.Sort(values)
	c.bank.mu.Lock()
	defer c.bank.mu.Unlock()
	if values[cells-1] != cells || len(slices.Compact(slices.Clone(values))) != cells || c.bank.peak != 1 {
		t.Errorf("the cells counted %v, and %d called a tool at once", values, c.bank.peak)
	}
}
