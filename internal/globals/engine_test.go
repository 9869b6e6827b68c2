package globals_test

import (
	"testing"

	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/globals"
	"github.com/sluice/sluice/internal/journal"
)

type quietHost struct{}

func (quietHost) Call(string, []byte)                         {}
func (quietHost) Ask(journal.Question, string) journal.Answer { return journal.Answer{} }
func (quietHost) Print(string)                                {}

// A session that has only used a global must still fit in a checkpoint, or its journal is never dropped.
func TestUseKeepsCheckpointsExact(t *testing.T) {
	cells := map[string]string{}
	for _, name := range globals.Names() {
		cells[name] = "void " + name
	}
	for _, path := range sweeps(t) {
		cells[path] = "(() => {" + read(t, "testdata/prelude.js") + read(t, path) + "})()"
	}
	for name, source := range cells {
		in := engine.New(quietHost{})
		if step := in.Start(journal.Cell{Source: source}, 0); !step.Done || step.Outcome.Failure != nil {
			t.Fatalf("%s: %+v", name, step.Outcome.Failure)
		}
		for i := range 2 { // the first walk makes goja build what it had put off
			if checkpoint, err := in.Checkpoint(1 << 20); err != nil || len(checkpoint.Lost) > 0 {
				t.Errorf("%s, checkpoint %d: lost %v, error %v", name, i+1, checkpoint.Lost, err)
			}
		}
	}
}
