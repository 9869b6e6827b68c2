package wire

import (
	"time"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/journal"
)

// Op is what a Request asks for.
type Op uint8

// The requests, with the fields that each uses and what its Report holds.
const (
	Start      Op = iota // Entry.Cell, MaxCalls: Step
	Deliver              // Entry.Events: Step
	Replay               // Entry, Spent, MaxCalls: Step
	Trace                // Step.Trace, of a waiting cell
	Load                 // Data: Problem
	Checkpoint           // MaxBytes: Checkpoint or Problem
	Reset                // drop the interpreter; there is no report
	Answer               // Answer, to a question in the worker's turn
)

// Request is a message from the host.
type Request struct {
	Op Op
	// Budget is how long the worker may take, or 0 for no limit.
	Budget   time.Duration
	Entry    journal.Entry
	Spent    time.Duration
	MaxCalls int
	MaxBytes int
	Data     []byte
	Answer   journal.Answer
}

// Code lists the fields for package codec.
func (v *Request) Code(c *codec.Coder) {
	codec.Int(c, &v.Op)
	codec.Int(c, &v.Budget)
	v.Entry.Code(c)
	codec.Int(c, &v.Spent)
	codec.Int(c, &v.MaxCalls)
	codec.Int(c, &v.MaxBytes)
	c.Bytes(&v.Data)
	v.Answer.Code(c)
}

// Kind is what a Message is.
type Kind uint8

// The messages, with the fields that each uses.
const (
	Call     Kind = iota // Text is the tool and Data its arguments
	Print                // Data
	Question             // Question, Text
	Report               // the rest, as the request's Op says
)

// Message is a message from the worker. The host trusts none of it.
type Message struct {
	Kind     Kind
	Text     string
	Data     []byte
	Question journal.Question

	Step       engine.Step
	Checkpoint engine.Checkpoint
	Problem    string
	// Swollen says that the worker's heap has grown so far that the next user should have a new worker.
	Swollen bool
}

// Code lists the fields for package codec.
func (v *Message) Code(c *codec.Coder) {
	if codec.Int(c, &v.Kind); v.Kind != Report {
		c.String(&v.Text)
		c.Bytes(&v.Data)
		codec.Int(c, &v.Question)
		return
	}
	codeStep(&v.Step, c)
	c.Bytes(&v.Checkpoint.Data)
	c.Strings(&v.Checkpoint.Lost)
	codec.List(c, &v.Checkpoint.Vars, func(v *engine.Var, c *codec.Coder) {
		c.String(&v.Name)
		c.String(&v.Type)
		codec.Int(c, &v.Size)
	})
	c.String(&v.Problem)
	c.Bool(&v.Swollen)
}

func codeStep(v *engine.Step, c *codec.Coder) {
	c.Bool(&v.Done)
	c.Bool(&v.Broken)
	c.Bool(&v.Settled)
	codec.Int(c, &v.Timer)
	v.Trace.Code(c)
	c.Bytes((*[]byte)(&v.Outcome.Value))
	c.Strings(&v.Outcome.Notes)
	codec.Optional(c, &v.Outcome.Failure, func(v *cell.Failure, c *codec.Coder) {
		c.String(&v.Kind)
		c.String(&v.Message)
		codec.Int(c, &v.Line)
	})
}
