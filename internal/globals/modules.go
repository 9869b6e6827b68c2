package globals

import (
	"embed"
	"fmt"
	"path"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
)

//go:embed js/*.js
var sources embed.FS

var programs cache[*goja.Program]

// builtinNames are the global names that a module may use. They reach it as
// parameters, since a script is free to declare a Map of its own.
const builtinNames = "undefined NaN Infinity Object Function Array String Number Boolean BigInt Symbol Math Date " +
	"RegExp JSON Reflect Promise Map Set WeakMap WeakSet Error EvalError RangeError ReferenceError " +
	"SyntaxError TypeError URIError ArrayBuffer DataView Uint8Array parseInt"

// compile turns a CommonJS file in js/ into a program whose value is a function
// of the built-ins, require and module.
func compile(file string) (*goja.Program, error) {
	data, err := sources.ReadFile("js/" + file)
	if err != nil {
		return nil, err
	}
	source := string(data)
	var used []string // naming a built-in makes goja build it, so leave out the rest
	for name := range strings.FieldsSeq(builtinNames) {
		if strings.Contains(source, name) {
			used = append(used, name)
		}
	}
	wrapped := fmt.Sprintf("(function ({%s}, require, module) {%s\n})", strings.Join(used, ","), source)
	tree, err := goja.Parse("sluice:"+file, wrapped, parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	return goja.CompileAST(tree, true)
}

// require returns a module's exports, running it on first use.
func (s *Set) require(file string) *goja.Object {
	exports, ok := s.modules[file]
	if ok {
		return exports
	}
	if file == "native.js" {
		exports = s.natives()
	} else {
		exports = s.run(file)
	}
	if s.modules == nil {
		s.modules = map[string]*goja.Object{}
	}
	s.modules[file] = exports
	return exports
}

func (s *Set) run(file string) *goja.Object {
	program, err := programs.get(file, compile)
	check(err)
	body, err := s.vm.RunProgram(program)
	check(err)
	require := s.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		return s.require(path.Base(call.Argument(0).String()))
	})
	module := s.vm.CreateObject(nil)
	s.apply(body, goja.Undefined(), s.builtin, require, module)
	return module.Get("exports").ToObject(s.vm)
}

// call calls a function that a module exports.
func (s *Set) call(file, name string, args ...goja.Value) goja.Value {
	return s.apply(s.require(file).Get(name), goja.Undefined(), args...)
}

// apply calls a function as a built-in would. A goja.Callable is no use here: under
// promise.then(console.log) it takes itself for the outermost call and runs later jobs.
func (s *Set) apply(function, this goja.Value, args ...goja.Value) goja.Value {
	callable, ok := function.Export().(nativeFunc)
	if !ok {
		s.throw("TypeError", "not a function")
	}
	return callable(goja.FunctionCall{This: this, Arguments: args})
}
