package runtime

import (
	"encoding/json"
	"time"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/jsontext"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/tools"
)

// Result is how a cell ended. A script's failure is data here, not a Go error.
type Result struct {
	Status Status `json:"status"`
	// Value is the cell's whole value, or nil when it has none.
	Value json.RawMessage `json:"value,omitempty"`
	// Output is what the script printed; of a flood, its head and tail.
	Output string `json:"output,omitempty"`
	// Error is set when Status is StatusError.
	Error *Error `json:"error,omitempty"`
	// Calls lists every call that the cell attempted, in order, also before a pause.
	Calls []bridge.Call `json:"calls,omitempty"`
	// Pending lists the calls that a paused cell waits on.
	Pending []bridge.Call `json:"pending,omitempty"`
	// Truncated says that Text had to leave something out.
	Truncated bool             `json:"truncated,omitempty"`
	Artifacts []tools.Artifact `json:"artifacts,omitempty"`
	// Notes are remarks for the model, such as a rollback or lost variables. Text has them too.
	Notes []string `json:"notes,omitempty"`
	// BlockedHosts are those that a sandboxed cell tried to reach and was refused.
	BlockedHosts []string `json:"blocked_hosts,omitempty"`
	// ExternalEffects says that a sandboxed cell could change something outside
	// the sandbox other than through tools.
	ExternalEffects bool `json:"external_effects,omitempty"`
	// Session names the cell's session. A cell without one that pauses is given one.
	Session string `json:"session,omitempty"`
	Usage   Usage  `json:"usage"`

	text string
}

// Text returns exactly what the model should read, within MaxResultBytes.
func (r *Result) Text() string { return r.text }

// resultJSON is a Result's fields without its methods, and its text.
type (
	resultFields Result
	resultJSON   struct {
		*resultFields
		Text string `json:"text"`
	}
)

// MarshalJSON writes the fields and, as "text", what Text returns. Artifacts lose their data.
func (r Result) MarshalJSON() ([]byte, error) {
	return jsontext.Marshal(resultJSON{(*resultFields)(&r), r.text})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (r *Result) UnmarshalJSON(data []byte) error {
	decoded := resultJSON{resultFields: (*resultFields)(r)}
	err := json.Unmarshal(data, &decoded)
	r.text = decoded.Text
	return err
}

// Status says whether a cell finished.
type Status string

// The ways in which a cell ends.
const (
	StatusOK     Status = "ok"
	StatusError  Status = "error"
	StatusPaused Status = "paused" // it waits for [Session.Resume]
)

// Error is why a script failed.
type Error struct {
	Kind    ErrorKind `json:"kind"`
	Message string    `json:"message"`
	// Line counts from 1 in the code as it was given. It is 0 when unknown.
	Line int `json:"line,omitempty"`
}

// ErrorKind classifies a script's failure. Later releases may add kinds.
type ErrorKind string

// The kinds of failure. From KindTimeout on, a JavaScript session is rolled back.
const (
	KindSyntax    ErrorKind = cell.Syntax
	KindException ErrorKind = cell.Exception
	KindTool      ErrorKind = cell.Tool     // an uncaught ToolError
	KindExit      ErrorKind = cell.Exit     // a sandboxed program's non-zero exit code
	KindDeadlock  ErrorKind = cell.Deadlock // it awaits what can never settle
	KindTimeout   ErrorKind = ErrorKind(limits.Timeout)
	KindMemory    ErrorKind = ErrorKind(limits.Memory)
	KindStack     ErrorKind = ErrorKind(limits.Stack)
	KindToolCalls ErrorKind = ErrorKind(limits.ToolCalls)
	KindSize      ErrorKind = ErrorKind(limits.Size)
	KindCrash     ErrorKind = cell.Crash // the interpreter died
)

// Usage is what a cell cost, and what it kept out of the model's context.
type Usage struct {
	// ToolBytes is the size of all that tools returned.
	ToolBytes int64 `json:"tool_bytes"`
	// ModelBytes is the size of Text.
	ModelBytes int64 `json:"model_bytes"`
	// Duration is the wall time, less any wait for approval.
	Duration time.Duration `json:"duration_ns"`
	// Compute is the time spent running JavaScript.
	Compute time.Duration `json:"compute_ns"`
}

// Var describes one top-level name of a session's JavaScript.
type Var struct {
	Name string `json:"name"`
	// Type is "number", "Array(20)", "Map(3)", a class's name, and so on.
	Type string `json:"type"`
	// Size is about how many bytes the value takes in a snapshot, before compression.
	Size int `json:"size"`
}
