package engine

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/dop251/goja"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/jsontext"
)

// purpose is what JSON is written for. The three differ in what JSON has no form for.
type purpose int

const (
	forStringify purpose = iota // the standard's rules, and a BigInt as its digits
	forValue                    // nothing is lost silently: see docs/javascript.md
	forArguments                // as forValue, but what a tool would misread is an error
)

// maxStringifyDepth is about where Node.js runs out of stack.
const maxStringifyDepth = 2000

// encoder writes JSON. It runs getters and toJSON, so it may panic with a JavaScript exception.
type encoder struct {
	in        *Interpreter
	purpose   purpose
	what      string // for errors
	room      int    // bytes that may be written, unless forStringify
	out       []byte
	ancestors []*goja.Object

	holes []hole // forValue

	replacer native // forStringify
	only     []goja.Value
	filtered bool
	gap      string
}

// write appends a value, or reports that JSON leaves it out. holder and key say where the value stands.
func (e *encoder) write(holder *goja.Object, key func() goja.Value, value goja.Value) bool {
	if e.purpose != forStringify && len(e.out) > e.room {
		e.in.stop(cell.TooLarge(e.what, cell.MaxValueBytes))
	}
	if object, ok := value.(*goja.Object); ok {
		if e.purpose != forStringify && e.writeBeforeToJSON(object) {
			return true
		}
		if toJSON := callable(object.Get("toJSON")); toJSON != nil {
			value = invoke(toJSON, object, key())
		}
	} else if goja.IsBigInt(value) && e.purpose == forStringify {
		if toJSON := callable(e.in.builtin("BigInt.prototype").Get("toJSON")); toJSON != nil {
			value = invoke(toJSON, value, key())
		}
	}
	if e.replacer != nil {
		if value == nil {
			value = goja.Undefined()
		}
		value = invoke(e.replacer, holder, key(), value)
	}
	if object, ok := value.(*goja.Object); ok {
		return e.writeObject(object)
	}
	return e.writePrimitive(value)
}

func (e *encoder) writePrimitive(value goja.Value) bool {
	_, isSymbol := value.(*goja.Symbol)
	switch {
	case value == nil || goja.IsUndefined(value) || isSymbol:
		return false
	case goja.IsString(value):
		e.writeString(value)
	case goja.IsNumber(value) && (math.IsNaN(value.ToFloat()) || math.IsInf(value.ToFloat(), 0)):
		if e.purpose == forStringify {
			e.out = append(e.out, "null"...)
		} else {
			e.writeMark(value.String(), value.String())
		}
	default:
		e.out = append(e.out, value.String()...)
	}
	return true
}

// writeMark stands in for what JSON cannot hold. In arguments that is an error.
func (e *encoder) writeMark(mark, problem string) {
	if e.purpose == forArguments {
		panic(e.in.vm.NewTypeError("%s holds %s", e.what, problem))
	}
	e.out = jsontext.AppendString(e.out, mark)
}

func (e *encoder) writeString(value goja.Value) {
	s, whole := goString(value)
	if e.purpose != forStringify && len(e.out)+len(s) > e.room {
		e.in.stop(cell.TooLarge(e.what, cell.MaxValueBytes))
	}
	if whole {
		e.out = jsontext.AppendString(e.out, s)
		return
	}
	e.out = append(e.out, '"')
	units := codeUnits(value)
	for i := 0; i < len(units); i++ {
		r := rune(units[i])
		if i+1 < len(units) && utf16.DecodeRune(r, rune(units[i+1])) > math.MaxUint16 {
			r, i = utf16.DecodeRune(r, rune(units[i+1])), i+1
		}
		if utf16.IsSurrogate(r) {
			e.out = fmt.Appendf(e.out, `\u%04x`, r)
		} else {
			e.out = jsontext.AppendEscaped(e.out, string(r))
		}
	}
	e.out = append(e.out, '"')
}

func (e *encoder) writeObject(object *goja.Object) bool {
	kind := kindOf(object)
	if kind != plainObject && kind != denseArray {
		if _, isFunction := goja.AssertFunction(object); isFunction {
			return false
		}
		if primitive := e.unbox(object, kind); primitive != nil {
			return e.writePrimitive(primitive)
		}
	}
	if slices.Contains(e.ancestors, object) {
		if e.purpose == forStringify {
			panic(e.in.vm.NewTypeError("Converting circular structure to JSON"))
		}
		e.writeMark("[Circular]", "a cycle")
		return true
	}
	e.enter(object)
	if kind == proxyObject {
		if r := e.in.rowOf(object); r != nil && e.replacer == nil && r.untouched() {
			object, kind = r.build(e.in), plainObject // and the row stays small
		}
	}
	switch {
	case kind == denseArray || kind == sparseArray || kind != plainObject && e.in.isArray(object):
		e.writeList(object, object.Get("length").ToInteger(), object.GetIdx)
	case e.purpose == forStringify || !e.writeSpecial(object, kind):
		e.writeFields(object, nil)
	}
	e.ancestors = e.ancestors[:len(e.ancestors)-1]
	return true
}

func (e *encoder) enter(object *goja.Object) {
	e.in.checkHalted()
	if e.purpose != forStringify && len(e.ancestors) >= cell.MaxJSONDepth {
		e.in.stop(cell.TooNested(e.what))
	} else if len(e.ancestors) >= maxStringifyDepth {
		e.in.stop(TooDeep())
	}
	e.ancestors = append(e.ancestors, object)
}

func (e *encoder) unbox(object *goja.Object, kind kind) goja.Value {
	if kind != boxedPrimitive {
		return nil
	}
	switch object.ClassName() {
	case "Number":
		return object.ToNumber()
	case "String":
		return e.in.vm.ToValue(object.String())
	}
	if primitive := e.in.vm.ToValue(object.Export()); goja.IsBigInt(primitive) || object.ClassName() == "Boolean" {
		return primitive
	}
	return nil
}

func (in *Interpreter) isArray(object *goja.Object) bool {
	return invoke(callable(in.builtin("Array.isArray")), goja.Undefined(), object).ToBoolean()
}

func (e *encoder) writeList(holder *goja.Object, length int64, item func(int64) goja.Value) {
	e.out = append(e.out, '[')
	var i int64
	key := func() goja.Value { return e.in.vm.ToValue(strconv.FormatInt(i, 10)) }
	for ; i < length; i++ {
		if i > 0 {
			e.out = append(e.out, ',')
		}
		if e.indent(0); !e.write(holder, key, item(i)) {
			e.out = append(e.out, "null"...)
		}
	}
	e.close(']', length > 0)
}

// writeFields writes an object's enumerable properties, after those named in first.
func (e *encoder) writeFields(object *goja.Object, first []string) {
	keys := e.only
	if !e.filtered {
		keys = e.keys(object, first)
	}
	e.writePairs(object, keys, func(i int) goja.Value {
		if name, whole := goString(keys[i]); whole {
			return object.Get(name)
		}
		return e.in.get(object, keys[i], object)
	})
}

func (e *encoder) keys(object *goja.Object, first []string) []goja.Value {
	names := object.Keys()
	if first != nil {
		names = slices.Concat(first, slices.DeleteFunc(names, func(name string) bool { return slices.Contains(first, name) }))
	}
	keys := make([]goja.Value, len(names))
	for i, name := range names {
		if first == nil && strings.Contains(name, "\uFFFD") { // it may have lost half a surrogate pair
			keys, _ = plainElements(invoke(callable(e.in.builtin("Object.keys")), goja.Undefined(), object).ToObject(e.in.vm))
			break
		}
		keys[i] = e.in.vm.ToValue(name)
	}
	return keys
}

func (e *encoder) writePairs(holder *goja.Object, keys []goja.Value, value func(int) goja.Value) {
	e.out = append(e.out, '{')
	i, wrote := 0, false
	key := func() goja.Value { return keys[i] }
	for ; i < len(keys); i++ {
		start := len(e.out)
		if wrote {
			e.out = append(e.out, ',')
		}
		e.indent(0)
		e.writeString(keys[i])
		if e.out = append(e.out, ':'); e.gap != "" {
			e.out = append(e.out, ' ')
		}
		if e.write(holder, key, value(i)) {
			wrote = true
		} else {
			e.out = e.out[:start]
		}
	}
	e.close('}', wrote)
}

func (e *encoder) close(bracket byte, filled bool) {
	if filled {
		e.indent(-1)
	}
	e.out = append(e.out, bracket)
}

func (e *encoder) indent(offset int) {
	if e.gap == "" {
		return
	}
	e.out = append(e.out, '\n')
	for range len(e.ancestors) + offset {
		e.out = append(e.out, e.gap...)
	}
}

// writeRoot writes a value that stands in nothing else.
func (e *encoder) writeRoot(value goja.Value) bool {
	var holder *goja.Object
	if e.replacer != nil {
		holder = e.in.vm.NewObject()
		setData(holder, "", value)
	}
	wrote := e.write(holder, func() goja.Value { return e.in.vm.ToValue("") }, value)
	if e.purpose != forStringify && len(e.out) > e.room {
		e.in.stop(cell.TooLarge(e.what, cell.MaxValueBytes))
	}
	return wrote
}
