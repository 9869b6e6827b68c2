package engine

import (
	"encoding/json"
	"fmt"
	"strings"
	"unsafe"

	"github.com/dop251/goja"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/journal"
	"github.com/sluice/sluice/limits"
)

// toolbox holds the objects under tools. They carry only a name, so one that a
// script keeps is subject to the policy of the cell that calls it.
type toolbox struct {
	objects map[string]*goja.Object // by full name; a source's ends in a dot, and the root's is ""
	names   map[*goja.Object]string
}

// maxName bounds a property name or search text that is sent to the host.
const maxName = 1 << 10

func (in *Interpreter) toolObject(name string, create func() *goja.Object) *goja.Object {
	box := &in.toolbox
	if box.objects == nil {
		box.objects, box.names = map[string]*goja.Object{}, map[*goja.Object]string{}
	}
	if box.objects[name] == nil {
		object := create()
		box.objects[name], box.names[object] = object, name
	}
	return box.objects[name]
}

// member returns the tool or the source with a name that the host resolved.
func (in *Interpreter) member(name string) *goja.Object {
	if name == "" || strings.HasSuffix(name, ".") {
		return in.namespace(name)
	}
	return in.toolObject(name, func() *goja.Object {
		return in.function(name, func(call goja.FunctionCall) goja.Value {
			// What map and forEach pass after an item is a key, or the item again.
			if second, isObject := call.Argument(1).(*goja.Object); isObject && !second.SameAs(call.Argument(0)) {
				panic(in.vm.NewTypeError("%s takes one object, with all of its arguments", name))
			}
			return in.callTool(name, call.Argument(0))
		})
	})
}

func (in *Interpreter) namespace(prefix string) *goja.Object {
	return in.toolObject(prefix, func() *goja.Object { return in.vm.NewDynamicObject(namespace{in: in, prefix: prefix}) })
}

// namespace is tools, or one source in it. The host resolves each name, once a cell.
type namespace struct {
	readOnly
	in     *Interpreter
	prefix string
}

func (n namespace) resolve(key string) journal.Answer {
	r, name := n.in.run, n.prefix+key
	// A tool called "then" would run whenever its source is awaited or returned.
	if r == nil || len(name) > maxName || key == "then" || key == "toJSON" {
		return journal.Answer{}
	}
	answer, known := r.resolved[name]
	if !known {
		if answer = n.in.ask(journal.Resolve, name); r.resolved == nil {
			r.resolved = map[string]journal.Answer{}
		}
		r.resolved[name] = answer
	}
	return answer
}

func (n namespace) Has(key string) bool { return n.resolve(key).Found != "" }

func (n namespace) Get(key string) goja.Value {
	answer := n.resolve(key)
	if answer.Found != "" {
		return n.in.member(answer.Found)
	}
	if answer.Problem != "" && n.in.objectPrototype.Get(key) == nil {
		n.in.run.mistakes.unknownTool = mistake{key: key, text: answer.Problem, frames: n.in.frames()}
	}
	return nil
}

func (n namespace) Keys() (names []string) {
	if n.in.run != nil {
		_ = json.Unmarshal([]byte(n.in.ask(journal.Members, strings.TrimSuffix(n.prefix, ".")).Found), &names) // no answer, no names
	}
	return names
}

// pendingCall is a call whose promise has not settled.
type pendingCall struct {
	tool            string
	frames          []goja.StackFrame
	resolve, reject func(any) error
}

func (in *Interpreter) callTool(tool string, argument goja.Value) goja.Value {
	in.checkHalted()
	r := in.run
	args := in.encodeArguments(tool, argument)
	promise, resolve, reject := in.newCallPromise()
	if r.closing {
		return promise
	}
	if r.maxCalls != limits.Unlimited && len(r.calls) >= r.maxCalls {
		in.stop(cell.TooManyCalls(r.maxCalls))
	}
	r.calls = append(r.calls, &pendingCall{tool: tool, frames: in.frames(), resolve: resolve, reject: reject})
	r.inFlight++
	r.record([]byte(tool))
	r.record(args)
	if !r.replaying {
		in.host.Call(tool, args)
	}
	return promise
}

func (in *Interpreter) answerCall(event journal.Event) {
	r := in.run
	if event.Call < 0 || event.Call >= len(r.calls) || r.calls[event.Call] == nil {
		panic(diverged{})
	}
	call := r.calls[event.Call]
	r.calls[event.Call] = nil
	r.inFlight--
	if event.Kind == journal.Failure {
		must(call.reject(in.toolError(call, string(event.Data), event.Status)))
		return
	}
	// The decoder copies what it keeps, so the event's bytes need no copy of their own.
	must(call.resolve(in.decode(unsafe.String(unsafe.SliceData(event.Data), len(event.Data)), true)))
}

func (in *Interpreter) cancelCalls() {
	r := in.run
	r.closing = true
	in.noteMistakes() // before the cancellations, which the host reports itself
	for position, call := range r.calls {
		if call != nil {
			in.answerCall(journal.Event{Kind: journal.Failure, Call: position, Data: []byte(call.tool + ": cancelled, because its cell had ended")})
		}
	}
	r.mistakes = mistakes{}
}

func (in *Interpreter) toolError(call *pendingCall, message string, status int) *goja.Object {
	err := in.construct("Error", in.vm.ToValue(message))
	setHidden(err, "name", in.vm.ToValue("ToolError"))
	setData(err, "tool", in.vm.ToValue(call.tool))
	if status != 0 {
		setData(err, "status", in.vm.ToValue(status))
	}
	stack := "ToolError: " + message
	if line := in.line(call.frames); line > 0 {
		stack += fmt.Sprintf("\n\tat %s:%d", in.run.file, line)
	}
	setHidden(err, "stack", in.vm.ToValue(stack))
	return err
}

func (in *Interpreter) searchTools(call goja.FunctionCall) goja.Value {
	return in.consult(journal.Search, "searchTools", call.Argument(0), func(found string) goja.Value { return in.decode(found, true) })
}

func (in *Interpreter) describeTool(call goja.FunctionCall) goja.Value {
	name := call.Argument(0)
	if object, ok := name.(*goja.Object); ok {
		if name = object.Get("name"); name == nil { // a tool's function and a search hit both have one
			name = object
		}
	}
	return in.consult(journal.Describe, "describeTool", name, func(found string) goja.Value { return in.vm.ToValue(found) })
}

func (in *Interpreter) consult(question journal.Question, owner string, argument goja.Value, convert func(string) goja.Value) goja.Value {
	if !goja.IsString(argument) {
		panic(in.vm.NewTypeError("%s takes a string", owner))
	}
	text := argument.String()
	promise, resolve, reject := in.newCallPromise()
	if answer := in.ask(question, text[:min(len(text), maxName)]); answer.Found != "" {
		must(resolve(convert(answer.Found)))
	} else {
		must(reject(in.errorf("Error", "%s", answer.Problem)))
	}
	return promise
}
