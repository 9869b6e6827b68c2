package engine

import (
	"math"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/sluice/sluice/internal/cell"
)

// hole is the place in the output where a promise's result belongs.
type hole struct {
	at        int
	promise   *goja.Promise
	ancestors []*goja.Object
}

// valueWriter writes a cell's value once, leaving holes for the promises in
// it, so that no getter runs twice however long they take.
type valueWriter struct {
	in      *Interpreter
	out     []byte
	todo    []piece // the next is last
	written int
}

// piece is a promise still to be written, and the text that follows it.
type piece struct {
	hole
	after []byte
}

func newValueWriter(in *Interpreter, main *goja.Promise) *valueWriter {
	return &valueWriter{in: in, todo: []piece{{hole: hole{promise: main}}}}
}

// proceed writes as far as settled promises allow, and reports whether it got anywhere.
func (w *valueWriter) proceed() (progress bool) {
	for len(w.todo) > 0 {
		next := w.todo[len(w.todo)-1]
		switch next.promise.State() {
		case goja.PromiseStatePending:
			return progress
		case goja.PromiseStateRejected:
			panic(next.promise.Result())
		case goja.PromiseStateFulfilled:
		}
		w.todo, progress = w.todo[:len(w.todo)-1], true
		e := encoder{in: w.in, purpose: forValue, what: "the cell's value", room: cell.MaxValueBytes - w.written, ancestors: next.ancestors}
		if value := next.promise.Result(); !e.writeRoot(value) {
			e.writeAbsent(value, w.written == 0)
		}
		w.written += len(e.out)
		if len(e.holes) == 0 {
			w.out = append(append(w.out, e.out...), next.after...)
			continue
		}
		rest := append(e.out, next.after...) //nolint:gocritic // e.out is not used again
		for _, h := range slices.Backward(e.holes) {
			w.todo, rest = append(w.todo, piece{h, rest[h.at:]}), rest[:h.at]
		}
		w.out = append(w.out, rest...)
	}
	return progress
}

func (w *valueWriter) text() (json []byte, complete bool) { return w.out, len(w.todo) == 0 }

// writeAbsent writes a value that JSON would have left out, where it cannot be.
func (e *encoder) writeAbsent(value goja.Value, whole bool) {
	object, isObject := value.(*goja.Object)
	_, isFunction := goja.AssertFunction(value)
	switch {
	case !whole:
		e.out = append(e.out, "null"...)
	case isObject && isFunction:
		e.writeMark("["+strings.TrimSpace("Function "+text(object.Get("name")))+"]", "")
	case !isObject && !goja.IsUndefined(value):
		e.writeMark("Symbol("+value.String()+")", "")
	}
}

// writeBeforeToJSON handles the objects whose toJSON would hide a mistake.
func (e *encoder) writeBeforeToJSON(object *goja.Object) bool {
	switch kind := kindOf(object); {
	case kind == promiseObject && e.purpose == forArguments:
		panic(e.in.vm.NewTypeError("missing await: %s holds a promise", e.what))
	case kind == promiseObject:
		e.holes = append(e.holes, hole{len(e.out), object.Export().(*goja.Promise), slices.Clone(e.ancestors)})
	case kind == dateObject && math.IsNaN(e.in.timeOf(object)):
		e.writeMark("Invalid Date", "an invalid Date")
	default:
		return false
	}
	return true
}

func (in *Interpreter) timeOf(date *goja.Object) float64 {
	return invoke(callable(in.builtin("Date.prototype.getTime")), date).ToFloat()
}

// writeSpecial writes the objects that JSON.stringify would turn into {}, and reports whether this was one.
func (e *encoder) writeSpecial(object *goja.Object, kind kind) bool {
	switch kind {
	case mapObject:
		e.writeMap(object)
	case setObject:
		e.writeValues(e.in.entries(object))
	case errorObject:
		e.writeFields(object, []string{"name", "message"})
	case regexpObject:
		e.writeString(e.in.vm.ToValue(object.String()))
	case arrayBuffer:
		object = e.in.construct("Uint8Array", object)
		fallthrough
	case typedArray:
		e.writeList(object, object.Get("length").ToInteger(), object.GetIdx)
	case dynamicObject:
		e.writeValues(e.keys(object, nil))
	default:
		return e.writeTagged(object, kind)
	}
	return true
}

// writeTagged writes an object that has a class and no fields: an iterator's items, or else its text.
func (e *encoder) writeTagged(object *goja.Object, kind kind) bool {
	if kind == plainObject && object.Prototype() == e.in.objectPrototype {
		return false
	}
	tag := text(object.GetSymbol(goja.SymToStringTag))
	toString := object.Get("toString")
	hasText := callable(toString) != nil && !toString.SameAs(e.in.builtin("Object.prototype.toString"))
	switch {
	case tag == "" && !hasText || len(object.Keys()) > 0:
		return false
	case strings.Contains(tag, "Iterator"):
		e.writeObject(invoke(callable(e.in.builtin("Array.from")), e.in.builtin("Array"), object).ToObject(e.in.vm))
	case !hasText:
		e.writeMark("["+tag+"]", "a "+tag)
	default:
		e.writeString(e.in.vm.ToValue(object.String()))
	}
	return true
}

func (e *encoder) writeValues(values []goja.Value) {
	e.writeList(nil, int64(len(values)), func(i int64) goja.Value { return values[i] })
}

func (e *encoder) writeMap(object *goja.Object) {
	flat := e.in.entries(object)
	keys, seen := make([]goja.Value, len(flat)/2), make(map[string]bool, len(flat)/2)
	for i := range keys {
		key := flat[2*i]
		if !goja.IsString(key) && !goja.IsNumber(key) || seen[key.String()] {
			e.writeList(nil, int64(len(keys)), func(i int64) goja.Value { return e.in.vm.NewArray(flat[2*i], flat[2*i+1]) })
			return
		}
		if seen[key.String()] = true; goja.IsNumber(key) {
			key = e.in.vm.ToValue(key.String())
		}
		keys[i] = key
	}
	e.writePairs(nil, keys, func(i int) goja.Value { return flat[2*i+1] })
}

func (in *Interpreter) encodeArguments(tool string, argument goja.Value) []byte {
	e := encoder{in: in, purpose: forArguments, what: "the argument to " + tool, room: cell.MaxValueBytes}
	if isNothing(argument) {
		return []byte("{}")
	}
	if !e.writeRoot(argument) {
		return []byte("null")
	}
	return e.out
}

func (in *Interpreter) encodeThrown(thrown goja.Value) string {
	e := encoder{in: in, purpose: forValue, what: "the thrown value", room: cell.MaxValueBytes}
	if !e.writeRoot(thrown) || len(e.out) == 0 {
		return thrown.String()
	}
	return string(e.out)
}
