// Package globals gives a goja runtime the parts of Node.js that scripts expect
// and that need no I/O: console, Intl, URL, Buffer and their kin.
//
// Nothing is built until a script asks for it. What is built never changes its
// own visible properties, so the engine can tell when a script has, and the
// only outside inputs are those of [Host], so a replay repeats a run exactly.
package globals

import (
	"maps"
	"slices"
	"time"

	"github.com/dop251/goja"
)

// Host is everything that the globals take from outside the script.
type Host struct {
	Now     func() time.Time  // throws into the script when the clock is not granted
	Elapsed func() float64    // milliseconds for performance.now; throws likewise
	Random  func() float64    // in [0, 1)
	Print   func(text string) // console output, newline included
	// OnFirstUse arranges for patch to run just before a built-in global is first read.
	OnFirstUse func(global string, patch func())
}

// Set is the globals of one runtime. Like the runtime, it is for one goroutine
// at a time.
type Set struct {
	vm      *goja.Runtime
	host    Host
	builtin *goja.Object // the first global object, whose names a script cannot shadow
	modules map[string]*goja.Object
	console *console

	collators map[collation]*collator
}

// Install adds the methods that goja lacks or gets wrong to the built-ins of a
// new runtime, and returns its lazy globals.
func Install(vm *goja.Runtime, host Host) *Set {
	s := &Set{vm: vm, host: host, builtin: vm.GlobalObject()}
	s.patchBuiltins()
	host.OnFirstUse("Date", s.replaceDate)
	host.OnFirstUse("Math", func() { s.method(s.intrinsic("Math"), "log10", goja.FLAG_FALSE, s.log10) })
	s.refuseLegacyGroups()
	return s
}

// Get returns the global of that name, the same value each time, or nil when
// there is none. It defines nothing on the global object. It may run JavaScript,
// and so panics as a native function does when the runtime is interrupted.
func (s *Set) Get(name string) goja.Value {
	if name == "console" {
		if s.console == nil {
			s.console = newConsole(s)
		}
		return s.console.object
	}
	for _, global := range exported {
		if global.name == name {
			value := s.require(global.module).Get(name).ToObject(s.vm)
			// goja adds a plain function's prototype on first read, which reorders its keys.
			value.Get("prototype")
			return value
		}
	}
	return nil
}

// StartCell forgets the console's counters, timers and groups.
func (s *Set) StartCell() {
	if s.console != nil {
		s.console.reset()
	}
}

// Names lists the globals that Get knows.
func Names() []string {
	names := []string{"console"}
	for _, global := range exported {
		names = append(names, global.name)
	}
	return names
}

// exported says which module in js/ exports each global.
var exported = [...]struct{ name, module string }{
	{"AbortController", "abort.js"},
	{"AbortSignal", "abort.js"},
	{"Buffer", "buffer.js"},
	{"DOMException", "exception.js"},
	{"Intl", "intl.js"},
	{"TextDecoder", "text.js"},
	{"TextEncoder", "text.js"},
	{"URL", "url.js"},
	{"URLSearchParams", "url-params.js"},
	{"WeakRef", "language.js"},
	{"atob", "text.js"},
	{"btoa", "text.js"},
	{"crypto", "host.js"},
	{"performance", "host.js"},
	{"structuredClone", "clone.js"},
}

// nativeFunc is the signature that goja calls without reflection.
type nativeFunc = func(goja.FunctionCall) goja.Value

// function returns a named native function; goja would name it after the Go one.
func (s *Set) function(name string, fn nativeFunc) *goja.Object {
	function := s.vm.ToValue(fn).ToObject(s.vm)
	check(function.DefineDataProperty("name", s.vm.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return function
}

func (s *Set) method(on *goja.Object, name string, enumerable goja.Flag, fn nativeFunc) {
	check(on.DefineDataProperty(name, s.function(name, fn), goja.FLAG_TRUE, goja.FLAG_TRUE, enumerable))
}

// object returns a new object with the given methods, in a fixed order.
func (s *Set) object(methods map[string]nativeFunc) *goja.Object {
	object := s.vm.NewObject()
	for _, name := range slices.Sorted(maps.Keys(methods)) {
		s.method(object, name, goja.FLAG_TRUE, methods[name])
	}
	return object
}

// throw raises a built-in error, such as a RangeError, in the script.
func (s *Set) throw(kind, message string) {
	thrown, err := s.vm.New(s.builtin.Get(kind), s.vm.ToValue(message))
	check(err)
	panic(thrown)
}

// check passes an exception or an interrupt on to the running script.
func check(err error) {
	if err != nil {
		panic(err)
	}
}
