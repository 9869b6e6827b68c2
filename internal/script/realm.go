// Package script runs JavaScript cells from the host's side, and keeps their state.
//
// A Realm's truth is its State: a checkpoint and a journal. Its worker is only
// a cache of that, so rollback, eviction, recovery from a crash and a pause all
// come down to dropping the worker and building it again.
package script

import (
	"crypto/rand"
	"encoding/binary"
	"io"
	"slices"
	"time"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/journal"
	"github.com/sluice/sluice/internal/pool"
	"github.com/sluice/sluice/internal/state"
	"github.com/sluice/sluice/internal/wire"
	"github.com/sluice/sluice/internal/worker"
	"github.com/sluice/sluice/limits"
)

// Realm is one session's JavaScript, or one cell's that has no session. It is
// for one goroutine at a time, which must have been admitted by the pool if it
// may need a worker.
type Realm struct {
	Pool  *pool.Pool
	State *state.State
	// MaxMemory is the limit for the next worker.
	MaxMemory int64

	worker *worker.Worker // holds State, or is nil
}

// Job is what a cell runs under.
type Job struct {
	Gate   *gate.Gate
	Limits limits.Limits
	Output io.Writer
}

// End is how a cell ended.
type End struct {
	cell.Outcome
	// Paused is the record of a cell that waits for approval. The realm is as before the cell.
	Paused *journal.Entry
	// RolledBack says that the cell left no trace in the realm.
	RolledBack bool
	Compute    time.Duration
}

// Run runs a new cell in a realm that is awake. With record unset it can neither pause nor be kept.
func (r *Realm) Run(job Job, c journal.Cell, record bool) (End, error) {
	if r.State.Cells++; r.State.Origin == 0 {
		r.State.Origin = time.Now().UnixMilli()
	}
	var seed [8]byte
	rand.Read(seed[:])
	c.Number, c.Origin, c.Seed = r.State.Cells, r.State.Origin, binary.LittleEndian.Uint64(seed[:])
	d := r.driver(job, journal.Entry{Cell: c}, record)
	end, err := d.drive(&wire.Request{Op: wire.Start, Entry: d.entry, MaxCalls: job.Limits.MaxToolCalls})
	return r.settle(d, end), err
}

// Verdict is what becomes of a call that a paused cell waits on.
type Verdict struct {
	// Status is Running to send the call, or else how it ends, with Reason.
	Status bridge.Status
	Reason string
}

// Resume goes on with the paused cell, which Reenter has rebuilt. verdicts are
// by position in its log; a waiting call that has none stays pending.
func (r *Realm) Resume(job Job, paused *state.Paused, verdicts map[int]Verdict) (End, error) {
	entry := paused.Entry
	entry.Events, entry.Answers = slices.Clip(entry.Events), slices.Clip(entry.Answers)
	d := r.driver(job, entry, true)
	d.calls, d.resumedAt = len(paused.Calls), len(paused.Calls)
	var events []journal.Event
	for position, call := range paused.Calls {
		switch verdict, decided := verdicts[position]; {
		case !decided && state.Waits(call):
			d.pending++
		case verdict.Status == bridge.Running:
			job.Gate.StartApproved(position, d.replyTo(position))
		case decided:
			events = append(events, reply{position, job.Gate.Settle(position, verdict.Status, verdict.Reason)}.event())
		}
	}
	d.approved = d.inFlight
	end, err := d.drive(d.deliver(events))
	return r.settle(d, end), err
}

func (r *Realm) driver(job Job, entry journal.Entry, record bool) *driver {
	return &driver{
		worker: r.worker, gate: job.Gate, limits: job.Limits, output: job.Output,
		entry: entry, recording: record, room: MaxJournalBytes - entry.Size(), replies: make(chan reply),
	}
}

// settle makes State say what the cell did, or drops the worker so that State stays true.
func (r *Realm) settle(d *driver, e ending) End {
	end := End{Outcome: e.Outcome, Compute: d.entry.Compute, RolledBack: e.broken}
	switch {
	case e.clean:
		r.Pool.Put(r.worker)
		r.worker = nil
	case e.broken:
		r.Drop()
	case e.paused:
		end.Paused = &d.entry
		r.Drop()
	case e.Failure != nil && e.Failure.Kind == cell.Syntax: // nothing ran
	case d.recording:
		r.State.Journal = append(r.State.Journal, d.entry)
		r.bound()
	default:
		end.RolledBack = !r.rebase()
	}
	return end
}

// Awake reports whether the realm holds a live worker.
func (r *Realm) Awake() bool { return r.worker != nil && r.worker.Alive() }

// Drop gives the worker back. Nothing is lost.
func (r *Realm) Drop() {
	if r.worker != nil {
		r.worker.Reset()
		r.Pool.Put(r.worker)
		r.worker = nil
	}
}
