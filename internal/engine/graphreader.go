package engine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/dop251/goja"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/jsontext"
	"github.com/sluice/sluice/internal/program"
)

var errBadCheckpoint = errors.New("it is malformed")

// graphReader reads what graphWriter wrote. It panics on anything else.
type graphReader struct {
	mirror
	data  []byte
	tags  []byte
	nodes []goja.Value
	// settle holds what settles each promise, by node.
	settle map[int][2]func(any) error
}

// Load declares a checkpoint's names in a new interpreter, which is of no use after an error.
func (in *Interpreter) Load(data []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the checkpoint cannot be read: %v", cause)
		}
	}()
	r := &graphReader{mirror: in.mirror(), data: data, settle: map[int][2]func(any) error{}}
	r.readHeaders()
	for number := range r.nodes {
		r.body(number)
	}
	for range r.length() {
		switch kind, p := r.byte(), r.property(); kind {
		case bindProperty:
			r.define(in.global, p)
		case bindConstant:
			in.declareConstant(p.key.String(), p.value)
		case bindLast:
			in.last = p.value
		case bindLostLast:
			in.lastLost = true
		default:
			panic(errBadCheckpoint)
		}
	}
	if len(r.data) > 0 {
		panic(errBadCheckpoint)
	}
	return nil
}

func (r *graphReader) take(n int) []byte {
	if n > len(r.data) {
		panic(errBadCheckpoint)
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *graphReader) byte() byte    { return r.take(1)[0] }
func (r *graphReader) flag() bool    { return r.byte() != 0 }
func (r *graphReader) bytes() []byte { return r.take(r.length()) }
func (r *graphReader) text() string  { return string(r.bytes()) }
func (r *graphReader) float() float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(r.take(8)))
}

func (r *graphReader) count() int {
	n, size := binary.Uvarint(r.data)
	if size <= 0 || n > math.MaxInt32 {
		panic(errBadCheckpoint)
	}
	r.take(size)
	return int(n)
}

// length reads a count of things that each take at least a byte.
func (r *graphReader) length() int {
	n := r.count()
	if n > len(r.data) {
		panic(errBadCheckpoint)
	}
	return n
}

func (r *graphReader) value() goja.Value {
	vm := r.in.vm
	switch tag := r.byte(); tag {
	case tagUndefined:
		return goja.Undefined()
	case tagNull:
		return goja.Null()
	case tagFalse, tagTrue:
		return vm.ToValue(tag == tagTrue)
	case tagInteger:
		if n, size := binary.Varint(r.data); size > 0 {
			r.take(size)
			return vm.ToValue(n)
		}
	case tagFloat:
		return vm.ToValue(r.float())
	case tagString:
		return vm.ToValue(r.text())
	case tagUTF16:
		var units []uint16
		for pair := range slices.Chunk(r.bytes(), 2) {
			units = append(units, binary.LittleEndian.Uint16(pair))
		}
		return goja.StringFromUTF16(units)
	case tagBigInt:
		if n, ok := new(big.Int).SetString(r.text(), 16); ok {
			return vm.ToValue(n)
		}
	case tagReference:
		return r.nodes[r.count()]
	}
	panic(errBadCheckpoint)
}

func (r *graphReader) values() []goja.Value {
	values := make([]goja.Value, r.length())
	for i := range values {
		values[i] = r.value()
	}
	return values
}

func (r *graphReader) property() property {
	p := property{key: r.value(), flags: attributes(r.byte())}
	if p.flags&accessor == 0 {
		p.value = r.value()
		return p
	}
	p.getter, _ = r.value().(*goja.Object)
	p.setter, _ = r.value().(*goja.Object)
	return p
}

// readHeaders creates every node. A typed array needs other nodes, so those come last.
func (r *graphReader) readHeaders() {
	count := r.length()
	r.nodes, r.tags = make([]goja.Value, count), make([]byte, count)
	views := map[int][]byte{}
	for number := range count {
		if r.tags[number] = r.byte(); r.tags[number] != tagTypedArray {
			r.nodes[number] = r.create(number)
			continue
		}
		views[number] = r.data
		for range 4 {
			r.value()
		}
	}
	bodies := r.data
	for number, header := range views {
		r.data = header
		view, err := r.in.vm.New(r.value(), r.value(), r.value(), r.value())
		must(err)
		r.nodes[number] = view
	}
	r.data = bodies
}

func (r *graphReader) create(number int) goja.Value {
	in, vm := r.in, r.in.vm
	switch r.tags[number] {
	case tagObject:
		return vm.NewObject()
	case tagArray, tagSparseArray:
		return vm.NewArray()
	case tagMap:
		return in.construct("Map")
	case tagSet:
		return in.construct("Set")
	case tagDate:
		return in.construct("Date", vm.ToValue(r.float()))
	case tagRegExp:
		return in.construct("RegExp", r.value(), r.value())
	case tagError:
		return r.emptied(in.construct("Error"))
	case tagPromise:
		promise, resolve, reject := vm.NewPromise()
		r.settle[number] = [2]func(any) error{resolve, reject}
		return vm.ToValue(promise)
	case tagArrayBuffer:
		return vm.ToValue(vm.NewArrayBuffer(slices.Clone(r.bytes())))
	case tagFunction:
		return r.emptied(r.function(program.Form(r.byte()), r.text()))
	case tagRow:
		bigInts, text := r.flag(), r.bytes()
		must(jsontext.Check(text, cell.MaxJSONDepth))
		return in.newRow(string(text), bigInts)
	case tagBuiltin:
		return r.builtin()
	case tagTool:
		return in.member(r.text())
	case tagSymbol:
		return r.symbol(r.byte(), r.value())
	}
	panic(errBadCheckpoint)
}

// emptied removes the properties that an object is born with, where it can: its body has those that it still had.
func (r *graphReader) emptied(object *goja.Object) *goja.Object {
	for _, p := range r.all(object, nil) {
		if p.flags&configurable != 0 {
			must(object.Delete(p.key.String()))
		}
	}
	return object
}

func (r *graphReader) function(form program.Form, source string) *goja.Object {
	code, err := program.CompileFunction(source, form)
	must(err)
	value, err := r.in.vm.RunProgram(code)
	must(err)
	program.Merge(r.in.functions, source, form)
	function := value.ToObject(r.in.vm)
	if form&^program.Strict != program.Method {
		return function
	}
	only := r.all(function, nil)[0]
	if only.getter != nil {
		return only.getter
	} else if only.setter != nil {
		return only.setter
	}
	return only.value.ToObject(r.in.vm)
}

func (r *graphReader) builtin() goja.Value {
	path := make([]string, r.length())
	for i := range path {
		path[i] = r.text()
	}
	object := r.in.follow(path)
	if object == nil {
		panic(fmt.Errorf("there is no built-in %q", path))
	}
	return object
}

func (r *graphReader) symbol(kind byte, name goja.Value) goja.Value {
	class := r.in.builtin("Symbol")
	switch kind {
	case registeredSymbol:
		return invoke(callable(class.Get("for")), class, name)
	case wellKnownSymbol:
		return class.Get(name.String()).(*goja.Symbol)
	}
	return invoke(callable(class), goja.Undefined(), name)
}

func (r *graphReader) body(number int) {
	tag := r.tags[number]
	if tag >= tagRow {
		return
	}
	object := r.nodes[number].(*goja.Object)
	switch tag {
	case tagArray:
		push := callable(r.in.builtin("Array.prototype.push"))
		invoke(push, object, r.values()...)
	case tagMap:
		set := callable(r.in.builtin("Map.prototype.set"))
		for pair := range slices.Chunk(r.values(), 2) {
			invoke(set, object, pair...)
		}
	case tagSet:
		add := callable(r.in.builtin("Set.prototype.add"))
		for _, value := range r.values() {
			invoke(add, object, value)
		}
	case tagPromise:
		settle := r.settle[number][1]
		if r.flag() {
			settle = r.settle[number][0]
		}
		must(settle(r.value()))
	}
	prototype, _ := r.value().(*goja.Object)
	extensible := r.flag()
	for range r.length() {
		r.define(object, r.property())
	}
	if prototype != object.Prototype() {
		must(object.SetPrototype(prototype))
	}
	if !extensible {
		invoke(callable(r.in.builtin("Object.preventExtensions")), goja.Undefined(), object)
	}
}
