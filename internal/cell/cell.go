// Package cell holds what every language's runner shares: how a cell ends,
// and the bounds that are not settings.
package cell

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/sluice/sluice/limits"
)

// Fixed bounds. docs/limits.md lists them.
const (
	MaxSourceBytes   = 1 << 20
	MaxValueBytes    = 16 << 20 // one call's arguments, one result, a cell's value
	MaxJSONDepth     = 1000
	MaxCallDepth     = 10_000
	MaxSnapshotBytes = 64 << 20
	MaxArtifacts     = 32       // in one cell
	MaxArtifactBytes = 32 << 20 // in one cell, together

	// Grace is how long calls that nobody awaits may go on once the value is ready.
	Grace = 2 * time.Second
)

// Kinds of failure beside those of package limits.
const (
	Syntax    = "syntax"
	Exception = "exception"
	Tool      = "tool"
	Exit      = "exit"
	Deadlock  = "deadlock"
	Crash     = "crash"
)

// Failure is why a cell failed.
type Failure struct {
	Kind    string
	Message string
	Line    int // in the source as it was given; 0 when unknown
}

// Outcome is how a cell ended.
type Outcome struct {
	Value   json.RawMessage // nil when there is none
	Failure *Failure
	Notes   []string // short remarks for the model
}

// Stopped returns the failure for a limit that was reached.
func Stopped(limit *limits.Error) *Failure {
	return &Failure{Kind: string(limit.Kind), Message: limit.Message}
}

// OutOfMemory returns the error for a cell that needed more than limit bytes.
func OutOfMemory(limit int64) *limits.Error {
	if limit == limits.Unlimited {
		return &limits.Error{Kind: limits.Memory, Message: "the cell ran out of memory"}
	}
	return &limits.Error{Kind: limits.Memory, Message: "the cell needed more than " + Size(limit) + " of memory"}
}

// TimedOut returns the error for a cell that outlasted its wall time.
func TimedOut(limit time.Duration) *limits.Error {
	return &limits.Error{Kind: limits.Timeout, Message: fmt.Sprintf("the cell ran for more than %v", limit)}
}

// TooManyCalls returns the error for a cell that went past its call budget.
func TooManyCalls(most int) *limits.Error {
	return &limits.Error{Kind: limits.ToolCalls, Message: fmt.Sprintf("the cell tried more than %d tool calls", most)}
}

// TooNested returns the error for JSON that is deeper than MaxJSONDepth.
func TooNested(what string) *limits.Error {
	return &limits.Error{Kind: limits.Size, Message: fmt.Sprintf("%s is nested more than %d levels deep", what, MaxJSONDepth)}
}

// TooLarge returns the error for something that is over a fixed size.
func TooLarge(what string, limit int64) *limits.Error {
	return &limits.Error{Kind: limits.Size, Message: what + " is larger than " + Size(limit)}
}

// Size formats a number of bytes for a message.
func Size(n int64) string {
	if n < 1<<10 {
		return fmt.Sprintf("%d B", n)
	}
	value, unit := float64(n)/(1<<10), 0
	for value >= 1<<10 && unit < 3 {
		value, unit = value/(1<<10), unit+1
	}
	return fmt.Sprintf("%.4g %ciB", float64(int64(value*10+0.5))/10, "KMGT"[unit])
}
