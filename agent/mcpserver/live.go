package mcpserver

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/agent/internal/offer"
	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/runtime"
)

const errLiveGone = offer.Mistake("The script that asked is not waiting here: it was stopped, or runs on another replica. The call was not sent. JavaScript's approvals survive both.")

// liveRun is a sandboxed cell whose client asks through input requests. Such a
// cell cannot pause, and the request has to be answered for the question to go
// out, so the cell keeps running in this process from one request to the next.
// One request at a time attends to it.
type liveRun struct {
	cancel   context.CancelFunc
	progress atomic.Pointer[progress] // of the request that attends
	asks     chan openQuestion
	asked    []openQuestion // sent to the client, and not yet answered
	expiry   *time.Timer

	done   chan struct{} // closed once result and err are set
	result *runtime.Result
	err    error
}

type openQuestion struct {
	call   bridge.Call
	answer chan bridge.Decision
}

// liveKey keeps a run to the client and the input that started it.
type liveKey struct {
	id, caller string
	scope      scope
	input      offer.Input
}

func (x *exchange) startLive(ctx context.Context, in offer.Input) (*mcp.CallToolResult, error) {
	runCtx, cancel := x.aborted.bound(context.WithoutCancel(ctx))
	run := &liveRun{cancel: cancel, asks: make(chan openQuestion), done: make(chan struct{})}
	run.progress.Store(x.progress)
	go func() {
		defer close(run.done)
		defer cancel()
		run.result, run.err = x.runCell(runCtx, in, run.approve, func(e runtime.Event) { run.progress.Load().event(e) })
	}()
	return x.attend(ctx, in, run)
}

func (r *liveRun) approve(ctx context.Context, call bridge.Call) (bridge.Decision, error) {
	q := openQuestion{call, make(chan bridge.Decision, 1)}
	select {
	case r.asks <- q:
	case <-ctx.Done():
		return bridge.Deny, ctx.Err()
	}
	select {
	case answer := <-q.answer:
		return answer, nil
	case <-ctx.Done():
		return bridge.Deny, ctx.Err()
	}
}

func (x *exchange) continueLive(ctx context.Context, in offer.Input, id string) (*mcp.CallToolResult, error) {
	found, ok := x.liveRuns.LoadAndDelete(liveKey{id, Caller(ctx), x.scope, in})
	if !ok {
		return nil, errLiveGone
	}
	run := found.(*liveRun)
	run.expiry.Stop()
	run.progress.Store(x.progress)
	for _, q := range run.asked {
		q.answer <- decision(x.req.Params.InputResponses[questionKey(ctx, q.call)])
	}
	return x.attend(ctx, in, run)
}

// attend waits for the run to end, or to need the person.
func (x *exchange) attend(ctx context.Context, in offer.Input, run *liveRun) (*mcp.CallToolResult, error) {
	select {
	case <-run.done:
		return x.conclude(ctx, in, run.result, run.err)
	case <-ctx.Done():
		run.cancel()
		<-run.done
		return nil, ctx.Err()
	case first := <-run.asks:
		calls := run.gather(first)
		key := liveKey{randomName(), Caller(ctx), x.scope, in}
		run.expiry = time.AfterFunc(x.patience, func() {
			if x.liveRuns.CompareAndDelete(key, run) {
				run.cancel()
			}
		})
		x.liveRuns.Store(key, run)
		return ticket{Live: key.id}.ask(ctx, calls), nil
	}
}

// waitingLive finds the runs that hold a session while their questions are out.
func (s *Server) waitingLive(caller string, sc scope, session string) (keys []liveKey) {
	if sc.state == offer.Named && session == "" {
		return nil
	}
	s.liveRuns.Range(func(k, _ any) bool {
		if key := k.(liveKey); key.caller == caller && key.scope == sc && key.input.Session == session {
			keys = append(keys, key)
		}
		return true
	})
	return keys
}

func (s *Server) abandonLive(caller string, sc scope, session string) {
	for _, key := range s.waitingLive(caller, sc, session) {
		if run, ok := s.liveRuns.LoadAndDelete(key); ok {
			run.(*liveRun).expiry.Stop()
			run.(*liveRun).cancel()
		}
	}
}

// gather adds the questions that are ready at about the same time as the first,
// because clients allow a request only a few rounds.
func (r *liveRun) gather(first openQuestion) []bridge.Call {
	r.asked = []openQuestion{first}
	calls := []bridge.Call{first.call}
	for window := time.After(20 * time.Millisecond); ; {
		select {
		case q := <-r.asks:
			r.asked, calls = append(r.asked, q), append(calls, q.call)
		case <-window:
			return calls
		}
	}
}
