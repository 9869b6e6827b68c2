package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/jail"
	"github.com/sluice/sluice/internal/journal"
	"github.com/sluice/sluice/internal/render"
	"github.com/sluice/sluice/internal/script"
	"github.com/sluice/sluice/internal/state"
	"github.com/sluice/sluice/internal/worker"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/tools"
)

const javascript = "javascript"

var languages = map[string]string{
	"": javascript, "js": javascript, javascript: javascript, "ts": javascript, "typescript": javascript,
	"py": jail.Python, jail.Python: jail.Python, "sh": "bash", "bash": "bash", "ruby": "ruby", "r": "r",
}

// cellRun is one cell on its way from a request to a result.
type cellRun struct {
	rt      *Runtime
	request Request
	lang    string
	limits  limits.Limits
	gateCfg gate.Config
	output  *render.Capture
	session string // "" without one

	gate *gate.Gate // nil until the cell starts
	end  script.End
	jail jail.Outcome

	events sync.Mutex // one event at a time
	silent bool       // the cell has returned
}

func (rt *Runtime) newCell(ctx context.Context, request Request) (*cellRun, error) {
	lang, known := languages[strings.ToLower(request.Lang)]
	switch {
	case !known:
		return nil, fmt.Errorf("unknown language %q: use javascript, typescript, python, bash, ruby or r", request.Lang)
	case lang != javascript && rt.jail == nil:
		return nil, fmt.Errorf("%s runs only in the OS sandbox, which is off (--sandbox, or Config.Sandbox in Go)", lang)
	case lang == javascript && len(request.Attachments) > 0:
		return nil, errors.New("JavaScript has no files: attachments need python, bash, ruby or r")
	}
	if err := request.Limits.Validate(); err != nil {
		return nil, err
	}
	catalog, policy, err := rt.rules(ctx)
	if err != nil {
		return nil, err
	}
	if request.Approve != nil {
		policy.Approve = request.Approve
	}
	c := &cellRun{rt: rt, request: request, lang: lang, limits: rt.limits(request.Limits, lang)}
	c.output = render.NewCapture(c.limits.MaxResultBytes)
	c.gateCfg = gate.Config{Catalog: catalog, Policy: policy, Limits: c.limits, Hooks: rt.cfg.Hooks, Trace: rt.telemetry.StartCall}
	if request.OnEvent != nil {
		c.gateCfg.Observe = c.observe
	}
	return c, nil
}

func (c *cellRun) observe(call bridge.Call) {
	kind := EventCallEnd
	if call.Status == bridge.Running {
		kind = EventCallStart
	}
	c.emit(Event{Kind: kind, Call: call})
}

func (c *cellRun) emit(event Event) {
	c.events.Lock()
	defer c.events.Unlock()
	if !c.silent {
		c.request.OnEvent(event)
	}
}

// Write takes what the script prints.
func (c *cellRun) Write(text []byte) (int, error) {
	if c.request.OnEvent != nil {
		c.emit(Event{Kind: EventOutput, Output: string(text)})
	}
	return c.output.Write(text)
}

// through runs work with the cell's gate open.
func (c *cellRun) through(ctx context.Context, work func(script.Job) error) error {
	c.gate = gate.Open(ctx, c.gateCfg)
	defer func() {
		c.gate.Close()
		c.events.Lock()
		defer c.events.Unlock()
		c.silent = true
	}()
	return work(script.Job{Gate: c.gate, Limits: c.limits, Output: c})
}

// oversized fails a cell whose source is too large, and reports whether it did.
func (c *cellRun) oversized() bool {
	if len(c.request.Code) > cell.MaxSourceBytes {
		c.end.Failure = cell.Stopped(cell.TooLarge("the source", cell.MaxSourceBytes))
	}
	return c.end.Failure != nil
}

// wake readies the realm. A state that does not fit the cell's memory fails the cell, not the host.
func (c *cellRun) wake(ctx context.Context, realm *script.Realm) (ready bool, err error) {
	realm.MaxMemory = c.limits.MaxMemory
	err = realm.Wake(ctx)
	limit, isLimit := errors.AsType[*limits.Error](err)
	death, isDeath := errors.AsType[*worker.Death](err)
	if isLimit && limit.Kind == limits.Memory || isDeath && death.Kind == string(limits.Memory) {
		c.end.Failure = &cell.Failure{Kind: string(limits.Memory), Message: "the session does not fit in " + cell.Size(realm.MaxMemory) + "; reset it"}
		return false, nil
	}
	return err == nil, err
}

func (c *cellRun) runScript(ctx context.Context, realm *script.Realm) error {
	if ready, err := c.wake(ctx, realm); !ready {
		return err
	}
	inSession := c.session != ""
	c.gateCfg.CanPause = inSession || c.rt.cfg.Store != nil && gate.MayAsk(c.gateCfg.Policy)
	return c.through(ctx, func(job script.Job) (err error) {
		c.end, err = realm.Run(job, journal.Cell{Source: c.request.Code, Session: inSession, Clock: c.rt.cfg.Clock}, c.gateCfg.CanPause)
		return err
	})
}

func (c *cellRun) runSandboxed(ctx context.Context, run func(*gate.Gate, jail.Cell) (jail.Outcome, error)) error {
	if err := c.rt.jail.Prepare(ctx, c.lang); err != nil {
		return err
	}
	return c.through(ctx, func(job script.Job) (err error) {
		c.jail, err = run(job.Gate, jail.Cell{
			Lang: c.lang, Code: c.request.Code, Attachments: c.request.Attachments, Limits: c.limits, Grant: c.request.Grant, Output: c,
		})
		c.end.Outcome = c.jail.Outcome
		return err
	})
}

// paused returns what must be stored of a cell that has paused.
func (c *cellRun) paused() *state.Paused {
	return &state.Paused{
		Entry: *c.end.Paused, Calls: c.gate.Calls(), Spent: c.gate.Elapsed(), Limits: c.request.Limits,
		Output: c.output.String(), Artifacts: c.gate.Artifacts(),
	}
}

// Eval is short for Run with only the code set.
func (rt *Runtime) Eval(ctx context.Context, code string) (*Result, error) {
	return rt.Run(ctx, Request{Code: code})
}

// Run runs one cell from a fresh state. The error is for the host's own
// failures and for ctx ending, which stops the script and its calls at once; a
// script's failure is in the result. Tools see ctx's values.
func (rt *Runtime) Run(ctx context.Context, request Request) (*Result, error) {
	return rt.traced(ctx, request, "", func(ctx context.Context) (*Result, error) {
		c, err := rt.newCell(ctx, request)
		if err != nil {
			return nil, err
		}
		if err := rt.pool.Admit(ctx, c.limits.Timeout); err != nil {
			return nil, err
		}
		defer rt.pool.Leave()
		realm := script.Realm{Pool: rt.pool, State: new(state.State)}
		switch {
		case c.oversized():
		case c.lang == javascript:
			err = c.runScript(ctx, &realm)
		default:
			err = c.runSandboxed(ctx, rt.jail.Run)
		}
		if err == nil && c.end.Paused != nil {
			realm.State.Paused = c.paused()
			c.session, err = rt.storeUnnamed(ctx, realm.State)
		}
		if err != nil {
			return nil, err
		}
		return c.result(nil), nil
	})
}

// Call calls one tool for a model directly, through the same policy, hooks and
// limits as a script's call. The result's value is what the tool returned.
func (rt *Runtime) Call(ctx context.Context, request CallRequest) (*Result, error) {
	return rt.traced(ctx, Request{Lang: direct}, "", func(ctx context.Context) (*Result, error) {
		c, err := rt.newCell(ctx, Request{Approve: request.Approve})
		if err != nil {
			return nil, err
		}
		c.gateCfg.Direct = true
		if err := c.through(ctx, func(job script.Job) error { return c.callDirectly(job.Gate, request) }); err != nil {
			return nil, err
		}
		return c.result(nil), nil
	})
}

func (c *cellRun) callDirectly(g *gate.Gate, request CallRequest) error {
	replies := make(chan gate.Reply, 1)
	g.Start(request.Tool, []byte(cmp.Or(string(request.Args), "{}")), func(reply gate.Reply) { replies <- reply })
	select {
	case reply := <-replies:
		if c.end.Value = reply.Result; reply.Failed {
			c.end.Failure = &cell.Failure{Kind: cell.Tool, Message: reply.Message}
		}
	case <-g.Context().Done():
		limit, ok := errors.AsType[*limits.Error](context.Cause(g.Context()))
		if !ok {
			return context.Cause(g.Context())
		}
		c.end.Failure = cell.Stopped(limit)
	}
	return nil
}

// attach adds the artifacts of a cell's earlier part to its gate, within the bounds that they met before.
func attach(g *gate.Gate, artifacts []tools.Artifact) {
	for _, artifact := range artifacts {
		_, _ = g.Attach(artifact.Name, artifact.MediaType, artifact.Data)
	}
}
