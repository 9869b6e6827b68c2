package jail

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/jsontext"
	"github.com/sluice/sluice/limits"
)

// maxFrame leaves room for the fields around the largest value.
const maxFrame = cell.MaxValueBytes + 64<<10

// What a sandbox can ask of the host.
const (
	opCall     = "call"
	opSearch   = "search"
	opDescribe = "describe"
	opMembers  = "members"
	opDone     = "done"
)

var (
	errFrameSize = cell.TooLarge("a call's argument", cell.MaxValueBytes)
	errBadFrame  = errors.New("the cell wrote something unreadable on Python's connection to the host")

	// failureKinds are those that a kernel may report. The rest are the host's to find.
	failureKinds = []string{
		"", cell.Syntax, cell.Exception, cell.Tool, cell.Exit,
		string(limits.Memory), string(limits.Stack), string(limits.Size),
	}
)

// request is a frame from a sandbox.
type request struct {
	Op string `json:"op"`

	ID         int64           `json:"id"`
	Name       string          `json:"name"`
	Args       json.RawMessage `json:"args"`
	Positional json.RawMessage `json:"positional"`

	// Of opDone.
	Value   json.RawMessage `json:"value"`
	Kind    string          `json:"kind"`
	Message string          `json:"message"`
	Line    int             `json:"line"`
}

// response answers a request.
type response struct {
	ID     int64           `json:"id"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
	Tool   string          `json:"tool,omitempty"`
	Status int             `json:"status,omitempty"`

	text string // what the tool command prints instead of Result
}

// respond delivers a response, or gives up when the cell ends.
type respond func(response)

// assignment is the frame that starts a Python cell.
type assignment struct {
	Code  string   `json:"code"`
	Names []string `json:"names"` // the tools that have no source, in every spelling
	Last  bool     `json:"last"`  // exit afterwards
}

// readUntil returns what comes before the next delimiter, and reads little more than maxFrame to find it.
func readUntil(r *bufio.Reader, delimiter byte) ([]byte, error) {
	var all []byte
	for {
		part, err := r.ReadSlice(delimiter)
		switch all = append(all, part...); {
		case len(all) > maxFrame:
			return nil, errFrameSize
		case err == nil:
			return all[:len(all)-1], nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
}

// readFrame reads a line of JSON from the Python kernel.
func readFrame(r *bufio.Reader) (request, error) {
	line, err := readUntil(r, '\n')
	if err != nil {
		return request{}, err
	}
	var frame request
	if json.Unmarshal(line, &frame) != nil || !slices.Contains(failureKinds, frame.Kind) || frame.Line < 0 ||
		!slices.Contains([]string{opCall, opSearch, opDescribe, opMembers, opDone}, frame.Op) {
		return request{}, errBadFrame
	}
	return frame, nil
}

// outcome reads an opDone frame.
func (r request) outcome() cell.Outcome {
	switch {
	case r.Kind != "":
		return cell.Outcome{Failure: &cell.Failure{Kind: r.Kind, Message: r.Message, Line: r.Line}}
	case r.Value == nil:
		return cell.Outcome{}
	case len(r.Value) > cell.MaxValueBytes:
		return cell.Outcome{Failure: cell.Stopped(cell.TooLarge("the cell's value", cell.MaxValueBytes))}
	}
	if err := jsontext.Check(r.Value, cell.MaxJSONDepth); err != nil {
		return cell.Outcome{Failure: &cell.Failure{Kind: string(limits.Size), Message: "the cell's value: " + err.Error()}}
	}
	return cell.Outcome{Value: bytes.ToValidUTF8(r.Value, []byte("\uFFFD"))}
}

// parseCommand reads the tool command's request: three fields, each ended by a NUL.
func parseCommand(from io.Reader) (request, error) {
	var fields [3][]byte
	r := bufio.NewReader(from)
	for i := range fields {
		var err error
		if fields[i], err = readUntil(r, 0); err != nil {
			return request{}, fmt.Errorf("tool: %w", err)
		}
	}
	req := request{Op: string(fields[0]), Name: string(fields[1]), Args: fields[2]}
	if !slices.Contains([]string{opCall, opSearch, opDescribe}, req.Op) {
		return request{}, errors.New("tool: unknown request")
	}
	return req, nil
}

// forKernel returns the response as one line. In valid JSON a line break is only ever spacing.
func (r response) forKernel() []byte {
	result := r.Result
	r.Result = nil
	line, _ := json.Marshal(r) // strings and numbers cannot fail
	if result != nil {
		line = slices.Concat(line[:len(line)-1], []byte(`,"result":`), bytes.ReplaceAll(result, []byte("\n"), []byte(" ")), []byte("}"))
	}
	return append(line, '\n')
}

// forCommand returns a line of status, then what the command prints.
func (r response) forCommand() []byte {
	if r.Error != "" {
		return []byte("error\n" + r.Error + "\n")
	}
	return []byte("ok\n" + strings.TrimSuffix(cmp.Or(r.text, string(r.Result)), "\n") + "\n")
}
