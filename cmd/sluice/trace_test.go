package main

import (
	"testing"
	"time"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/runtime"
)

func TestWaterfall(t *testing.T) {
	const ms = time.Millisecond
	got := waterfall(&runtime.Result{
		Usage: runtime.Usage{Duration: 100 * ms, ToolBytes: 2048, ModelBytes: 9},
		Calls: []bridge.Call{
			{Tool: "a.list", Status: bridge.OK, Duration: 30 * ms, ResultBytes: 2048},
			{Tool: "a.get", Status: bridge.Failed, Start: 50 * ms, Duration: 50 * ms},
			{Tool: "a.put", Status: bridge.Refused},
		},
	}, 40)
	const want = `a.list │███       │  30.0 ms  2 KiB
a.get  │     ░░░░░│  50.0 ms  error
a.put  │          │   0.0 ms  refused
3 calls in 100.0 ms: tools returned 2 KiB, the model reads 9 B
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
