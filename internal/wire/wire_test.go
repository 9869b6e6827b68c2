package wire

import (
	"bytes"
	"io"
	"reflect"
	"testing"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/journal"
)

func frame(t testing.TB, message codec.Codable) []byte {
	var out bytes.Buffer
	if err := NewConn(nil, &out).Send(message); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func FuzzFrames(f *testing.F) {
	f.Add(frame(f, &Message{Kind: Call, Text: "tool", Data: []byte("{}")}))
	f.Add(frame(f, &Message{Kind: Report, Checkpoint: engine.Checkpoint{Lost: []string{"a"}, Vars: []engine.Var{{Name: "a"}}}, Step: engine.Step{
		Done: true, Timer: -1, Outcome: cell.Outcome{Value: []byte("1"), Failure: &cell.Failure{Line: 3}}, Trace: journal.Trace{Clock: []journal.Run{{Reading: 1, Count: 2}}},
	}}))
	f.Add(frame(f, &Request{Op: Replay, Entry: journal.Entry{Events: []journal.Event{{Data: []byte("1")}}, Answers: []journal.Answer{{Found: "a"}}}}))
	f.Add([]byte{0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, pair := range [][2]codec.Codable{{new(Message), new(Message)}, {new(Request), new(Request)}} {
			if NewConn(bytes.NewReader(data), io.Discard).Receive(pair[0]) != nil {
				continue
			}
			err := NewConn(bytes.NewReader(frame(t, pair[0])), io.Discard).Receive(pair[1])
			if err != nil || !reflect.DeepEqual(pair[0], pair[1]) {
				t.Fatalf("%+v came back as %+v, %v", pair[0], pair[1], err)
			}
		}
	})
}
