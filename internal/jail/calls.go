package jail

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/jsontext"
	"github.com/sluice/sluice/internal/toolinfo"
	"github.com/sluice/sluice/tools"
)

// serve passes a request to the gate. Only a tool call is answered on another goroutine.
func serve(g *gate.Gate, lang string, req request, answer respond) {
	res := response{ID: req.ID}
	switch req.Op {
	case opCall:
		err := startCall(g, req, func(reply gate.Reply) {
			res.Result, res.Tool, res.Status = reply.Result, reply.Tool, reply.Status
			if reply.Failed || reply.Pending {
				res.Error = cmp.Or(reply.Message, reply.Tool+": not sent: it needs approval, and only JavaScript can wait for one")
			}
			answer(res)
		})
		if err == nil {
			return
		}
		res.Tool, res.Error = req.Name, err.Error()
	case opSearch:
		res.Result = g.Search(req.Name)
	case opMembers:
		source, _ := toolinfo.Source(g.Tools(), req.Name)
		if source != "" || req.Name == "" {
			res.Result, _ = json.Marshal(g.Members(source)) // strings cannot fail
		}
	case opDescribe:
		if lang != Python {
			lang = "javascript" // its types read like the JSON that the command takes
		}
		text, err := g.Describe(req.Name, lang)
		if err != nil {
			res.Error = err.Error()
		}
		res.Result, res.text = jsontext.AppendString(nil, text), text
	}
	answer(res)
}

func startCall(g *gate.Gate, req request, reply func(gate.Reply)) error {
	args := []byte(req.Args)
	if tool, ok := g.Lookup(req.Name); ok && req.Positional != nil {
		var err error
		if args, err = bind(tool, req.Positional, req.Args); err != nil {
			return fmt.Errorf("%s: %w\n%s", tool.FullName(), err, toolinfo.Signature(tool))
		}
	}
	g.Start(req.Name, args, reply)
	return nil
}

// bind makes one object of Python's arguments: those by position take the
// schema's order, and from_ stands for a parameter named from.
func bind(tool tools.Tool, positional, named []byte) ([]byte, error) {
	if string(positional) == "[]" && !bytes.Contains(named, []byte(`_":`)) {
		return named, nil
	}
	parameters := toolinfo.Parameters(tool)
	object, seen := []byte{'{'}, map[string]bool{}
	var err error
	add := func(name string, value gjson.Result) bool {
		if seen[name] {
			err = fmt.Errorf("%.80q was given twice", name)
		}
		if len(seen) > 0 {
			object = append(object, ',')
		}
		seen[name] = true
		object = append(append(jsontext.AppendString(object, name), ':'), value.Raw...)
		return err == nil
	}
	gjson.ParseBytes(positional).ForEach(func(_, value gjson.Result) bool {
		if len(seen) == len(parameters) {
			err = errors.New("too many arguments by position")
			return false
		}
		return add(parameters[len(seen)], value)
	})
	gjson.ParseBytes(named).ForEach(func(key, value gjson.Result) bool {
		name := key.Str
		if bare := strings.TrimSuffix(name, "_"); slices.Contains(parameters, bare) && !slices.Contains(parameters, name) {
			name = bare
		}
		return add(name, value)
	})
	return append(object, '}'), err
}

// bareNames lists the tools that Python can call without "tools.".
func bareNames(g *gate.Gate) []string {
	names := []string{}
	for _, tool := range g.Tools().Tools() {
		if tool.Source != "" {
			continue
		}
		for _, spelling := range toolinfo.Spellings(tool.Name) {
			if _, ok := g.Lookup(spelling); ok {
				names = append(names, spelling)
			}
		}
	}
	return names
}
