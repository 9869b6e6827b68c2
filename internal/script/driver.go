package script

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/journal"
	"github.com/sluice/sluice/internal/jsontext"
	"github.com/sluice/sluice/internal/toolinfo"
	"github.com/sluice/sluice/internal/wire"
	"github.com/sluice/sluice/internal/worker"
	"github.com/sluice/sluice/limits"
)

const (
	// softStopPatience is how long a worker gets to stop by itself, and say on which line, before it is killed.
	softStopPatience = 250 * time.Millisecond
	maxBatchBytes    = 1 << 20
)

// driver is the host's side of one running cell. It alone decides the order of
// the cell's events, so it is what writes the journal.
type driver struct {
	worker *worker.Worker
	gate   *gate.Gate
	limits limits.Limits
	output io.Writer

	entry     journal.Entry
	recording bool // false once the entry has outgrown room
	room      int

	replies   chan reply
	calls     int // made so far
	held      *heldCall
	inFlight  int
	pending   int // waiting for approval
	resumedAt int // how many had been made before the pause
	approved  int // of those in flight, how many a resume sent; the grace does not cut them short
	graceEnd  time.Time
	killer    *time.Timer
}

type reply struct {
	call int
	gate.Reply
}

func (d *driver) replyTo(call int) func(gate.Reply) {
	d.inFlight++
	return func(r gate.Reply) {
		select {
		case d.replies <- reply{call, r}:
		case <-d.gate.Context().Done():
		}
	}
}

func (d *driver) Print(text []byte) {
	d.release()
	_, _ = d.output.Write(text) // a capture cannot fail
}

func (d *driver) Ask(question journal.Question, text string) journal.Answer {
	d.release()
	answer := answer(d.gate, question, text)
	if d.reserve(len(answer.Found) + len(answer.Problem)) {
		d.entry.Answers = append(d.entry.Answers, answer)
	}
	return answer
}

func answer(g *gate.Gate, question journal.Question, text string) journal.Answer {
	switch question {
	case journal.Resolve:
		if tool, ok := g.Lookup(text); ok {
			return journal.Answer{Found: tool.FullName()}
		}
		if source, ok := toolinfo.Source(g.Tools(), text); ok {
			return journal.Answer{Found: source + "."}
		}
		return journal.Answer{Problem: g.Unknown(text)}
	case journal.Members:
		names, _ := json.Marshal(g.Members(text)) // strings always encode
		return journal.Answer{Found: string(names)}
	case journal.Search:
		return journal.Answer{Found: string(g.Search(text))}
	case journal.Describe:
	}
	declaration, err := g.Describe(text, "javascript")
	if err != nil {
		return journal.Answer{Problem: err.Error()}
	}
	return journal.Answer{Found: declaration}
}

// reserve reports whether a record of this size goes into the entry.
func (d *driver) reserve(size int) bool {
	if d.room -= size + journal.ItemBytes; d.recording && d.room < 0 {
		d.recording, d.entry.Events, d.entry.Answers = false, nil, nil
	}
	return d.recording
}

// ending is how a cell left the driver.
type ending struct {
	cell.Outcome
	paused bool
	broken bool // what the cell did to the interpreter must be undone
	clean  bool // the worker has dropped its interpreter by itself
}

// drive runs a cell from its first request until it ends or pauses.
func (d *driver) drive(request *wire.Request) (ending, error) {
	ctx := d.gate.Context()
	// A timeout has its own soft stop, and then its kill, in exchange.
	stop := context.AfterFunc(ctx, func() {
		if limit, ok := errors.AsType[*limits.Error](context.Cause(ctx)); !ok || limit.Kind != limits.Timeout {
			d.worker.Kill()
		}
	})
	defer func() {
		if !stop() && d.ownTimeout() == nil {
			d.worker.Kill() // now, and not when somebody else has it
		}
	}()
	for {
		step, failure := d.turns(request)
		if failure == nil && step.Done {
			return d.conclude(step)
		}
		if failure != nil {
			return d.stopped(failure, false)
		}
		events := d.await(step)
		if ctx.Err() != nil {
			return d.stopped(nil, false)
		}
		if len(events) == 0 {
			return d.pause()
		}
		request = d.deliver(events)
	}
}

func (d *driver) ownTimeout() *limits.Error {
	if limit, ok := errors.AsType[*limits.Error](context.Cause(d.gate.Context())); ok && limit.Kind == limits.Timeout {
		return limit
	}
	return nil
}

func (d *driver) deliver(events []journal.Event) *wire.Request {
	for _, event := range events {
		if d.reserve(len(event.Data)) {
			d.entry.Events = append(d.entry.Events, event)
		}
	}
	return &wire.Request{Op: wire.Deliver, Entry: journal.Entry{Events: events}}
}

// exchange gives the worker one turn, within what is left of both time limits.
func (d *driver) exchange(request *wire.Request) (engine.Step, *cell.Failure) {
	if request.Budget = d.budget(); request.Budget > 0 {
		if d.killer == nil {
			d.killer = time.AfterFunc(request.Budget+softStopPatience, d.worker.Kill)
		} else {
			d.killer.Reset(request.Budget + softStopPatience)
		}
		defer d.killer.Stop()
	}
	started := time.Now()
	report, death := d.worker.Do(request, d)
	d.entry.Compute += time.Since(started)
	switch {
	case death != nil && death.Killed:
		return engine.Step{}, &cell.Failure{Kind: string(limits.Timeout)}
	case death != nil:
		return engine.Step{}, &death.Failure
	case !report.Step.Done && d.limits.ComputeTimeout != limits.Unlimited && d.entry.Compute > d.limits.ComputeTimeout:
		// The worker's watchdog may miss short turns.
		return engine.Step{}, &cell.Failure{Kind: string(limits.Timeout)}
	}
	return report.Step, nil
}

func (d *driver) budget() (budget time.Duration) {
	if d.limits.ComputeTimeout != limits.Unlimited {
		budget = max(1, d.limits.ComputeTimeout-d.entry.Compute)
	}
	if d.limits.Timeout != limits.Unlimited {
		wall := max(1, d.limits.Timeout-d.gate.Elapsed())
		budget = min(cmp.Or(budget, wall), wall)
	}
	return budget
}

// await returns the next events. It returns none when the cell has been stopped, or should pause.
func (d *driver) await(step engine.Step) []journal.Event {
	if step.Settled && d.approved == 0 && d.graceEnd.IsZero() {
		d.graceEnd = time.Now().Add(cell.Grace)
	}
	var tick <-chan time.Time
	if step.Timer > 0 {
		tick = time.After(step.Timer)
	}
	for d.inFlight > 0 || d.pending == 0 {
		var grace <-chan time.Time
		if !d.graceEnd.IsZero() && d.pending == 0 {
			if !time.Now().Before(d.graceEnd) {
				return []journal.Event{{Kind: journal.End}}
			}
			grace = time.After(time.Until(d.graceEnd))
		}
		if step.Timer == 0 {
			return d.gather([]journal.Event{{Kind: journal.Tick}})
		}
		select {
		case r := <-d.replies:
			if events := d.gather(d.accept(nil, r)); len(events) > 0 {
				return events
			}
		case <-tick:
			step.Timer = 0
		case <-grace:
			// A person who is being asked is not a call that has hung.
			if d.gate.Asking() {
				d.graceEnd = time.Now().Add(cell.Grace)
			}
		case <-d.gate.Context().Done():
			return nil
		}
	}
	return nil
}

// gather adds the replies that are ready.
func (d *driver) gather(events []journal.Event) []journal.Event {
	for size := 0; size < maxBatchBytes; {
		select {
		case r := <-d.replies:
			events, size = d.accept(events, r), size+len(r.Result)
		default:
			return events
		}
	}
	return events
}

func (d *driver) accept(events []journal.Event, r reply) []journal.Event {
	if r.call < d.resumedAt {
		d.approved--
	}
	if d.inFlight--; r.Pending {
		d.pending++
		return events
	}
	return append(events, r.event())
}

func (r reply) event() journal.Event {
	if r.Failed {
		return journal.Event{Kind: journal.Failure, Call: r.call, Status: r.Status, Data: []byte(r.Message)}
	}
	return journal.Event{Kind: journal.Result, Call: r.call, Data: r.Result}
}

func (d *driver) pause() (ending, error) {
	defer time.AfterFunc(upkeepPatience, d.worker.Kill).Stop()
	report, death := d.worker.Do(&wire.Request{Op: wire.Trace}, nil)
	if death != nil {
		return d.stopped(&death.Failure, false)
	}
	if !d.keep(report.Step.Trace) {
		return d.stopped(cell.Stopped(cell.TooLarge("a call needs approval, but what the cell must keep while it waits", MaxJournalBytes)), false)
	}
	return ending{paused: true}, nil
}

func (d *driver) keep(trace journal.Trace) bool {
	if d.reserve(len(trace.Clock) * journal.ItemBytes) {
		d.entry.Trace = trace
	}
	return d.recording
}

func (d *driver) conclude(step engine.Step) (ending, error) {
	if err := check(step); err != nil {
		d.worker.Kill()
		return d.stopped(&cell.Failure{Kind: cell.Crash, Message: err.Error()}, false)
	}
	if step.Broken {
		return d.stopped(step.Outcome.Failure, true)
	}
	d.keep(step.Trace)
	return ending{Outcome: step.Outcome, clean: !d.entry.Cell.Session}, nil
}

// check holds a worker's report to what an honest one can say.
func check(step engine.Step) error {
	outcome := step.Outcome
	honest := outcome.Value == nil || len(outcome.Value) <= cell.MaxValueBytes && jsontext.Check(outcome.Value, cell.MaxJSONDepth+1) == nil
	if outcome.Failure == nil {
		honest = honest && !step.Broken
	} else {
		switch kind := outcome.Failure.Kind; limits.Kind(kind) {
		case limits.Timeout, limits.Memory, limits.Stack, limits.ToolCalls, limits.Size:
		default:
			honest = honest && (kind == cell.Syntax || kind == cell.Exception || kind == cell.Tool || kind == cell.Deadlock || kind == cell.Crash)
		}
	}
	if !honest {
		return errors.New("the interpreter sent a malformed result")
	}
	return nil
}

// stopped ends a cell that did not finish. What ended the gate's context outranks what the worker made of it.
func (d *driver) stopped(failure *cell.Failure, clean bool) (ending, error) {
	end := ending{broken: true, clean: clean}
	cause := context.Cause(d.gate.Context())
	limit, isLimit := errors.AsType[*limits.Error](cause)
	switch {
	case cause != nil && !isLimit:
		return end, cause
	case isLimit:
		end.Failure = cell.Stopped(limit)
	case failure.Kind == string(limits.Timeout) && (d.limits.ComputeTimeout == limits.Unlimited || d.entry.Compute < d.limits.ComputeTimeout):
		end.Failure = cell.Stopped(cell.TimedOut(d.limits.Timeout))
	case failure.Kind == string(limits.Timeout):
		end.Failure = &cell.Failure{Kind: failure.Kind, Message: fmt.Sprintf("the cell computed for more than %v", d.limits.ComputeTimeout)}
	default:
		end.Failure = failure
	}
	if failure != nil {
		end.Failure.Line = failure.Line
	}
	return end, nil
}
