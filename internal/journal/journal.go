// Package journal records a cell as its source and everything that reached it
// from outside. The engine is deterministic, so that is enough to run the cell
// again without calling a tool.
//
// These encodings are part of the snapshot format: never change them in place.
package journal

import (
	"time"

	"github.com/sluice/sluice/internal/codec"
)

// Cell is what the engine is given to start a cell.
type Cell struct {
	Number  int // counts a session's cells; it names the file in stack frames
	Source  string
	Session bool // its top-level names outlive it
	Clock   bool
	Seed    uint64
	Origin  int64 // the Unix millisecond at which performance.now is 0
}

// Code lists the fields for package codec.
func (v *Cell) Code(c *codec.Coder) {
	codec.Int(c, &v.Number)
	c.String(&v.Source)
	c.Bool(&v.Session)
	c.Bool(&v.Clock)
	codec.Int(c, &v.Seed)
	codec.Int(c, &v.Origin)
}

// EventKind says what an Event brings.
type EventKind uint8

// The kinds of event.
const (
	Result  EventKind = iota // Data is the call's JSON result
	Failure                  // Data is the message of the call's ToolError
	Tick                     // the earliest timer is due
	End                      // the calls still unanswered are cancelled
)

// Event wakes a waiting cell.
type Event struct {
	Kind   EventKind
	Call   int // the call's position among the cell's calls
	Status int // of a Failure
	Data   []byte
}

// Code lists the fields for package codec.
func (v *Event) Code(c *codec.Coder) {
	codec.Int(c, &v.Kind)
	codec.Int(c, &v.Call)
	codec.Int(c, &v.Status)
	c.Bytes(&v.Data)
}

// Question is something that the engine asks about the catalog, and waits for.
type Question uint8

// The questions. Each takes a text.
const (
	Resolve  Question = iota // a name under tools: Found is the full name of a tool, or the own name of a source and a dot
	Members                  // a source, or "": Found is a JSON array of names
	Search                   // words: Found is JSON
	Describe                 // a full name: Found is a declaration
)

// Answer answers a Question. When Found is empty, Problem says why.
type Answer struct{ Found, Problem string }

// Code lists the fields for package codec.
func (v *Answer) Code(c *codec.Coder) {
	c.String(&v.Found)
	c.String(&v.Problem)
}

// Run is a clock reading, in milliseconds, and how many times in a row it was read.
type Run struct{ Reading, Count int64 }

// Trace is the part of a cell's record that only the engine knows.
type Trace struct {
	Clock []Run
	Hash  uint32 // of every call, question and the outcome, to detect a replay that diverges
}

// Code lists the fields for package codec.
func (v *Trace) Code(c *codec.Coder) {
	codec.List(c, &v.Clock, func(run *Run, c *codec.Coder) {
		codec.Int(c, &run.Reading)
		codec.Int(c, &run.Count)
	})
	codec.Int(c, &v.Hash)
}

// Entry is the record of one cell, or of a paused cell so far.
type Entry struct {
	Cell    Cell
	Events  []Event
	Answers []Answer
	Trace   Trace
	Compute time.Duration // what it took, and so about what a replay will
}

// Code lists the fields for package codec.
func (v *Entry) Code(c *codec.Coder) {
	v.Cell.Code(c)
	codec.List(c, &v.Events, (*Event).Code)
	codec.List(c, &v.Answers, (*Answer).Code)
	v.Trace.Code(c)
	codec.Int(c, &v.Compute)
}

// ItemBytes is what each record counts for beside its text.
const ItemBytes = 48

// Size returns about how much memory the entry takes.
func (v *Entry) Size() int {
	size := len(v.Cell.Source) + ItemBytes*(2+len(v.Events)+len(v.Answers)+len(v.Trace.Clock))
	for _, event := range v.Events {
		size += len(event.Data)
	}
	for _, answer := range v.Answers {
		size += len(answer.Found) + len(answer.Problem)
	}
	return size
}
