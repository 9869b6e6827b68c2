package jail

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/tools"
)

// FuzzFrames reads the same bytes as the Python kernel's and as the tool command's.
func FuzzFrames(f *testing.F) {
	for _, seed := range []string{
		`{"op":"call","id":1,"name":"t","args":{"from_":1},"positional":[2]}` + "\n",
		`{"op":"call","args":[1],"positional":{"a":null}}` + "\n" + `{"op":"call","positional":7}` + "\n",
		`{"op":"done","value":["` + "\xff" + `"]}` + "\n",
		`{"op":"done","kind":"exception","message":"m","line":3}` + "\n",
		`{"op":"done","kind":"timeout"}` + "\n",
		"call\x00t\x00{}\x00",
	} {
		f.Add([]byte(seed))
	}
	tool := tools.Tool{Name: "t", InputSchema: json.RawMessage(`{"properties":{"to":{},"from":{}}}`)}
	f.Fuzz(func(t *testing.T, data []byte) {
		if req, err := parseCommand(bytes.NewReader(data)); err == nil && req.Op == opDone {
			t.Fatal("the tool command ended a cell")
		}
		for r := bufio.NewReaderSize(bytes.NewReader(data), 16); ; {
			frame, err := readFrame(r)
			if err != nil {
				return
			}
			out := frame.outcome()
			if out.Value != nil && (!json.Valid(out.Value) || !utf8.Valid(out.Value)) {
				t.Fatalf("the value %q", out.Value)
			}
			if out.Failure != nil && (out.Failure.Line < 0 || out.Failure.Kind == string(limits.Timeout)) {
				t.Fatalf("the failure %+v", out.Failure)
			}
			if args, err := bind(tool, frame.Positional, frame.Args); err == nil && args != nil && !json.Valid(args) {
				t.Fatalf("the arguments %q", args)
			}
			line := response{ID: frame.ID, Result: frame.Args, Error: frame.Message}.forKernel()
			if !json.Valid(line) || bytes.Count(line, []byte("\n")) != 1 {
				t.Fatalf("the response %q", line)
			}
		}
	})
}

// endless never ends a frame.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return copy(p, bytes.Repeat([]byte("x"), len(p))), nil
}

func TestFramesAreBounded(t *testing.T) {
	var kernel, command endless
	_, kernelErr := readFrame(bufio.NewReader(&kernel))
	_, commandErr := parseCommand(&command)
	if !errors.Is(kernelErr, errFrameSize) || !errors.Is(commandErr, errFrameSize) || max(kernel.read, command.read) > maxFrame+64<<10 {
		t.Errorf("read %d and %d bytes: %v, %v", kernel.read, command.read, kernelErr, commandErr)
	}
}

func TestNewRefusesBadSettings(t *testing.T) {
	for want, cfg := range map[string]sandbox.Config{
		"bad host":      {Hosts: []string{"https://example.com/"}},
		"no-such-path":  {ReadPaths: []string{"no-such-path"}},
		`grant ""`:      {WritePaths: []string{""}},
		"bad package":   {Packages: []string{"--index-url=x"}},
		"missing.whl":   {Packages: []string{"missing.whl"}},
		"package index": {PackageIndex: "file:///x"},
		"negative":      {MaxDisk: -2},
	} {
		if _, err := New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
