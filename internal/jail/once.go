package jail

import (
	"context"
	"sync"
)

// once keeps a value that is slow to make. Unlike sync.Once it does not keep a
// failure, and a caller can stop waiting for another's attempt.
type once[T any] struct {
	setUp sync.Once
	turn  chan struct{}
	known bool
	value T
}

func (o *once[T]) get(ctx context.Context, find func() (T, error)) (T, error) {
	o.setUp.Do(func() { o.turn = make(chan struct{}, 1) })
	select {
	case o.turn <- struct{}{}:
		defer func() { <-o.turn }()
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
	if o.known {
		return o.value, nil
	}
	value, err := find()
	o.value, o.known = value, err == nil
	return value, err
}
