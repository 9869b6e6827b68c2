package engine

import (
	"strings"

	"github.com/dop251/goja"
	"github.com/tidwall/gjson"
)

// maxRowReads is how many fields of a row are looked up one by one before building it whole is cheaper.
const maxRowReads = 4

// row is a JSON object that has not been built yet. To the script it is a
// Proxy of an empty object, and the row is that proxy's handler. It has one
// trap, get. When goja asks it for any other, it fills the target and answers
// that it has none, so every other operation is goja's own on a plain object
// and no script can tell the difference.
type row struct {
	readOnly
	in      *Interpreter
	text    string // "" once the target is filled
	target  *goja.Object
	read    []rowField
	bigInts bool
}

// rowField is a field that has been read. Keeping it keeps its identity.
type rowField struct {
	key   string
	value goja.Value // nil when the row has no such field
}

func (in *Interpreter) newRow(text string, bigInts bool) *goja.Object {
	r := &row{in: in, text: text, target: in.vm.NewObject(), bigInts: bigInts}
	proxy, err := in.vm.New(in.proxyClass, r.target, in.vm.NewDynamicObject(r))
	must(err)
	return proxy
}

// rowOf returns the row that a proxyObject stands for, or nil.
func rowOf(proxy *goja.Object) *row {
	handler := handlerOf(proxy)
	if handler == nil || kindOf(handler) != dynamicObject {
		return nil
	}
	r, _ := handler.Export().(*row)
	return r
}

// Get is goja asking for a trap.
func (r *row) Get(trap string) goja.Value {
	switch {
	case r.text == "":
	case trap == "get":
		if r.in.getRow == nil {
			r.in.getRow = r.in.vm.ToValue(r.in.getFromRow)
		}
		return r.in.getRow
	case trap != "getPrototypeOf" && trap != "isExtensible":
		r.fill()
	}
	return nil
}

func (in *Interpreter) getFromRow(call goja.FunctionCall) goja.Value {
	// This check stops a script that finds a way to the trap from using it on another object.
	if r, ok := call.This.Export().(*row); ok && goja.IsString(call.Argument(1)) {
		if value := r.field(call.Argument(1).String()); value != nil {
			return value
		}
	}
	return in.reflectGet(call)
}

// field returns the value of a key, or nil to have the target answer.
func (r *row) field(key string) goja.Value {
	for _, field := range r.read {
		if field.key == key {
			return field.value
		}
	}
	if len(r.read) == maxRowReads || strings.Contains(r.text, `\u`) && (strings.Contains(r.text, `\ud`) || strings.Contains(r.text, `\uD`)) {
		r.fill()
		return nil
	}
	var found gjson.Result
	r.each(func(name, item gjson.Result) {
		if name.Str == key { // of duplicates, the last wins
			found = item
		}
	})
	field := rowField{key: key}
	if found.Raw != "" {
		field.value = r.decoder().value(found)
	}
	r.read = append(r.read, field)
	return field.value
}

func (r *row) decoder() decoder { return decoder{in: r.in, bigInts: r.bigInts} }

func (r *row) each(visit func(key, item gjson.Result)) {
	gjson.Result{Type: gjson.JSON, Raw: r.text}.ForEach(func(key, item gjson.Result) bool {
		visit(key, item)
		return true
	})
}

func (r *row) fill() {
	r.build(r.target)
	r.text, r.read = "", nil
}

func (r *row) build(object *goja.Object) {
	d := r.decoder()
	r.each(func(key, item gjson.Result) {
		for _, field := range r.read {
			if field.key == key.Str && field.value != nil {
				d.define(object, key, field.value)
				return
			}
		}
		d.define(object, key, d.value(item))
	})
}

// untouched reports whether the text is still all that there is to the row.
func (r *row) untouched() bool {
	for _, field := range r.read {
		if _, handedOut := field.value.(*goja.Object); handedOut {
			return false
		}
	}
	return r.text != ""
}

// plain returns a plain object that holds what the row holds, to be read at once and not kept.
func (r *row) plain() *goja.Object {
	if r.text == "" {
		return r.target
	}
	object := r.in.vm.NewObject()
	r.build(object)
	return object
}
