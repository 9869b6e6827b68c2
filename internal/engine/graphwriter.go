package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dop251/goja"

	"github.com/sluice/sluice/internal/program"
)

// graphWriter writes an object graph without recursion. Each object or symbol
// gets the next number when it is first met, a header that is enough to create
// it, and a body that fills it in.
//
// It is an allowlist: whatever it does not know how to write whole makes the
// binding that leads there unsupported.
type graphWriter struct {
	mirror
	builtins *survey
	limit    int

	numbers                   map[goja.Value]int
	nodes                     []goja.Value
	written                   int // how many nodes have their header and body
	headers, bodies, bindings stream
	bindingCount              int
	unsupported               bool
	scratch                   []property
}

func newGraphWriter(in *Interpreter, limit int) *graphWriter {
	builtins := in.surveyBuiltins()
	return &graphWriter{mirror: builtins.mirror, builtins: builtins, limit: limit, numbers: map[goja.Value]int{}}
}

func (w *graphWriter) size() int { return len(w.headers) + len(w.bodies) + len(w.bindings) }

// binding writes a name and all that it leads to, or, if it cannot, nothing.
func (w *graphWriter) binding(kind byte, p property) (size int, kept bool) {
	before := *w
	w.bindings.byte(kind)
	w.property(&w.bindings, p)
	for ; w.written < len(w.nodes) && w.size() <= w.limit; w.written++ {
		w.node(w.nodes[w.written])
	}
	size = w.size() - before.size()
	if !w.unsupported && (w.size() <= w.limit || kind == bindLostLast) {
		w.bindingCount++
		return size, true
	}
	for _, node := range w.nodes[len(before.nodes):] {
		delete(w.numbers, node)
	}
	*w = before
	return size, false
}

func (w *graphWriter) finish() []byte {
	var nodes, bindings stream
	nodes.count(len(w.nodes))
	bindings.count(w.bindingCount)
	return slices.Concat(nodes, w.headers, w.bodies, bindings, w.bindings)
}

func (w *graphWriter) value(to *stream, value goja.Value) {
	switch value.(type) {
	case *goja.Object, *goja.Symbol:
		number, known := w.numbers[value]
		if !known {
			number = len(w.nodes)
			w.numbers[value], w.nodes = number, append(w.nodes, value)
		}
		to.byte(tagReference)
		to.count(number)
	default:
		// One long string can stand in a million places.
		if s, ok := value.(goja.String); ok && s.Length() > 0 && w.size()+s.Length() > w.limit {
			w.unsupported = true
		} else {
			to.primitive(value)
		}
	}
}

func (w *graphWriter) property(to *stream, p property) {
	w.value(to, p.key)
	if to.byte(byte(p.flags)); p.flags&accessor == 0 {
		w.value(to, p.value)
		return
	}
	w.value(to, orUndefined(p.getter))
	w.value(to, orUndefined(p.setter))
}

func (w *graphWriter) node(node goja.Value) {
	object, isObject := node.(*goja.Object)
	if !isObject {
		w.symbol(node.(*goja.Symbol))
		return
	}
	kind := kindOf(object)
	if name, ok := w.in.toolbox.names[object]; ok {
		w.headers.byte(tagTool)
		w.headers.text(name)
	} else if at := w.builtins.places[object]; at != nil {
		w.builtin(at)
	} else if kind != proxyObject {
		w.object(object, kind)
	} else if r := w.in.rowOf(object); r == nil || baseOf(object).hasPrivateFields() {
		w.unsupported = true
	} else if r.untouched() {
		w.headers.byte(tagRow)
		w.headers.flag(r.bigInts)
		w.headers.text(r.text)
	} else {
		w.object(r.build(w.in), plainObject)
	}
}

func (w *graphWriter) builtin(at *place) {
	path, ok := at.path()
	w.unsupported = w.unsupported || !ok
	w.headers.byte(tagBuiltin)
	w.headers.count(len(path))
	for _, step := range path {
		w.headers.text(step)
	}
}

// The kinds of symbol.
const (
	uniqueSymbol byte = iota
	registeredSymbol
	wellKnownSymbol
)

func (w *graphWriter) symbol(symbol *goja.Symbol) {
	class := w.in.builtin("Symbol")
	kind, name := registeredSymbol, invoke(callable(class.Get("keyFor")), class, symbol)
	if goja.IsUndefined(name) {
		kind = uniqueSymbol
		if description := symbol.ToObject(w.in.vm).Get("description"); description != nil {
			name = description
		}
		for _, p := range w.all(class, nil) {
			if p.value == goja.Value(symbol) && p.flags == 0 {
				kind, name = wellKnownSymbol, p.key
			}
		}
	}
	w.headers.byte(tagSymbol)
	w.headers.byte(kind)
	w.headers.primitive(name)
}

func (w *graphWriter) object(object *goja.Object, kind kind) {
	if !w.contents(object, kind) || baseOf(object).hasPrivateFields() {
		w.unsupported = true
		return
	}
	prototype := object.Prototype()
	// An instance of a lazy global's class, such as URL, may keep its state out of sight.
	if at := w.builtins.places[prototype]; at != nil && at.isLazy() && kind != typedArray && kind != promiseObject {
		w.unsupported = true
	}
	if prototype == nil {
		w.bodies.byte(tagNull)
	} else {
		w.value(&w.bodies, prototype)
	}
	w.bodies.flag(baseOf(object).isExtensible())
	w.bodies.count(len(w.scratch))
	for _, p := range w.scratch {
		w.property(&w.bodies, p)
	}
}

// contents writes an object's header and the start of its body, and leaves its properties in w.scratch.
func (w *graphWriter) contents(object *goja.Object, kind kind) (supported bool) {
	header, read := &w.headers, w.stored
	switch kind {
	case plainObject:
		header.byte(tagObject)
	case denseArray, sparseArray:
		read = w.array(object)
	case mapObject:
		header.byte(tagMap)
		w.values(w.in.entries(object))
	case setObject:
		header.byte(tagSet)
		w.values(w.in.entries(object))
	case dateObject:
		header.byte(tagDate)
		header.float(w.in.timeOf(object))
	case regexpObject:
		header.byte(tagRegExp)
		patterns := w.in.builtin("RegExp.prototype")
		for _, name := range []string{"source", "flags"} {
			header.primitive(w.in.get(patterns, w.in.vm.ToValue(name), object))
		}
	case errorObject:
		header.byte(tagError)
		read = w.all
	case promiseObject:
		promise := object.Export().(*goja.Promise)
		if promise.State() == goja.PromiseStatePending {
			return false
		}
		header.byte(tagPromise)
		w.bodies.flag(promise.State() == goja.PromiseStateFulfilled)
		w.value(&w.bodies, promise.Result())
	case arrayBuffer:
		header.byte(tagArrayBuffer)
		header.text(string(object.Export().(goja.ArrayBuffer).Bytes()))
	case typedArray:
		if !w.typedArray(object) {
			return false
		}
	case scriptFunction:
		if read = w.all; !w.function(object) {
			return false
		}
	default:
		return false
	}
	w.scratch = read(object, w.scratch[:0])
	return true
}

func (w *graphWriter) values(values []goja.Value) {
	w.bodies.count(len(values))
	for _, value := range values {
		w.value(&w.bodies, value)
	}
}

// array writes a plain array's elements. Those of any other count as its properties.
func (w *graphWriter) array(array *goja.Object) (read func(*goja.Object, []property) []property) {
	if elements, plain := plainElements(array); plain && baseOf(array).isExtensible() {
		w.headers.byte(tagArray)
		w.values(elements)
		return func(array *goja.Object, list []property) []property {
			return slices.DeleteFunc(w.stored(array, list), func(p property) bool { return p.key.String() == "length" && p.flags == writable })
		}
	}
	w.headers.byte(tagSparseArray)
	return w.all
}

func (w *graphWriter) typedArray(array *goja.Object) bool {
	class := typedArrayClass(array)
	if class == nil {
		return false
	}
	w.headers.byte(tagTypedArray)
	w.value(&w.headers, class)
	for _, name := range []string{"buffer", "byteOffset", "length"} {
		w.value(&w.headers, w.in.get(class.Get("prototype"), w.in.vm.ToValue(name), array))
	}
	return true
}

func (w *graphWriter) function(function *goja.Object) bool {
	source := sourceOf(function)
	form := w.in.functions[source]
	if form == program.Closure || w.in.opaque {
		return false
	}
	if _, err := program.CompileFunction(source, form); err != nil {
		return false
	}
	w.headers.byte(tagFunction)
	w.headers.byte(byte(form))
	w.headers.text(source)
	return true
}

// typeName names a value's type for a listing.
func (w *graphWriter) typeName(value goja.Value) string {
	object, isObject := value.(*goja.Object)
	_, isSymbol := value.(*goja.Symbol)
	_, isFunction := goja.AssertFunction(value)
	switch {
	case value == nil:
		return "accessor"
	case isFunction:
		return "function"
	case isObject:
		return w.className(object)
	case isSymbol:
		return "symbol"
	case goja.IsString(value):
		return "string"
	case goja.IsNumber(value):
		return "number"
	case goja.IsBigInt(value):
		return "bigint"
	case isNothing(value):
		return value.String()
	}
	return "boolean"
}

func (w *graphWriter) className(object *goja.Object) string {
	kind, name := kindOf(object), ""
	if kind == proxyObject || kind == dynamicObject {
		return "Object"
	}
	if prototype := object.Prototype(); prototype != nil && kindOf(prototype) != proxyObject && kindOf(prototype) != dynamicObject {
		constructor, _ := baseOf(prototype).stored("constructor")
		if class, ok := constructor.value.(*goja.Object); ok && kindOf(class) != proxyObject && kindOf(class) != dynamicObject {
			if p, _ := baseOf(class).stored("name"); p.value != nil && goja.IsString(p.value) {
				name = p.value.String()
			}
		}
	}
	name = cmp.Or(name, object.ClassName())
	switch kind {
	case denseArray, sparseArray:
		return fmt.Sprintf("%s(%d)", name, object.Get("length").ToInteger())
	case mapObject:
		return fmt.Sprintf("%s(%d)", name, len(w.in.entries(object))/2)
	case setObject:
		return fmt.Sprintf("%s(%d)", name, len(w.in.entries(object)))
	case promiseObject:
		return "Promise"
	default:
		return name
	}
}
