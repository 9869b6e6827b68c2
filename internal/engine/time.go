package engine

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/sluice/sluice/internal/journal"
)

// tape records clock readings, or plays them back.
type tape struct {
	runs    []journal.Run
	playing bool
	run     int   // the run being played
	used    int64 // how much of it has been
}

func (t *tape) read(live int64) int64 {
	if t.playing {
		if t.run == len(t.runs) {
			panic(diverged{})
		}
		current := t.runs[t.run]
		if t.used++; t.used >= current.Count {
			t.run, t.used = t.run+1, 0
		}
		return current.Reading
	}
	if last := len(t.runs) - 1; last >= 0 && t.runs[last].Reading == live {
		t.runs[last].Count++
	} else {
		t.runs = append(t.runs, journal.Run{Reading: live, Count: 1})
	}
	return live
}

func (in *Interpreter) now() time.Time {
	if in.run == nil || !in.run.cell.Clock {
		panic(in.errorf("Error", "the clock is not available here; use a date that you were given"))
	}
	return time.UnixMilli(in.run.clock.read(time.Now().UnixMilli()))
}

func (in *Interpreter) sinceOrigin() float64 {
	return float64(in.now().UnixMilli() - in.run.cell.Origin)
}

func (in *Interpreter) random() float64 { return in.run.random.Float64() }

// timer counts in milliseconds of the cell's own time, which stands still during a pause.
type timer struct {
	id int64
	// rank orders timers. It counts from one reading for each turn, so that a
	// slow machine cannot reorder timers that were set together.
	rank, due int64
	delay     int64
	repeats   bool
	task      goja.Callable
	args      []goja.Value
}

func compareTimers(a, b *timer) int {
	return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(b.id, a.id))
}

func (in *Interpreter) setTimeout(call goja.FunctionCall) goja.Value {
	return in.addTimer(&timer{task: in.callback("setTimeout", call.Argument(0)), delay: delay(call)}, call.Arguments, 2)
}

func (in *Interpreter) setInterval(call goja.FunctionCall) goja.Value {
	return in.addTimer(&timer{task: in.callback("setInterval", call.Argument(0)), delay: delay(call), repeats: true}, call.Arguments, 2)
}

func (in *Interpreter) setImmediate(call goja.FunctionCall) goja.Value {
	return in.addTimer(&timer{task: in.callback("setImmediate", call.Argument(0))}, call.Arguments, 1)
}

// delay follows Node.js, in which anything out of range is 1 ms.
func delay(call goja.FunctionCall) int64 {
	if ms := call.Argument(1).ToFloat(); ms >= 1 && ms <= math.MaxInt32 {
		return int64(ms)
	}
	return 1
}

// timerIDsPerCell keeps an id from an earlier cell from clearing a timer of this one.
const timerIDsPerCell = 1_000_000

func (in *Interpreter) addTimer(t *timer, args []goja.Value, skip int) goja.Value {
	r := in.run
	r.timersSet++
	t.id, t.args = int64(r.cell.Number)*timerIDsPerCell+r.timersSet, slices.Clone(args[min(skip, len(args)):])
	r.schedule(t)
	return in.vm.ToValue(t.id)
}

// schedule keeps r.timers sorted with the next one last.
func (r *run) schedule(t *timer) {
	now := r.clock.read(time.Since(r.started).Milliseconds())
	if !r.turnTimed {
		r.turnTimed, r.turnTime = true, now
	}
	t.rank, t.due = r.turnTime+t.delay, now+t.delay
	if t.delay > 0 {
		t.due++ // the reading was rounded down, and a timer never fires early
	}
	at, _ := slices.BinarySearchFunc(r.timers, t, compareTimers)
	r.timers = slices.Insert(r.timers, at, t)
}

func (in *Interpreter) clearTimer(call goja.FunctionCall) goja.Value {
	id := call.Argument(0).ToInteger()
	in.run.timers = slices.DeleteFunc(in.run.timers, func(t *timer) bool { return t.id == id })
	return goja.Undefined()
}

func (in *Interpreter) fireTimer() {
	r := in.run
	if len(r.timers) == 0 {
		return
	}
	t := r.timers[len(r.timers)-1]
	r.timers = r.timers[:len(r.timers)-1]
	if t.repeats {
		r.schedule(t)
	}
	in.runTask(t.task, t.args...)
}

// untilTimer returns how long the next timer has to go, or NoTimer.
func (r *run) untilTimer() time.Duration {
	if len(r.timers) == 0 {
		return NoTimer
	}
	return max(0, time.Duration(r.timers[len(r.timers)-1].due)*time.Millisecond-time.Since(r.started))
}
