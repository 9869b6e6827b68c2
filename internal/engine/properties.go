package engine

import (
	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

// attributes are a property's flags. Checkpoints hold these numbers.
type attributes byte

const (
	writable attributes = 1 << iota
	enumerable
	configurable
	accessor

	ordinary = writable | enumerable | configurable
)

func flag(set bool, attribute attributes) attributes {
	if set {
		return attribute
	}
	return 0
}

// property is an own property, as its descriptor gives it.
type property struct {
	key            goja.Value
	value          goja.Value
	getter, setter *goja.Object
	flags          attributes
}

// mirror reads and defines properties without running the script's code. It must not be used on a proxy.
type mirror struct {
	in                                *Interpreter
	ownKeys, describe, defineProperty native
}

func (in *Interpreter) mirror() mirror {
	return mirror{
		in:             in,
		ownKeys:        callable(in.builtin("Reflect.ownKeys")),
		describe:       callable(in.builtin("Reflect.getOwnPropertyDescriptor")),
		defineProperty: callable(in.builtin("Object.defineProperty")),
	}
}

func (m mirror) key(name unistring.String) goja.Value {
	if units := name.AsUtf16(); units != nil {
		return goja.StringFromUTF16(units[1:])
	}
	return m.in.vm.ToValue(string(name))
}

// stored returns the properties that are not elements, of an object that creates none on first use.
func (m mirror) stored(object *goja.Object, list []property) []property {
	b := baseOf(object)
	for _, name := range b.storedNames() {
		if p, ok := b.stored(name); ok {
			p.key = m.key(name)
			list = append(list, p)
		}
	}
	if b.hasSymbols() {
		for _, key := range m.keys(object) {
			if _, ok := key.(*goja.Symbol); ok {
				p, _ := m.one(object, key)
				list = append(list, p)
			}
		}
	}
	return list
}

// all returns every own property.
func (m mirror) all(object *goja.Object, list []property) []property {
	kind := kindOf(object)
	if kind == plainObject || kind == nativeFunction {
		return m.stored(object, list)
	}
	for _, key := range m.keys(object) {
		p, _ := m.one(object, key)
		list = append(list, p)
	}
	return list
}

func (m mirror) keys(object *goja.Object) []goja.Value {
	keys, _ := plainElements(invoke(m.ownKeys, goja.Undefined(), object).ToObject(m.in.vm))
	return keys
}

func (m mirror) one(object *goja.Object, key goja.Value) (p property, exists bool) {
	if goja.IsString(key) {
		if p, ok := baseOf(object).stored(unistring.NewFromString(key.String())); ok && p.flags&writable != 0 {
			p.key = key
			return p, true
		}
	}
	described, exists := invoke(m.describe, goja.Undefined(), object, key).(*goja.Object)
	if !exists {
		return p, false
	}
	descriptor := baseOf(described)
	field := func(name unistring.String) goja.Value {
		p, _ := descriptor.stored(name)
		return p.value
	}
	p = property{key: key, value: field("value")}
	p.flags = flag(field("enumerable").ToBoolean(), enumerable) | flag(field("configurable").ToBoolean(), configurable)
	if p.value != nil {
		p.flags |= flag(field("writable").ToBoolean(), writable)
		return p, true
	}
	p.flags |= accessor
	p.getter, _ = field("get").(*goja.Object)
	p.setter, _ = field("set").(*goja.Object)
	return p, true
}

func (m mirror) define(object *goja.Object, p property) {
	if p.flags == ordinary && goja.IsString(p.key) {
		if name, whole := goString(p.key); whole {
			setData(object, name, p.value)
			return
		}
	}
	vm := m.in.vm
	descriptor := vm.CreateObject(nil)
	setData(descriptor, "enumerable", vm.ToValue(p.flags&enumerable != 0))
	setData(descriptor, "configurable", vm.ToValue(p.flags&configurable != 0))
	if p.flags&accessor != 0 {
		setData(descriptor, "get", orUndefined(p.getter))
		setData(descriptor, "set", orUndefined(p.setter))
	} else {
		setData(descriptor, "writable", vm.ToValue(p.flags&writable != 0))
		setData(descriptor, "value", p.value)
	}
	invoke(m.defineProperty, goja.Undefined(), object, p.key, descriptor)
}

func orUndefined(object *goja.Object) goja.Value {
	if object == nil {
		return goja.Undefined()
	}
	return object
}

// entries returns a mapObject's keys and values in turn, or a setObject's values.
func (in *Interpreter) entries(collection *goja.Object) (flat []goja.Value) {
	isMap := kindOf(collection) == mapObject
	forEach := "Set.prototype.forEach"
	if isMap {
		forEach = "Map.prototype.forEach"
	}
	invoke(callable(in.builtin(forEach)), collection, in.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		if isMap {
			flat = append(flat, call.Argument(1))
		}
		flat = append(flat, call.Argument(0))
		return goja.Undefined()
	}))
	return flat
}
