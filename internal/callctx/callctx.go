// Package callctx carries a call's identity from the gate to the tool's handler.
package callctx

import "context"

// Call is what a handler can reach through its context.
type Call interface {
	ID() string
	// Attach keeps a file for the cell's result and returns the name that it got.
	Attach(name, mediaType string, data []byte) (string, error)
}

type key struct{}

// With returns a context for the handler of call.
func With(ctx context.Context, call Call) context.Context {
	return context.WithValue(ctx, key{}, call)
}

// From returns the call that ctx belongs to, or nil.
func From(ctx context.Context) Call {
	call, _ := ctx.Value(key{}).(Call)
	return call
}
