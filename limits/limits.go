// Package limits defines what one cell may use, and the error that says which
// limit it reached. A script can neither catch nor raise a limit.
package limits

import (
	"cmp"
	"fmt"
	"time"
)

// Unlimited switches a limit off. Any field of [Limits] can hold it.
const Unlimited = -1

// Limits bounds one cell. A zero field means the default.
type Limits struct {
	// Timeout bounds the cell's wall time, less any wait for an approval. Default 60 s.
	Timeout time.Duration
	// ComputeTimeout bounds the time spent running JavaScript; waiting is not counted. Default 10 s.
	ComputeTimeout time.Duration
	// MaxMemory bounds live memory in bytes. Default 256 MiB, and 1 GiB in the OS sandbox.
	MaxMemory int64
	// MaxToolCalls bounds the calls that the cell attempts, refused ones included. Default 1,000.
	MaxToolCalls int
	// MaxConcurrency bounds the calls in flight; the rest queue in order. Default 32.
	MaxConcurrency int
	// MaxResultBytes bounds all the text that the model reads. Default 8 KiB.
	MaxResultBytes int
}

// Default returns the limits that zero fields stand for.
func Default() Limits {
	return Limits{
		Timeout:        time.Minute,
		ComputeTimeout: 10 * time.Second,
		MaxMemory:      256 << 20,
		MaxToolCalls:   1000,
		MaxConcurrency: 32,
		MaxResultBytes: 8 << 10,
	}
}

// Or returns l with each zero field taken from fallback.
func (l Limits) Or(fallback Limits) Limits {
	return Limits{
		Timeout:        cmp.Or(l.Timeout, fallback.Timeout),
		ComputeTimeout: cmp.Or(l.ComputeTimeout, fallback.ComputeTimeout),
		MaxMemory:      cmp.Or(l.MaxMemory, fallback.MaxMemory),
		MaxToolCalls:   cmp.Or(l.MaxToolCalls, fallback.MaxToolCalls),
		MaxConcurrency: cmp.Or(l.MaxConcurrency, fallback.MaxConcurrency),
		MaxResultBytes: cmp.Or(l.MaxResultBytes, fallback.MaxResultBytes),
	}
}

// Validate reports the first field that is negative and not [Unlimited]. Such
// a value is usually a deadline that has passed, and must not lift the limit.
func (l Limits) Validate() error {
	for _, field := range []struct {
		name  string
		value int64
	}{
		{"Timeout", int64(l.Timeout)},
		{"ComputeTimeout", int64(l.ComputeTimeout)},
		{"MaxMemory", l.MaxMemory},
		{"MaxToolCalls", int64(l.MaxToolCalls)},
		{"MaxConcurrency", int64(l.MaxConcurrency)},
		{"MaxResultBytes", int64(l.MaxResultBytes)},
	} {
		if field.value < Unlimited {
			return fmt.Errorf("limits: %s is negative; use 0 for the default or limits.Unlimited for no limit", field.name)
		}
	}
	return nil
}

// Kind names a limit, as the kind of a result's error does.
type Kind string

// The limits that can stop a cell.
const (
	Timeout   Kind = "timeout"    // Timeout or ComputeTimeout
	Memory    Kind = "memory"     // MaxMemory
	ToolCalls Kind = "tool_calls" // MaxToolCalls
	Stack     Kind = "stack"      // the call depth
	Size      Kind = "size"       // the size or nesting of source, arguments, a value or a snapshot
)

// Error says that a limit was reached. It is the [context.Cause] that a tool
// sees when a limit stops its cell, and the cause of a save that is too large.
type Error struct {
	Kind    Kind
	Message string
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }
