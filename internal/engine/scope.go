package engine

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/sluice/sluice/internal/globals"
	"github.com/sluice/sluice/internal/program"
)

// constant is a top-level const: an accessor on the global object, because in
// sloppy mode an assignment to a read-only property would fail silently.
type constant struct {
	value  goja.Value
	getter *goja.Object
}

// declarer is the object through which a session's cell declares top-level names. See program.Program.
type declarer struct {
	readOnly
	in *Interpreter
}

func (d declarer) Set(declaration string, value goja.Value) bool {
	in := d.in
	keyword, name, _ := strings.Cut(declaration, " ")
	if name == "tools" && !value.SameAs(in.namespace("")) {
		in.note("your variable now hides tools in later cells; undo that with: delete globalThis.tools")
	}
	switch keyword {
	case "const":
		in.declareConstant(name, value)
	case "var":
		if slices.Contains(in.global.GetOwnPropertyNames(), name) {
			value = in.global.Get(name)
		}
		fallthrough
	default:
		delete(in.constants, name)
		setData(in.global, name, value)
	}
	return true
}

func (in *Interpreter) declareConstant(name string, value goja.Value) {
	getter := in.vm.ToValue(func(goja.FunctionCall) goja.Value { return value }).(*goja.Object)
	setter := in.function("", func(goja.FunctionCall) goja.Value {
		panic(in.vm.NewTypeError("Assignment to constant variable %s", name))
	})
	must(in.global.DefineAccessorProperty(name, getter, setter, goja.FLAG_TRUE, goja.FLAG_TRUE))
	in.constants[name] = constant{value, getter}
}

// lazyGlobals supplies the globals that cost nothing until they are used.
type lazyGlobals struct {
	readOnly
	in *Interpreter
}

func (g lazyGlobals) Has(name string) bool {
	return name == "_" && (g.in.last != nil || g.in.lastLost) || g.in.maker(name) != nil || slices.Contains(globals.Names(), name)
}

func (g lazyGlobals) Get(name string) goja.Value {
	if name != "_" {
		return g.in.lazyGlobal(name)
	}
	if g.in.lastLost {
		panic(g.in.errorf("ReferenceError", "_ was not kept when the session was saved; give a value a name to keep it"))
	}
	return g.in.last
}

func (in *Interpreter) lazyGlobal(name string) goja.Value {
	value := in.lazy[name]
	if value != nil {
		return value
	}
	if create := in.maker(name); create != nil {
		value = create()
	} else if value = in.library.Get(name); value == nil {
		return nil
	}
	in.lazy[name] = value
	return value
}

// maker returns what creates one of the engine's own globals, or nil.
func (in *Interpreter) maker(name string) func() goja.Value {
	var f native
	switch name {
	case "tools":
		return func() goja.Value { return in.namespace("") }
	case callPrototype:
		return in.newCallPrototype
	case "searchTools":
		f = in.searchTools
	case "describeTool":
		f = in.describeTool
	case "setTimeout":
		f = in.setTimeout
	case "setInterval":
		f = in.setInterval
	case "setImmediate":
		f = in.setImmediate
	case "clearTimeout", "clearInterval", "clearImmediate":
		f = in.clearTimer
	case "queueMicrotask":
		f = in.queueMicrotask
	case "require":
		f = func(call goja.FunctionCall) goja.Value {
			panic(in.errorf("Error", "%s", program.NoModules(call.Argument(0).String())))
		}
	default:
		return nil
	}
	return func() goja.Value { return in.function(name, f) }
}

func (in *Interpreter) queueMicrotask(call goja.FunctionCall) goja.Value {
	task := callable(call.Argument(0))
	if task == nil {
		panic(in.vm.NewTypeError("queueMicrotask needs a function"))
	}
	promise, resolve, _ := in.vm.NewPromise()
	must(resolve(goja.Undefined()))
	invoke(callable(in.builtin("Promise.prototype.then")), in.vm.ToValue(promise), in.vm.ToValue(func(goja.FunctionCall) goja.Value {
		// A goja.Callable would run the jobs behind this one before returning.
		if exception := in.vm.Try(func() { invoke(task, goja.Undefined()) }); exception != nil {
			in.fail(exception.Value())
		}
		return goja.Undefined()
	}))
	return goja.Undefined()
}

func (in *Interpreter) callback(owner string, value goja.Value) goja.Callable {
	function, ok := goja.AssertFunction(value)
	if !ok {
		panic(in.vm.NewTypeError("%s needs a function", owner))
	}
	return function
}
