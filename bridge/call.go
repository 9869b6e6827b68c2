// Package bridge holds the rules of the one gate that every tool call passes,
// whatever language made it: which tools exist for a cell, which calls need
// approval, the hooks around each call, and the record that it leaves.
package bridge

import (
	"context"
	"encoding/json"
	"time"
)

// Call is one attempt to call a tool.
type Call struct {
	// ID is unique, and survives a pause.
	ID string `json:"id"`
	// Tool is the full name, in the tool's own spelling.
	Tool string `json:"tool"`
	// Args is the JSON object that the script passed. Policies, hooks and
	// pending calls get it whole; a result's log leaves out one over 1 KiB.
	Args   json.RawMessage `json:"args,omitempty"`
	Status Status          `json:"status"`
	// Error says why the call failed or was refused.
	Error string `json:"error,omitempty"`
	// Start is when the tool was called, counted from the start of the cell.
	Start    time.Duration `json:"start_ns,omitempty"`
	Duration time.Duration `json:"duration_ns,omitempty"`
	// ResultBytes is the size of the JSON that the tool returned.
	ResultBytes int `json:"result_bytes,omitempty"`
}

// Status is where a call stands.
type Status string

// The states of a call. Their text is what JSON holds.
const (
	Pending   Status = "pending"   // it waits for approval
	Running   Status = "running"   // it has been sent
	OK        Status = "ok"        // the tool answered
	Failed    Status = "error"     // the tool reported an error
	Refused   Status = "refused"   // it was never sent
	Cancelled Status = "cancelled" // the cell ended first; it may have taken effect
	Unknown   Status = "unknown"   // it was approved, and the host died before recording an answer
)

// Hooks run around each call that the policy lets through, on that call's own
// goroutine. A hook that panics fails the call.
type Hooks struct {
	// Before runs just before the tool. An error refuses the call.
	Before func(ctx context.Context, call Call) error
	// After runs when the tool has returned; result is nil when it failed.
	// What After returns replaces the result of a call that succeeded, so it
	// can redact; nil leaves the result as it is, and an error withholds it.
	After func(ctx context.Context, call Call, result json.RawMessage) (json.RawMessage, error)
}
