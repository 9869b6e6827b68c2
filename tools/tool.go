// Package tools says what a tool is, and gathers tools into a [Catalog] that
// can be searched and declared to a model.
//
// Make a tool from a Go function with [Func], or fill in a [Tool] by hand. The
// packages tools/mcp and tools/openapi make them from servers and descriptions.
package tools

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/sluice/sluice/internal/callctx"
)

// Tool is a function of the host that scripts can call.
type Tool struct {
	// Name is the tool's own name. Any non-empty text will do.
	Name string
	// Source groups tools: a script calls tools.<Source>.<Name>. Empty means tools.<Name>.
	Source string
	// Description tells the model what the tool does.
	Description string
	// InputSchema is the JSON Schema that arguments must meet. Nil accepts any object.
	InputSchema json.RawMessage
	// OutputSchema is declared to the model and not enforced. Nil means unknown.
	OutputSchema json.RawMessage
	// Annotations are the tool's claims about itself, for a policy to read.
	Annotations Annotations
	// Access says how a model reaches the tool. The zero value is from code only.
	Access Access
	// Handler runs the tool. It is required.
	Handler Handler

	err error // why Func could not make the tool; NewCatalog reports it
}

// FullName returns "source.name", or the name alone when there is no source.
func (t Tool) FullName() string {
	if t.Source == "" {
		return t.Name
	}
	return t.Source + "." + t.Name
}

// Handler runs a tool on a JSON object that met its input schema, and returns
// JSON; nil stands for null. It is called from many goroutines at once and
// should return soon after ctx ends. Its error or panic reaches the script as
// a ToolError, so the model may read the message.
type Handler func(ctx context.Context, args json.RawMessage) (json.RawMessage, error)

// Annotations describe a tool's effects. The zero value assumes the worst.
type Annotations struct {
	ReadOnly       bool // it changes nothing
	Idempotent     bool // repeating a call has no further effect
	NonDestructive bool // it only adds; it never deletes or overwrites
	ClosedWorld    bool // it reaches nothing outside its own domain
}

// Access says how a model reaches a tool.
type Access int

// The ways to reach a tool. Direct calls pass the same policy as calls from code.
const (
	FromCode Access = iota // only scripts call it
	Direct                 // the model calls it as an ordinary tool; scripts do not see it
	Both
)

// Error is a tool's failure with a status, such as an HTTP one. A handler that
// returns it, wrapped or not, gives the script a ToolError with that status.
type Error struct {
	Message string
	Status  int
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }

// Artifact is a file that goes into or comes out of a cell without passing
// through the model as text.
type Artifact struct {
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"-"`
}

// CallID returns the id of the call that a handler's ctx belongs to, or "".
// It is unique and survives a pause, so it can serve as an idempotency key.
func CallID(ctx context.Context) string {
	if call := callctx.From(ctx); call != nil {
		return call.ID()
	}
	return ""
}

// Attach adds a file to the result of the cell that a handler's ctx belongs
// to, and returns the name, unique in that cell, under which it was kept. It
// fails outside a call, and when the cell has too many or too large artifacts.
func Attach(ctx context.Context, artifact Artifact) (string, error) {
	call := callctx.From(ctx)
	if call == nil {
		return "", errors.New("tools: Attach needs the context of a tool call")
	}
	return call.Attach(artifact.Name, artifact.MediaType, artifact.Data)
}
