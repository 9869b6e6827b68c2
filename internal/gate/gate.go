// Package gate is the one gate that every tool call passes, from any language:
// policy, validation, approval, budget, queue and log. One Gate serves one cell.
package gate

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/tools"
)

const (
	// maxHeldArgs bounds the arguments that the host holds for unfinished
	// calls: a script can pass one large string a thousand times.
	maxHeldArgs   = 4 * cell.MaxValueBytes
	maxLoggedArgs = 1 << 10
	maxToolName   = 256
)

// NotSent is the error of a call that was still queued when its cell ended.
const NotSent = "not sent: the cell ended first"

var errEnded = errors.New("the cell has ended")

// Config is what a cell's calls are subject to.
type Config struct {
	Catalog *tools.Catalog
	Policy  bridge.Policy
	Limits  limits.Limits // resolved
	Hooks   bridge.Hooks
	// Direct shows the tools that a model calls itself, in place of those that scripts call.
	Direct bool
	// CanPause lets a call that needs approval stay pending. Otherwise it is refused.
	CanPause bool
	// Observe sees each call as it starts running and as it ends.
	Observe func(bridge.Call)
	// Trace wraps each call that is sent.
	Trace func(context.Context, bridge.Call) (context.Context, func(bridge.Call, json.RawMessage))
	// Shapes are those that earlier cells of the session learnt.
	Shapes []Shape
	// Earlier and Spent are the log and the time of a cell that is being resumed.
	Earlier []bridge.Call
	Spent   time.Duration
}

// Reply is the answer to one call.
type Reply struct {
	Tool    string
	Result  json.RawMessage
	Failed  bool
	Message string
	Status  int
	Pending bool // the call waits for approval; no answer comes in this run of the cell
}

// Gate admits, runs and records the calls of one cell. It is safe for concurrent use.
type Gate struct {
	cfg      Config
	ctx      context.Context
	cancel   context.CancelCauseFunc
	clock    *clock
	idPrefix func() string
	visible  func() *tools.Catalog
	asking   sync.Mutex // one approval question at a time

	mu        sync.Mutex // guards all below
	wake      sync.Cond
	closed    bool
	log       []*call
	queue     []*call
	runners   int
	waiting   int // runners with nothing to do
	heldArgs  int
	artifacts []tools.Artifact
	samples   []sample
}

// call is a log entry with what is needed to finish it. Its Status is empty while it is queued.
type call struct {
	bridge.Call
	gate     *Gate
	approved bool
	reply    func(Reply)
}

// Open starts a cell's clock.
func Open(ctx context.Context, cfg Config) *Gate {
	g := &Gate{cfg: cfg}
	g.wake.L = &g.mu
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	g.idPrefix = sync.OnceValue(func() string { return rand.Text()[:13] + "-" })
	g.visible = sync.OnceValue(func() *tools.Catalog { return cfg.Catalog.Filter(g.sees) })
	g.clock = startClock(cfg.Spent, cfg.Limits.Timeout, func() { g.Stop(cell.TimedOut(cfg.Limits.Timeout)) })
	for _, earlier := range cfg.Earlier {
		g.log = append(g.log, &call{Call: earlier, gate: g})
	}
	return g
}

// Context ends with the cell. When a limit ended it, the cause is a *limits.Error.
func (g *Gate) Context() context.Context { return g.ctx }

// Stop ends the cell because of a limit.
func (g *Gate) Stop(limit *limits.Error) { g.cancel(limit) }

// Elapsed returns the time that is charged to the cell so far.
func (g *Gate) Elapsed() time.Duration { return g.clock.elapsed() }

// Asking reports whether a call waits for an approver's answer.
func (g *Gate) Asking() bool { return g.clock.held() }

// Start counts a call against the budget and queues it, without blocking.
// reply runs once, on another goroutine, unless the cell ends first. The call
// keeps its place among those in flight until reply returns, which bounds the
// results that the host holds.
func (g *Gate) Start(name string, args []byte, reply func(Reply)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c := g.accept(name, args); c != nil {
		c.reply = reply
		g.enqueue(c)
	}
}

// Run is Start on the caller's goroutine, for when no other call is in flight.
// Its reply means nothing if the cell has ended.
func (g *Gate) Run(name string, args []byte) Reply {
	g.mu.Lock()
	c := g.accept(name, args)
	if g.mu.Unlock(); c == nil {
		return Reply{}
	}
	return g.run(c)
}

// accept logs a call, or returns nil because the cell has ended or now ends. The mutex must be held.
func (g *Gate) accept(name string, args []byte) *call {
	name = clip(name, maxToolName)
	switch most := g.cfg.Limits.MaxToolCalls; {
	case g.ctx.Err() != nil:
	case most != limits.Unlimited && len(g.log) >= most:
		g.Stop(cell.TooManyCalls(most))
	case len(args) > cell.MaxValueBytes:
		g.Stop(cell.TooLarge("the argument to "+name, cell.MaxValueBytes))
	case g.heldArgs+len(args) > maxHeldArgs:
		g.Stop(cell.TooLarge("the sum of the arguments of unfinished calls", maxHeldArgs))
	default:
		id := g.idPrefix() + strconv.Itoa(len(g.log)+1)
		c := &call{Call: bridge.Call{ID: id, Tool: name, Args: args}, gate: g}
		g.log, g.heldArgs = append(g.log, c), g.heldArgs+len(args)
		return c
	}
	return nil
}

// StartApproved sends the pending call at index in Config.Earlier, with the
// arguments that were approved. Today's policy can still refuse it.
func (g *Gate) StartApproved(index int, reply func(Reply)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.log[index]
	c.Status, c.approved, c.reply = "", true, reply
	g.heldArgs += len(c.Args)
	g.enqueue(c)
}

// Settle ends the pending call at index in Config.Earlier without sending it.
func (g *Gate) Settle(index int, status bridge.Status, message string) Reply {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.log[index]
	c.end(status, message)
	return Reply{Tool: c.Tool, Failed: true, Message: c.Tool + ": " + message}
}

func (g *Gate) enqueue(c *call) {
	g.queue = append(g.queue, c)
	most := g.cfg.Limits.MaxConcurrency
	if g.waiting > 0 {
		g.waiting--
		g.wake.Signal()
	} else if most == limits.Unlimited || g.runners < most {
		g.runners++
		go g.serve()
	}
}

// serve runs queued calls until the gate closes. Runners are kept because a
// new goroutine would grow its stack again for every call.
func (g *Gate) serve() {
	for c := g.next(); c != nil; c = g.next() {
		if reply := g.run(c); g.ctx.Err() == nil {
			c.reply(reply)
		}
	}
}

func (g *Gate) next() *call {
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(g.queue) == 0 && !g.closed {
		g.waiting++
		g.wake.Wait()
	}
	if g.ctx.Err() != nil {
		return nil
	}
	c := g.queue[0]
	g.queue = g.queue[1:]
	return c
}

// end records how the call ended. The gate's mutex must be held.
func (c *call) end(status bridge.Status, message string) {
	if c.Status == bridge.Running {
		c.Duration = c.gate.Elapsed() - c.Start
	}
	c.Status, c.Error = status, clip(message, maxLoggedArgs)
	c.gate.heldArgs -= len(c.Args)
	if len(c.Args) > maxLoggedArgs {
		c.Args = nil
	}
}

// Close ends the cell: calls in flight are cancelled and queued ones are never
// sent. It does not wait for a handler that ignores its context.
func (g *Gate) Close() {
	g.cancel(errEnded)
	g.clock.hold()
	var cancelled []bridge.Call
	g.mu.Lock()
	g.closed = true
	for _, c := range g.log {
		switch c.Status {
		case "":
			c.end(bridge.Refused, NotSent)
		case bridge.Running:
			c.end(bridge.Cancelled, "")
			cancelled = append(cancelled, c.Call)
		}
	}
	g.wake.Broadcast()
	g.mu.Unlock()
	for _, c := range cancelled {
		g.observe(c)
	}
}

// Calls returns the log, in the order in which the script made the calls.
func (g *Gate) Calls() []bridge.Call {
	g.mu.Lock()
	defer g.mu.Unlock()
	var calls []bridge.Call
	for _, c := range g.log {
		entry := c.Call
		if entry.Status != bridge.Pending && !json.Valid(entry.Args) {
			entry.Args = nil
		}
		calls = append(calls, entry)
	}
	return calls
}

func (g *Gate) observe(c bridge.Call) {
	if g.cfg.Observe != nil {
		g.cfg.Observe(c)
	}
}
