package script

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/state"
	"github.com/sluice/sluice/internal/wire"
	"github.com/sluice/sluice/internal/worker"
	"github.com/sluice/sluice/limits"
)

// A journal that outgrows either bound gives way to a checkpoint, exact or not.
const (
	MaxJournalBytes = 24 << 20
	MaxReplayTime   = 10 * time.Second
)

const (
	// upkeepPatience bounds a load or a checkpoint, and is a replay's allowance beyond its recorded time.
	upkeepPatience = 30 * time.Second
	// maxCheckpointBytes leaves room in a snapshot for all else but the journal.
	maxCheckpointBytes = cell.MaxSnapshotBytes - 1<<20
	wakeAttempts       = 3
	namesShown         = 30
)

// errUnreplayable says that the state itself is at fault, not the worker that tried it.
var errUnreplayable = errors.New("a cell did not repeat what it had done")

// do runs a request that is no part of a cell.
func (r *Realm) do(ctx context.Context, request *wire.Request, patience time.Duration) (*wire.Message, error) {
	w := r.worker
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	stop := context.AfterFunc(bounded, w.Kill)
	report, death := w.Do(request, nil)
	if !stop() {
		w.Kill()
	}
	switch {
	case death != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case death != nil:
		return nil, death
	case report.Problem != "":
		return nil, errors.New(report.Problem)
	}
	return report, nil
}

// Wake gives the realm a worker that holds its State. If the journal cannot be
// replayed it falls back on a checkpoint, and leaves a note of what was lost.
func (r *Realm) Wake(ctx context.Context) (err error) {
	if r.worker != nil && r.worker.Alive() && r.worker.MaxMemory == r.MaxMemory {
		return nil
	}
	for range wakeAttempts {
		r.Drop()
		if r.worker, err = r.Pool.Get(r.MaxMemory); err != nil {
			return err
		}
		if err = r.rebuild(ctx, r.State); !isAccident(err) {
			break
		}
	}
	if errors.Is(err, errUnreplayable) {
		err = r.fallBack(ctx)
	}
	if err != nil {
		r.Drop()
		return fmt.Errorf("cannot restore the session: %w", err)
	}
	return nil
}

// isAccident reports whether a worker was ended by something other than what it was running.
func isAccident(err error) bool {
	death, ok := errors.AsType[*worker.Death](err)
	return ok && death.Kind == cell.Crash && !death.Killed
}

func (r *Realm) rebuild(ctx context.Context, s *state.State) error {
	if s.Checkpoint != nil {
		if _, err := r.do(ctx, &wire.Request{Op: wire.Load, Data: s.Checkpoint}, upkeepPatience); err != nil {
			return err
		}
	}
	for _, entry := range s.Journal {
		if err := r.replay(ctx, &wire.Request{Op: wire.Replay, Entry: entry}, true); err != nil {
			return err
		}
	}
	return nil
}

// replay replays a cell, which must then have ended or, if not, be waiting.
func (r *Realm) replay(ctx context.Context, request *wire.Request, ends bool) error {
	const slowdown = 4 // this machine may be slower or busier than the one that recorded it
	report, err := r.do(ctx, request, slowdown*request.Entry.Compute+upkeepPatience)
	var failure *cell.Failure
	switch death, died := errors.AsType[*worker.Death](err); {
	case died && !isAccident(err):
		failure = &death.Failure
	case err != nil:
		return err
	case !report.Step.Broken && report.Step.Done == ends:
		return nil
	default:
		failure = report.Step.Outcome.Failure
	}
	// A limit that was lowered can be raised again, so nothing is given up for it.
	if failure != nil && failure.Kind == string(limits.Memory) {
		return cell.OutOfMemory(r.MaxMemory)
	}
	return errUnreplayable
}

// fallBack replaces the journal with the latest checkpoint that there is.
func (r *Realm) fallBack(ctx context.Context) (err error) {
	s := r.State
	fallback := s.Fallback
	if fallback == nil {
		fallback = &state.Fallback{Data: s.Checkpoint}
	}
	r.Drop()
	if r.worker, err = r.Pool.Get(r.MaxMemory); err != nil {
		return err
	}
	if err := r.rebuild(ctx, &state.State{Checkpoint: fallback.Data}); err != nil {
		return err
	}
	if undone := len(s.Journal) - fallback.Covers; undone > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("the session could not be restored exactly; what its last %d cell(s) defined or changed is lost", undone))
	}
	r.adopt(fallback.Data, fallback.Lost, "the session could not be restored exactly")
	return nil
}

// adopt makes a checkpoint the whole state.
func (r *Realm) adopt(checkpoint []byte, lost []string, why string) {
	s := r.State
	s.Checkpoint, s.Journal, s.Fallback = checkpoint, nil, nil
	if len(lost) > namesShown {
		lost = append(lost[:namesShown:namesShown], fmt.Sprintf("and %d more", len(lost)-namesShown))
	}
	if len(lost) > 0 {
		s.Notes = append(s.Notes, why+"; lost, so define again: "+strings.Join(lost, ", "))
	}
}

// Reenter replays the paused cell in a realm that is awake, and reports whether it came to the same point.
func (r *Realm) Reenter(ctx context.Context, maxCalls int) (bool, error) {
	paused := r.State.Paused
	err := r.replay(ctx, &wire.Request{Op: wire.Replay, Entry: paused.Entry, Spent: paused.Spent, MaxCalls: maxCalls}, false)
	if err != nil {
		r.Drop()
	}
	if errors.Is(err, errUnreplayable) {
		return false, nil
	}
	return err == nil, err
}

func (r *Realm) checkpoint(ctx context.Context, maxBytes int) (engine.Checkpoint, error) {
	report, err := r.do(ctx, &wire.Request{Op: wire.Checkpoint, MaxBytes: maxBytes}, upkeepPatience)
	if err != nil {
		r.Drop()
		return engine.Checkpoint{}, err
	}
	return report.Checkpoint, nil
}

// Stale reports whether cells have run since the last checkpoint of either kind.
func (r *Realm) Stale() bool {
	s := r.State
	return len(s.Journal) > 0 && (s.Fallback == nil || s.Fallback.Covers != len(s.Journal))
}

// Compact takes a checkpoint, and returns the listing of names that comes with
// it. An exact one replaces the journal; any other becomes its fallback.
func (r *Realm) Compact(ctx context.Context) ([]engine.Var, error) {
	if err := r.Wake(ctx); err != nil {
		return nil, err
	}
	s := r.State
	checkpoint, err := r.checkpoint(ctx, maxCheckpointBytes)
	if err != nil {
		return nil, err
	}
	// A paused cell must replay on the very state that it started from.
	if s.Paused != nil {
		defer r.Drop()
	}
	if len(s.Journal) == 0 {
		return checkpoint.Vars, nil
	}
	if len(checkpoint.Lost) == 0 && s.Paused == nil {
		r.adopt(checkpoint.Data, nil, "")
		return checkpoint.Vars, nil
	}
	journalBytes, _ := s.JournalSize()
	if room := maxCheckpointBytes - len(s.Checkpoint) - journalBytes; len(checkpoint.Data) > room {
		if room < 0 {
			r.adopt(checkpoint.Data, checkpoint.Lost, outgrown)
			r.Drop()
			return checkpoint.Vars, nil
		}
		if checkpoint, err = r.checkpoint(ctx, room); err != nil {
			return nil, err
		}
	}
	s.Fallback = &state.Fallback{Data: checkpoint.Data, Lost: checkpoint.Lost, Covers: len(s.Journal)}
	return checkpoint.Vars, nil
}

const outgrown = "the session grew too large to keep exactly"

// bound keeps the journal within its bounds. If no checkpoint can be taken, the journal is better than nothing.
func (r *Realm) bound() {
	if bytes, replay := r.State.JournalSize(); bytes > MaxJournalBytes || replay > MaxReplayTime {
		r.rebase()
	}
}

// rebase makes a checkpoint of the worker the whole state, exact or not, and reports whether it could.
func (r *Realm) rebase() bool {
	checkpoint, err := r.checkpoint(context.Background(), maxCheckpointBytes)
	if err != nil {
		return false
	}
	if r.adopt(checkpoint.Data, checkpoint.Lost, outgrown); len(checkpoint.Lost) > 0 {
		r.Drop() // so that what the model is told is true at once
	}
	return true
}
