package engine

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/dop251/goja"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/journal"
	"github.com/sluice/sluice/internal/program"
	"github.com/sluice/sluice/limits"
)

// NoTimer is a Step's Timer when the cell has none.
const NoTimer time.Duration = -1

// Step is where a cell stands when the engine has nothing more to run.
type Step struct {
	// Done says that the cell has ended, with Outcome and Trace. Otherwise it waits for events.
	Done    bool
	Outcome cell.Outcome
	Trace   journal.Trace
	// Broken says that the cell was stopped midway, so the interpreter must be dropped.
	Broken bool

	// Settled says that a waiting cell has its outcome, and waits only for calls that nobody awaits.
	Settled bool
	// Timer is how long until a waiting cell wants a Tick, or NoTimer.
	Timer time.Duration
}

// run is the state of one cell.
type run struct {
	cell     journal.Cell
	file     string
	maxCalls int
	started  time.Time
	random   *rand.Rand
	clock    tape
	hash     uint32

	replaying bool
	answers   []journal.Answer // still to be replayed

	main      *goja.Promise
	throwLine func() int
	value     *valueWriter // once main is fulfilled
	settled   bool
	closing   bool // the End event has come: new calls go nowhere
	outcome   cell.Outcome
	mistakes  mistakes

	calls    []*pendingCall // by position; nil once answered
	inFlight int
	resolved map[string]journal.Answer

	timers    []*timer
	timersSet int64
	turnTimed bool
	turnTime  int64
}

// diverged is the panic of a replay that asks for more than was recorded.
type diverged struct{}

func (r *run) record(text []byte) { r.hash = crc32.Update(r.hash, crc32.IEEETable, text) + 1 }

func (r *run) trace() journal.Trace { return journal.Trace{Clock: r.clock.runs, Hash: r.hash} }

// Start runs a cell until it ends or must wait. The cell may make maxCalls calls.
func (in *Interpreter) Start(c journal.Cell, maxCalls int) Step {
	in.begin(c).maxCalls = maxCalls
	return in.step(in.launch)
}

// Deliver wakes a waiting cell with events, in order.
func (in *Interpreter) Deliver(events []journal.Event) Step {
	if in.run == nil {
		return Step{Done: true, Broken: true, Outcome: cell.Outcome{Failure: &cell.Failure{Kind: cell.Crash, Message: "no cell is running"}}}
	}
	return in.step(func() {
		for i := 0; i < len(events) && !in.run.over(); i++ {
			in.deliver(events[i])
			in.advance()
		}
	})
}

// Trace returns the record so far of a cell that is waiting.
func (in *Interpreter) Trace() journal.Trace {
	if in.run == nil {
		return journal.Trace{}
	}
	return in.run.trace()
}

// Replay runs a recorded cell again without troubling the host. The step is
// Broken if the cell did not do what it had done before. A paused cell is left
// waiting, with spent as its age and maxCalls as its budget.
func (in *Interpreter) Replay(entry *journal.Entry, spent time.Duration, maxCalls int) Step {
	r := in.begin(entry.Cell)
	r.replaying, r.answers, r.clock = true, entry.Answers, tape{runs: entry.Trace.Clock, playing: true}
	step := in.step(in.launch)
	if !step.Done {
		step = in.Deliver(entry.Events)
	}
	if !step.Broken && r.hash != entry.Trace.Hash {
		return in.broken(diverged{})
	}
	r.replaying, r.clock.playing = false, false
	r.started, r.maxCalls = time.Now().Add(-spent), maxCalls
	step.Timer = r.untilTimer()
	return step
}

func (in *Interpreter) begin(c journal.Cell) *run {
	in.library.StartCell()
	in.run = &run{
		cell: c, file: "cell" + strconv.Itoa(c.Number), maxCalls: limits.Unlimited, started: time.Now(),
		random: rand.New(rand.NewPCG(c.Seed, uint64(c.Number))),
	}
	return in.run
}

func (in *Interpreter) launch() {
	r := in.run
	compiled, failure := program.Compile(r.file, r.cell.Source, r.cell.Session)
	if failure != nil {
		r.settled, r.outcome.Failure = true, failure
		return
	}
	r.throwLine = compiled.ThrowLine
	in.note(compiled.Note)
	in.opaque = in.opaque || compiled.Opaque
	for source, form := range compiled.Functions {
		program.Merge(in.functions, source, form)
	}
	function, err := in.vm.RunProgram(compiled.Code)
	must(err)
	var args []goja.Value
	if r.cell.Session {
		args = append(args, in.vm.NewDynamicObject(declarer{in: in}))
	}
	promise, err := in.callback("a cell", function)(in.global, args...)
	must(err)
	r.main = promise.Export().(*goja.Promise)
	in.advance()
}

// step runs work, and turns whatever ends it early into a broken step.
func (in *Interpreter) step(work func()) (step Step) {
	defer func() {
		if cause := recover(); cause != nil {
			step = in.broken(cause)
		}
	}()
	work()
	in.checkHalted()
	if r := in.run; !r.over() {
		return Step{Settled: r.settled, Timer: r.untilTimer()}
	}
	return in.finish()
}

func (r *run) over() bool { return r.settled && r.inFlight == 0 }

func (in *Interpreter) deliver(event journal.Event) {
	in.run.turnTimed = false
	switch event.Kind {
	case journal.Tick:
		in.fireTimer()
	case journal.End:
		in.cancelCalls()
	case journal.Result, journal.Failure:
		in.answerCall(event)
	}
}

// advance looks whether the cell has its outcome.
func (in *Interpreter) advance() {
	r := in.run
	if r.settled {
		return
	}
	switch r.main.State() {
	case goja.PromiseStateRejected:
		in.fail(r.main.Result())
	case goja.PromiseStateFulfilled:
		in.writeValue()
	case goja.PromiseStatePending:
	}
	if !r.settled && r.inFlight == 0 && len(r.timers) == 0 {
		r.settled = true
		r.outcome.Failure = &cell.Failure{Kind: cell.Deadlock, Message: "the cell awaits a promise that nothing can settle"}
	}
}

func (in *Interpreter) writeValue() {
	r := in.run
	if r.value == nil {
		r.value = newValueWriter(in, r.main)
	}
	// Getters and toJSON can start microtasks that settle what the value waits for.
	for progress := true; progress && !r.settled; {
		in.runTask(in.callback("a cell", in.vm.ToValue(func(goja.FunctionCall) goja.Value {
			progress = r.value.proceed()
			return goja.Undefined()
		})))
		if text, complete := r.value.text(); complete && !r.settled {
			r.settled, r.outcome.Value = true, text
			in.last, in.lastLost = r.main.Result(), false
		}
	}
}

// runTask runs a callback and the microtasks that follow it. What it throws fails the cell.
func (in *Interpreter) runTask(task goja.Callable, args ...goja.Value) {
	_, err := task(goja.Undefined(), args...)
	if exception, ok := err.(*goja.Exception); ok { //nolint:errorlint // an interrupt is no exception, whatever it wraps
		in.fail(exception.Value())
		return
	}
	must(err)
}

// impossibleLength is how goja refuses a size that no memory limit would allow.
const impossibleLength = "RangeError: Invalid array or string length"

// fail ends the cell with what it threw. After the cell has its outcome, that is only worth a note.
func (in *Interpreter) fail(thrown goja.Value) {
	r := in.run
	r.mistakes.handled(thrown)
	if failure := in.explain(thrown); r.settled {
		in.note("uncaught " + brief(failure))
	} else if failure.Message == impossibleLength {
		in.Interrupt(cell.OutOfMemory(limits.Unlimited))
		panic(halt{framesOf(thrown.(*goja.Object))})
	} else {
		r.settled, r.outcome.Failure = true, failure
	}
}

func (in *Interpreter) finish() Step {
	r := in.run
	in.noteMistakes()
	if n := len(r.timers); n > 0 && r.outcome.Failure == nil {
		in.note(fmt.Sprintf("%d unfired timer(s) dropped", n))
	}
	if r.record(r.outcome.Value); r.outcome.Failure != nil {
		r.record([]byte(r.outcome.Failure.Kind))
	}
	in.run = nil
	return Step{Done: true, Outcome: r.outcome, Trace: r.trace()}
}

// TooDeep is the error of a cell that recursed too far.
func TooDeep() *limits.Error {
	return &limits.Error{Kind: limits.Stack, Message: "too much recursion"}
}

func (in *Interpreter) broken(cause any) Step {
	failure := &cell.Failure{Kind: cell.Crash, Message: fmt.Sprintf("the interpreter failed: %v", cause)}
	var frames []goja.StackFrame
	switch cause := cause.(type) {
	case halt:
		frames = cause.frames
	case diverged:
		failure.Message = "the replay diverged"
	case error:
		if interrupt, ok := errors.AsType[*goja.InterruptedError](cause); ok {
			frames = interrupt.Stack()
		} else if overflow, ok := errors.AsType[*goja.StackOverflowError](cause); ok {
			failure, frames = cell.Stopped(TooDeep()), overflow.Stack()
		} else if isAllocationPanic(cause.Error()) {
			failure = cell.Stopped(cell.OutOfMemory(limits.Unlimited))
		}
	case string:
		if isAllocationPanic(cause) {
			failure = cell.Stopped(cell.OutOfMemory(limits.Unlimited))
		}
	}
	if limit := in.halted.Load(); limit != nil {
		failure = cell.Stopped(limit)
	}
	failure.Line = in.line(frames)
	in.run = nil
	return Step{Done: true, Broken: true, Outcome: cell.Outcome{Failure: failure}}
}

func (in *Interpreter) print(text string) {
	if in.run != nil && !in.run.replaying {
		in.host.Print(text)
	}
}

func (in *Interpreter) ask(question journal.Question, text string) (answer journal.Answer) {
	r := in.run
	r.record([]byte(text))
	if !r.replaying {
		return in.host.Ask(question, text)
	}
	if len(r.answers) == 0 {
		panic(diverged{})
	}
	answer, r.answers = r.answers[0], r.answers[1:]
	return answer
}
