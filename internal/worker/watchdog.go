package worker

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/limits"
)

const (
	watchInterval = 10 * time.Millisecond
	// restTicks is how many quiet intervals pass before the worker gives its spare memory back and sleeps.
	restTicks = 100
	// bloatPatience is how long a built-in may ignore the soft stop for memory. It would spend its time collecting.
	bloatPatience = 250 * time.Millisecond
)

// errOverBudget is a soft stop. The host knows which of its two time limits the budget stood for.
var errOverBudget = &limits.Error{Kind: limits.Timeout, Message: "out of time"}

// watch applies the soft stops, and sends what a long computation holds back.
func (s *server) watch() {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for seen, quiet := 0, 0; ; {
		select {
		case <-ticker.C:
		case _, open := <-s.wake:
			if !open {
				return
			}
		}
		s.mu.Lock()
		if quiet++; s.busy || s.turns != seen {
			quiet = 0
		}
		s.memory.enforceCap()
		if s.busy {
			s.inspect()
		}
		seen, s.asleep = s.turns, quiet >= restTicks
		s.mu.Unlock()
		if quiet >= restTicks {
			ticker.Stop()
			s.memory.release()
			if _, open := <-s.wake; !open {
				return
			}
			ticker.Reset(watchInterval)
		}
	}
}

// inspect looks at a turn that is under way. The mutex must be held.
func (s *server) inspect() {
	_ = s.conn.Flush() // orphaned notices a broken pipe
	switch {
	case s.orphaned():
		s.interpreter.Interrupt(errAbandoned)
	case !s.bloated.IsZero() && time.Since(s.bloated) > bloatPatience:
		os.Exit(exitOutOfMemory)
	case !s.guarded || s.interpreter.Interrupted() != nil:
	case !s.deadline.IsZero() && time.Now().After(s.deadline):
		s.interpreter.Interrupt(errOverBudget)
	case s.memory.exceeded(false):
		s.interpreter.Interrupt(cell.OutOfMemory(s.memory.limit))
		s.bloated = time.Now()
	}
}

// memoryWatch holds a worker process to its memory limit. A nil one watches nothing.
type memoryWatch struct {
	limit   int64 // on the live heap
	hardCap int64 // on all memory, where the kernel sets none; 0 for none
	samples [4]metrics.Sample
}

const (
	// engineBytes is allowed for the engine's own heap, on top of the limit.
	engineBytes = 4 << 20
	// slackBytes is allowed for the Go runtime, on top of twice the limit.
	slackBytes = 24 << 20
	// A small heap is collected rarely, because a cell's garbage mostly dies with it.
	gcPercent = 400
	// pausingCollector is a worker's whole environment. It makes the script wait for each collection: beside
	// a concurrent one, on a busy machine, it can make enough garbage to reach the cap.
	pausingCollector = "GODEBUG=gcstoptheworld=1"
)

func newMemoryWatch(limit int64) *memoryWatch {
	debug.SetGCPercent(gcPercent)
	if limit == limits.Unlimited || limit > math.MaxInt64/16 {
		limit = math.MaxInt64 / 16
	}
	m := &memoryWatch{limit: limit}
	for i, name := range []string{"/gc/heap/live:bytes", "/memory/classes/heap/objects:bytes", "/memory/classes/total:bytes", "/memory/classes/heap/released:bytes"} {
		m.samples[i].Name = name
	}
	// The collector works harder as the heap nears this, so garbage stays clear of the cap.
	debug.SetMemoryLimit(limit + limit/4 + slackBytes)
	if allowance := 2*limit + slackBytes; !capMemory(allowance) {
		m.hardCap = allowance
	}
	return m
}

type heap struct{ live, allocated, mapped, released int64 }

func (m *memoryWatch) read() heap {
	metrics.Read(m.samples[:])
	value := func(i int) int64 { return int64(m.samples[i].Value.Uint64()) }
	return heap{value(0), value(1), value(2), value(3)}
}

// exceeded reports whether the live heap is over the limit. It trusts the last
// collection's figure unless thorough, and confirms with a new one.
func (m *memoryWatch) exceeded(thorough bool) bool {
	if m == nil {
		return false
	}
	most := m.limit + engineBytes
	before := m.read()
	if before.live <= most && (!thorough || before.allocated <= most) {
		return false
	}
	runtime.GC()
	return m.read().live > most
}

func (m *memoryWatch) enforceCap() {
	if m == nil || m.hardCap == 0 {
		return
	}
	if h := m.read(); h.mapped-h.released > m.hardCap {
		os.Exit(exitOutOfMemory)
	}
}

// swollen reports whether so much address space is mapped that one large value might no longer fit under the cap.
func (m *memoryWatch) swollen() bool { return m != nil && m.read().mapped > m.limit/2+slackBytes }

func (m *memoryWatch) release() {
	if m != nil {
		debug.FreeOSMemory()
	}
}
