package runtime

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/script"
	"github.com/sluice/sluice/internal/state"
	"github.com/sluice/sluice/limits"
)

const outcomeUnknown = "outcome unknown: the call was approved and may have run, but no result was recorded. It is not sent again"

// Pending returns the calls that a paused cell waits on, or none. A call whose
// status is [bridge.Unknown] was approved in a resume that never ended: the next
// Resume fails it, whatever that is told.
func (s *Session) Pending(ctx context.Context) (calls []bridge.Call, err error) {
	err = s.with(ctx, access{}, func(context.Context) error {
		if paused := s.shared.realm.State.Paused; paused != nil {
			for _, call := range paused.Calls {
				if state.Waits(call) {
					call.Args = slices.Clone(call.Args) // an approval binds the stored bytes
					calls = append(calls, call)
				}
			}
		}
		return nil
	})
	return calls, err
}

// Resume goes on with the paused cell, in this process or any other that shares
// the store, and saves the session when the cell ends or pauses again.
//
// An approved call is sent at most once: it is claimed in the store first.
// Today's policy can still refuse it.
func (s *Session) Resume(ctx context.Context, request ResumeRequest) (*Result, error) {
	rt, shared := s.shared.rt, s.shared
	return rt.traced(ctx, Request{}, shared.name, func(ctx context.Context) (result *Result, err error) {
		need := access{worker: true, patience: rt.limits(limits.Limits{}, javascript).Timeout, lock: true}
		err = s.with(ctx, need, func(ctx context.Context) (err error) {
			result, err = shared.resume(ctx, request)
			return err
		})
		return result, err
	})
}

func (s *session) resume(ctx context.Context, request ResumeRequest) (*Result, error) {
	paused := s.realm.State.Paused
	if paused == nil {
		return nil, ErrNotPaused
	}
	verdicts, err := decide(paused.Calls, request)
	if err != nil {
		return nil, err
	}
	c, err := s.rt.newCell(ctx, Request{Code: paused.Entry.Cell.Source, Limits: paused.Limits, OnEvent: request.OnEvent})
	if err != nil {
		return nil, err
	}
	s.prepare(c)
	c.gateCfg.CanPause, c.gateCfg.Earlier, c.gateCfg.Spent = true, paused.Calls, paused.Spent
	_, _ = c.output.WriteString(paused.Output) // a capture cannot fail
	if err := s.proceed(ctx, c, verdicts); err != nil {
		s.realm.Drop()
		return nil, err
	}
	if paused.Entry.Cell.Session || c.end.Paused != nil {
		return s.conclude(ctx, c, true)
	}
	// The session existed only to hold this cell.
	if err := s.rt.store.Delete(context.WithoutCancel(ctx), s.name, s.version); err != nil {
		return nil, s.storeError("delete", err)
	}
	s.replace(new(state.State), "")
	c.session = ""
	return c.result(nil), nil
}

// proceed rebuilds the paused cell, claims the approved calls, and only then runs it on.
func (s *session) proceed(ctx context.Context, c *cellRun, verdicts map[int]script.Verdict) error {
	s.realm.MaxMemory = c.limits.MaxMemory
	if err := s.realm.Wake(ctx); err != nil {
		return err
	}
	same, err := s.realm.Reenter(ctx, c.limits.MaxToolCalls)
	if err != nil {
		return fmt.Errorf("cannot restore the paused cell: %w", err)
	}
	paused := s.realm.State.Paused
	if same {
		if err := s.claim(ctx, verdicts); err != nil {
			return err
		}
	}
	return c.through(ctx, func(job script.Job) (err error) {
		if attach(job.Gate, paused.Artifacts); !same {
			c.end.Failure = &cell.Failure{Kind: cell.Crash, Message: "the paused cell could not be restored, so its pending calls were not sent"}
			c.end.RolledBack = true
			return nil
		}
		c.end, err = s.realm.Resume(job, paused, verdicts)
		return err
	})
}

// claim records in the store that the approved calls may have been sent.
func (s *session) claim(ctx context.Context, verdicts map[int]script.Verdict) error {
	current := s.realm.State
	unclaimed, claimed := current.Paused, *current.Paused
	claimed.Calls = slices.Clone(claimed.Calls)
	for position, verdict := range verdicts {
		if verdict.Status == bridge.Running {
			claimed.Calls[position].Status = bridge.Unknown
		}
	}
	current.Paused = &claimed
	if err := s.write(ctx); err != nil {
		current.Paused = unclaimed
		return err
	}
	return nil
}

// decide turns a request into a verdict for each call that it settles, by position in the cell's log.
func decide(calls []bridge.Call, request ResumeRequest) (map[int]script.Verdict, error) {
	verdicts, positions := map[int]script.Verdict{}, map[string]int{}
	for position, call := range calls {
		if state.Waits(call) {
			positions[call.ID] = position
		}
	}
	rejected := script.Verdict{Status: bridge.Refused, Reason: strings.TrimSuffix(gate.Rejected+": "+request.Reason, ": ")}
	for i, id := range slices.Concat(request.Approve, request.Reject) {
		position, waits := positions[id]
		switch {
		case !waits:
			return nil, notPendingError(id)
		case i < len(request.Approve):
			verdicts[position] = script.Verdict{Status: bridge.Running}
		case verdicts[position].Status == bridge.Running:
			return nil, fmt.Errorf("call %s is both approved and rejected", id)
		default:
			verdicts[position] = rejected
		}
	}
	for _, position := range positions {
		if calls[position].Status == bridge.Unknown {
			verdicts[position] = script.Verdict{Status: bridge.Unknown, Reason: outcomeUnknown}
		}
	}
	return verdicts, nil
}

// notPendingError is an ErrNotPaused about one call, which somebody else may have answered.
type notPendingError string

func (id notPendingError) Error() string {
	return fmt.Sprintf("no call with the id %q is pending", string(id))
}
func (notPendingError) Unwrap() error { return ErrNotPaused }
