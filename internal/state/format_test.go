package state

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/limits"
)

func FuzzDecode(f *testing.F) {
	files, _ := filepath.Glob("../../runtime/testdata/format1/*.snapshot")
	if len(files) == 0 {
		f.Fatal("no seeds")
	}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		s, err := Decode(data)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
		f.Add(codec.Append(nil, s))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Decode(data)
		if err != nil && !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrNewer) {
			t.Fatal(err)
		}
		// The checksum keeps a fuzzer from the body, so the input is tried as a body too.
		if s == nil {
			if s = new(State); codec.Decode(data, s) != nil {
				return
			}
		}
		encoded, err := Encode(s)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := Decode(encoded); err != nil || !reflect.DeepEqual(s, again) {
			t.Fatalf("%+v came back as %+v, %v", s, again, err)
		}
	})
}

func TestAStateThatIsTooLargeIsNotEncoded(t *testing.T) {
	_, err := Encode(&State{Checkpoint: make([]byte, cell.MaxSnapshotBytes)})
	if limit, ok := errors.AsType[*limits.Error](err); !ok || limit.Kind != limits.Size {
		t.Errorf("got %v", err)
	}
}
