package runtime

import (
	"encoding/json"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/tools"
)

// Request is one cell to run.
type Request struct {
	Code string
	// Lang is "javascript" (also "", "js", "typescript" and "ts"), or, with a
	// sandbox, "python", "bash", "ruby" or "r".
	Lang string
	// Attachments are read-only files under ./attachments, in the sandbox.
	// JavaScript has no files, so there they are an error.
	Attachments []tools.Artifact
	// Limits replace the runtime's, field by field.
	Limits limits.Limits
	// Grant gives this cell more hosts or paths in the sandbox.
	Grant sandbox.Grant
	// Approve replaces the policy's approver.
	Approve bridge.Approver
	// OnEvent follows the cell's progress. It is called one event at a time,
	// never after the cell has returned, and delays the cell while it runs.
	OnEvent func(Event)
}

// ResumeRequest answers for the calls that a paused cell waits on. A call in
// neither list stays pending.
type ResumeRequest struct {
	// Approve holds the ids of the calls to send.
	Approve []string
	// Reject holds the ids of the calls that fail with a ToolError instead.
	Reject []string
	// Reason is added to the error of each rejected call.
	Reason string
	// OnEvent is as in [Request].
	OnEvent func(Event)
}

// CallRequest is a model's direct call of a tool whose Access allows it.
type CallRequest struct {
	// Tool is the full name.
	Tool string
	// Args is a JSON object. Nil means {}.
	Args json.RawMessage
	// Approve replaces the policy's approver. A direct call cannot pause.
	Approve bridge.Approver
}

// Event is something that happened in a running cell. Later releases may add kinds.
type Event struct {
	Kind   EventKind
	Call   bridge.Call // for EventCallStart and EventCallEnd
	Output string      // for EventOutput
}

// EventKind says what an [Event] reports.
type EventKind string

// The kinds of event.
const (
	EventCallStart EventKind = "call_start" // a call was sent
	EventCallEnd   EventKind = "call_end"   // a call ended, or was refused without being sent
	EventOutput    EventKind = "output"     // the script printed; nothing is left out
)
