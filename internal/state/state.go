// Package state is what a snapshot holds, and its stored format, which
// docs/snapshots.md describes. A change to any encoding here, in package
// journal or in the engine's checkpoints needs a new version, and a reader for the old.
package state

import (
	"time"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/journal"
	"github.com/sluice/sluice/internal/render"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/tools"
)

// State is all that outlives a session's worker. The zero value is a new session.
type State struct {
	Saved  int64 // Unix milliseconds
	Origin int64 // when the first cell ran, likewise
	Cells  int   // how many cells have been started

	// Checkpoint is the last exact one, and Journal the cells since.
	Checkpoint []byte
	Journal    []journal.Entry
	Fallback   *Fallback
	Paused     *Paused

	Shapes []render.ToolShape
	// Notes are what the next result must tell the model.
	Notes []string
	// PythonLive says that the session had Python variables when it last ran.
	PythonLive bool
}

// Fallback is an inexact checkpoint, for when the journal cannot be replayed.
type Fallback struct {
	Data   []byte
	Lost   []string
	Covers int // how many entries of the journal came before it
}

// Paused is a cell that waits for approval.
type Paused struct {
	Entry journal.Entry
	// Calls is the cell's log. A call that is Pending waits; one that is
	// Unknown and has no Error was claimed by a resume that has not ended.
	Calls     []bridge.Call
	Spent     time.Duration
	Limits    limits.Limits // the request's own
	Output    string
	Artifacts []tools.Artifact
}

// Waits reports whether a paused cell's call still needs an answer.
func Waits(call bridge.Call) bool {
	return call.Status == bridge.Pending || call.Status == bridge.Unknown && call.Error == ""
}

// JournalSize returns about how much memory the journal takes, and how long its replay.
func (v *State) JournalSize() (bytes int, replay time.Duration) {
	for i := range v.Journal {
		bytes += v.Journal[i].Size()
		replay += v.Journal[i].Compute
	}
	return bytes, replay
}

// Code lists the fields for package codec.
func (v *State) Code(c *codec.Coder) {
	codec.Int(c, &v.Saved)
	codec.Int(c, &v.Origin)
	codec.Int(c, &v.Cells)
	c.Bytes(&v.Checkpoint)
	codec.List(c, &v.Journal, (*journal.Entry).Code)
	codec.Optional(c, &v.Fallback, func(v *Fallback, c *codec.Coder) {
		c.Bytes(&v.Data)
		c.Strings(&v.Lost)
		codec.Int(c, &v.Covers)
	})
	codec.Optional(c, &v.Paused, codePaused)
	codec.List(c, &v.Shapes, func(v *render.ToolShape, c *codec.Coder) {
		c.String(&v.Tool)
		c.String(&v.Shape)
	})
	c.Strings(&v.Notes)
	c.Bool(&v.PythonLive)
}

func codePaused(v *Paused, c *codec.Coder) {
	v.Entry.Code(c)
	codec.List(c, &v.Calls, codeCall)
	codec.Int(c, &v.Spent)
	codec.Int(c, &v.Limits.Timeout)
	codec.Int(c, &v.Limits.ComputeTimeout)
	codec.Int(c, &v.Limits.MaxMemory)
	codec.Int(c, &v.Limits.MaxToolCalls)
	codec.Int(c, &v.Limits.MaxConcurrency)
	codec.Int(c, &v.Limits.MaxResultBytes)
	c.String(&v.Output)
	codec.List(c, &v.Artifacts, func(v *tools.Artifact, c *codec.Coder) {
		c.String(&v.Name)
		c.String(&v.MediaType)
		c.Bytes(&v.Data)
	})
}

func codeCall(v *bridge.Call, c *codec.Coder) {
	c.String(&v.ID)
	c.String(&v.Tool)
	c.Bytes((*[]byte)(&v.Args))
	c.String((*string)(&v.Status))
	c.String(&v.Error)
	codec.Int(c, &v.Start)
	codec.Int(c, &v.Duration)
	codec.Int(c, &v.ResultBytes)
}
