package engine

import (
	"github.com/dop251/goja"
)

// callPrototype names the prototype of a call's promise among the lazy globals. No identifier can spell it.
const callPrototype = "call promise"

// tripwire is the one own key of a call's promise, and reading it throws. Without
// it, spreading the promise or taking its entries would quietly give nothing.
const tripwire = "missing await"

func (in *Interpreter) newCallPromise() (promise *goja.Object, resolve, reject func(any) error) {
	p, resolve, reject := in.vm.NewPromise()
	promise = in.vm.ToValue(p).(*goja.Object)
	prototype := in.lazyGlobal(callPrototype).(*goja.Object)
	must(promise.SetPrototype(prototype))
	if getter, ok := baseOf(prototype).stored(tripwire); ok {
		must(promise.DefineAccessorProperty(tripwire, getter.value, nil, goja.FLAG_TRUE, goja.FLAG_TRUE))
	}
	return promise, resolve, reject
}

// newCallPrototype returns a prototype that throws when a promise is used as if it were its result.
func (in *Interpreter) newCallPrototype() goja.Value {
	promises := in.builtin("Promise.prototype")
	guard := in.vm.NewDynamicObject(&awaitGuard{in: in, promises: promises, strict: true})
	must(guard.SetPrototype(promises))
	prototype := in.vm.CreateObject(guard)
	for _, use := range []struct {
		symbol *goja.Symbol
		verb   string
	}{{goja.SymIterator, "iterated"}, {goja.SymToPrimitive, "used as text or a number"}} {
		must(prototype.DefineDataPropertySymbol(use.symbol, in.function("", func(goja.FunctionCall) goja.Value {
			panic(in.vm.NewTypeError("missing await: a tool call's promise was %s", use.verb))
		}), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	// Kept here, the getter is a built-in to a checkpoint.
	setHidden(prototype, tripwire, in.function("", func(goja.FunctionCall) goja.Value {
		panic(in.vm.NewTypeError("missing await: the fields of a tool call's promise were read"))
	}))
	return prototype
}

// watchPromises notices the same mistake on every other promise. There it only
// earns a note, because JavaScript allows it and duck typing relies on it.
func (in *Interpreter) watchPromises() {
	must(in.builtin("Promise.prototype").SetPrototype(in.vm.NewDynamicObject(&awaitGuard{in: in})))
}

// awaitGuard sits in a promise's prototype chain and sees the reads that nothing before it answered.
type awaitGuard struct {
	readOnly
	in       *Interpreter
	promises *goja.Object
	strict   bool
}

func (g *awaitGuard) Get(key string) goja.Value {
	in := g.in
	switch key {
	case "then", "constructor", "catch", "finally":
		return nil
	}
	if in.run == nil || in.objectPrototype.Get(key) != nil {
		return nil
	}
	if !g.strict {
		if key == "toJSON" {
			key = "JSON.stringify"
		}
		in.run.mistakes.unawaited = mistake{key: key, frames: in.frames()}
		return nil
	}
	before := in.run.mistakes.unawaited
	added := g.promises.Get(key) // the script may have extended Promise.prototype
	if in.run.mistakes.unawaited = before; added != nil {
		return nil
	}
	if key == "toJSON" {
		panic(in.vm.NewTypeError("missing await: a tool call's promise was serialized"))
	}
	panic(in.vm.NewTypeError("missing await: .%s was read from a tool call's promise", key))
}
