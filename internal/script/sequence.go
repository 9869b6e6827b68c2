package script

import (
	"sync"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/wire"
)

// A script that awaits one call after another would have each handed to a
// runner and back, which wakes two threads and costs more than a quick tool
// does. So the call that ends a turn is held back, and if the cell waits for
// nothing else, one goroutine runs both the tool and the worker's next turn.

// heldCall is a call that the gate has not seen yet.
type heldCall struct {
	tool     string
	args     []byte
	position int
}

func (d *driver) Call(tool string, args []byte, more bool) {
	d.release()
	d.held = &heldCall{tool, args, d.calls}
	if d.calls++; !more || d.inFlight > 0 {
		d.release()
	}
}

// release starts the held call, if there is one, in the usual way.
func (d *driver) release() {
	if call := d.held; call != nil {
		d.held = nil
		d.gate.Start(call.tool, call.args, d.replyTo(call.position))
	}
}

func (d *driver) awaitsOnlyHeld(step engine.Step) bool {
	return d.held != nil && !step.Done && !step.Settled && step.Timer == engine.NoTimer && d.pending == 0
}

// turns gives the worker a turn, and further ones for as long as each ends in
// a lone call. It does not wait for a tool once the cell has been stopped.
func (d *driver) turns(request *wire.Request) (step engine.Step, failure *cell.Failure) {
	defer d.release()
	if step, failure = d.exchange(request); failure != nil || !d.awaitsOnlyHeld(step) {
		return step, failure
	}
	var baton sync.Mutex // whoever holds it may use d, step and failure
	ctx, over := d.gate.Context(), make(chan struct{})
	baton.Lock()
	go func() {
		for failure == nil && d.awaitsOnlyHeld(step) {
			call := d.held
			d.held = nil
			baton.Unlock()
			answer := d.gate.Run(call.tool, call.args)
			if baton.Lock(); ctx.Err() != nil {
				break
			}
			d.inFlight++
			if events := d.accept(nil, reply{call.position, answer}); len(events) > 0 {
				step, failure = d.exchange(d.deliver(events))
			}
		}
		baton.Unlock()
		close(over)
	}()
	select {
	case <-over:
	case <-ctx.Done():
	}
	baton.Lock()
	defer baton.Unlock()
	return step, failure
}
