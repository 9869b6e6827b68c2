// Package engine runs JavaScript cells on goja.
//
// An Interpreter is a state machine with no I/O and no goroutines: a cell
// starts, runs until it must wait, and is woken by events that its host
// chooses. Given the same events it does the same again, which is what makes a
// journal enough to rebuild it.
package engine

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/globals"
	"github.com/sluice/sluice/internal/journal"
	"github.com/sluice/sluice/internal/program"
	"github.com/sluice/sluice/limits"
)

// Host is all that a script can reach.
type Host interface {
	// Call starts a tool call. Its result comes later, as an event.
	Call(tool string, args []byte)
	// Ask answers a question about the catalog at once.
	Ask(question journal.Question, text string) journal.Answer
	Print(text string)
}

// native is a function as goja calls it. Calling one from Go may panic with a JavaScript exception.
type native = func(goja.FunctionCall) goja.Value

// Interpreter is one JavaScript realm. Only Interrupt and Interrupted may be called from another goroutine.
type Interpreter struct {
	vm   *goja.Runtime
	host Host

	// The script's global object holds only its own names. It inherits from
	// builtins, which inherits the globals that are made on first use.
	builtins *goja.Object
	global   *goja.Object
	library  *globals.Set
	lazy     map[string]goja.Value

	objectPrototype *goja.Object
	reflectGet      native  // nil until get needs it
	rows            *rowKit // nil until there is a lazy row

	constants map[string]constant
	last      goja.Value // _, or nil
	lastLost  bool
	functions map[string]program.Form
	opaque    bool // some function's source text may not be in functions
	toolbox   toolbox

	run    *run // the cell that has started and not ended
	halted atomic.Pointer[limits.Error]
}

// New returns an empty realm.
func New(host Host) *Interpreter {
	vm := goja.New()
	in := &Interpreter{
		vm: vm, host: host, builtins: vm.GlobalObject(),
		lazy: map[string]goja.Value{}, constants: map[string]constant{}, functions: map[string]program.Form{},
	}
	vm.SetParserOptions(parser.WithDisableSourceMaps) // or eval would open the file that a comment names
	vm.SetMaxCallStackSize(cell.MaxCallDepth)
	vm.SetTimeSource(in.now)
	vm.SetRandSource(in.random)
	vm.SetPromiseRejectionTracker(in.trackRejection)
	onFirstUse := watchFirstUse(in.builtins)
	in.library = globals.Install(vm, globals.Host{Now: in.now, Elapsed: in.sinceOrigin, Random: in.random, Print: in.print, OnFirstUse: onFirstUse})
	in.objectPrototype = vm.NewObject().Prototype()
	onFirstUse("JSON", in.replaceJSON)
	in.replaceSort()
	in.watchPromises()

	must(in.builtins.SetPrototype(vm.NewDynamicObject(lazyGlobals{in: in})))
	in.global = vm.CreateObject(in.builtins)
	must(in.builtins.Set("globalThis", in.global))
	vm.SetGlobalObject(in.global)
	return in
}

// Interrupt stops the running cell at its next instruction, for good: the
// interpreter must then be dropped. It does not reach into a built-in.
func (in *Interpreter) Interrupt(limit *limits.Error) {
	in.halted.CompareAndSwap(nil, limit)
	in.vm.Interrupt(limit)
}

// Interrupted returns the limit that stopped the interpreter, or nil.
func (in *Interpreter) Interrupted() *limits.Error { return in.halted.Load() }

// halt is the panic with which a limit ends a cell from inside. No script can catch it.
type halt struct{ frames []goja.StackFrame }

func (in *Interpreter) stop(limit *limits.Error) {
	in.Interrupt(limit)
	panic(halt{in.frames()})
}

// checkHalted lets a long loop in Go honour Interrupt.
func (in *Interpreter) checkHalted() {
	if limit := in.halted.Load(); limit != nil {
		in.stop(limit)
	}
}

// builtin returns the built-in at a dotted path, whatever the script has declared.
func (in *Interpreter) builtin(path string) *goja.Object {
	object := in.builtins
	for name := range strings.SplitSeq(path, ".") {
		object = object.Get(name).ToObject(in.vm)
	}
	return object
}

// get reads a property whose key Go's strings may not hold, as receiver would.
func (in *Interpreter) get(object, key, receiver goja.Value) goja.Value {
	if in.reflectGet == nil {
		in.reflectGet = callable(in.builtin("Reflect.get"))
	}
	return invoke(in.reflectGet, goja.Undefined(), object, key, receiver)
}

// function returns a JavaScript function that shows no name of ours.
func (in *Interpreter) function(name string, f native) *goja.Object {
	object := in.vm.ToValue(f).(*goja.Object)
	must(object.DefineDataProperty("name", in.vm.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return object
}

// replace puts f in the place of a built-in method.
func (in *Interpreter) replace(owner *goja.Object, name string, length int, f native) {
	function := in.function(name, f)
	must(function.DefineDataProperty("length", in.vm.ToValue(length), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	setHidden(owner, name, function)
}

func (in *Interpreter) construct(class string, args ...goja.Value) *goja.Object {
	object, err := in.vm.New(in.builtin(class), args...)
	must(err)
	return object
}

// errorf returns an error of a built-in class, to panic with.
func (in *Interpreter) errorf(class, format string, args ...any) *goja.Object {
	return in.construct(class, in.vm.ToValue(fmt.Sprintf(format, args...)))
}

// callable returns value as a Go function, or nil. It is several times quicker
// to call than goja.AssertFunction's, but does not run the microtasks after it.
func callable(value goja.Value) native {
	function, ok := goja.AssertFunction(value)
	if !ok {
		return nil
	}
	if kind := kindOf(value.(*goja.Object)); kind == scriptFunction || kind == nativeFunction {
		if direct, ok := value.Export().(native); ok {
			return direct
		}
	}
	return func(call goja.FunctionCall) goja.Value {
		result, err := function(call.This, call.Arguments...)
		must(err)
		return result
	}
}

func invoke(f native, this goja.Value, args ...goja.Value) goja.Value {
	return f(goja.FunctionCall{This: this, Arguments: args})
}

// must throws err on into the script.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func setData(object *goja.Object, name string, value goja.Value) {
	must(object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
}

func setHidden(object *goja.Object, name string, value goja.Value) {
	must(object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
}

func isNothing(value goja.Value) bool {
	return value == nil || goja.IsUndefined(value) || goja.IsNull(value)
}

// readOnly is the part of a goja.DynamicObject that has nothing to offer.
type readOnly struct{}

func (readOnly) Get(string) goja.Value       { return nil }
func (readOnly) Set(string, goja.Value) bool { return false }
func (readOnly) Has(string) bool             { return false }
func (readOnly) Delete(string) bool          { return false }
func (readOnly) Keys() []string              { return nil }
