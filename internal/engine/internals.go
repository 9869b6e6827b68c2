package engine

import (
	"fmt"
	"maps"
	"reflect"
	"sync"
	"unsafe"

	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

// This file is the only one that knows how goja lays objects out. goja's API
// cannot tell a plain object from one with private fields or hidden state, and
// a checkpoint must; reading directly is also what makes a walk of 100,000
// objects cheap. Fields are found by name and checked by type, and Supported
// reports a goja in which they are missing.

// kind is what an object really is, whatever its prototype says.
type kind int

const (
	otherObject kind = iota // it has state that we cannot see
	plainObject
	denseArray
	sparseArray
	mapObject
	setObject
	dateObject
	regexpObject
	errorObject
	promiseObject
	arrayBuffer
	typedArray
	scriptFunction
	nativeFunction
	proxyObject
	dynamicObject
	boxedPrimitive
)

var kindsByName = map[string]kind{
	"baseObject": plainObject, "arrayObject": denseArray, "sparseArrayObject": sparseArray,
	"mapObject": mapObject, "setObject": setObject, "dateObject": dateObject, "regexpObject": regexpObject,
	"errorObject": errorObject, "Promise": promiseObject, "arrayBufferObject": arrayBuffer, "typedArrayObject": typedArray,
	"funcObject": scriptFunction, "asyncFuncObject": scriptFunction, "generatorFuncObject": scriptFunction,
	"arrowFuncObject": scriptFunction, "asyncArrowFuncObject": scriptFunction,
	"methodFuncObject": scriptFunction, "asyncMethodFuncObject": scriptFunction, "generatorMethodFuncObject": scriptFunction,
	"nativeFuncObject": nativeFunction, "proxyObject": proxyObject, "dynamicObject": dynamicObject,
	"primitiveValueObject": boxedPrimitive, "stringObject": boxedPrimitive,
}

// field is where a field of type T lies in its struct.
type field[T any] uintptr

func (f field[T]) of(structure unsafe.Pointer) T { return *(*T)(unsafe.Add(structure, f)) }

func (f field[T]) set(structure unsafe.Pointer, value T) { *(*T)(unsafe.Add(structure, f)) = value }

func find[T any](problem *error, structure reflect.Type, name string) field[T] {
	f, ok := structure.FieldByName(name)
	opaquePointer := ok && reflect.TypeFor[T]().Kind() == reflect.UnsafePointer && (f.Type.Kind() == reflect.Pointer || f.Type.Kind() == reflect.Map)
	if !opaquePointer && (!ok || f.Type != reflect.TypeFor[T]()) {
		*problem = unsupported(structure, name)
		return 0
	}
	offset := uintptr(0)
	for _, i := range f.Index {
		offset, structure = offset+structure.Field(i).Offset, structure.Field(i).Type
	}
	return field[T](offset)
}

func unsupported(structure reflect.Type, name string) error {
	return fmt.Errorf("this version of goja is not supported: %s has no field %s", structure, name)
}

type layout struct {
	problem error

	values                                                field[map[unistring.String]goja.Value]
	names                                                 field[[]unistring.String]
	extensible                                            field[bool]
	symbols, private                                      field[unsafe.Pointer]
	elements                                              field[[]goja.Value]
	frames                                                field[[]goja.StackFrame]
	source                                                field[string]
	owner, target, class                                  field[*goja.Object]
	traps                                                 field[*goja.ProxyTrapConfig]
	template                                              field[unsafe.Pointer]
	makers                                                field[makers]
	templateType                                          reflect.Type
	handlerField                                          int
	plainType, arrayType, propertyType, nativeHandlerType reflect.Type

	value                                        field[goja.Value]
	writable, configurable, enumerable, accessor field[bool]
	getter, setter                               field[*goja.Object]
}

var gojaLayout = sync.OnceValue(func() *layout {
	l, vm := &layout{}, goja.New()
	if self, ok := reflect.TypeFor[goja.Object]().FieldByName("self"); !ok || self.Index[0] != 0 || self.Type.Kind() != reflect.Interface {
		return &layout{problem: unsupported(reflect.TypeFor[goja.Object](), "self")}
	}
	sample := func(source string) *goja.Object {
		value, err := vm.RunString(source)
		must(err)
		return value.(*goja.Object)
	}
	frozen := sample("Object.freeze({a: 1})")
	l.plainType, l.arrayType = implementation(frozen).Type(), implementation(vm.NewArray()).Type()
	base := l.plainType.Elem()
	l.values = find[map[unistring.String]goja.Value](&l.problem, base, "values")
	l.names = find[[]unistring.String](&l.problem, base, "propNames")
	l.extensible = find[bool](&l.problem, base, "extensible")
	l.symbols = find[unsafe.Pointer](&l.problem, base, "symValues")
	l.private = find[unsafe.Pointer](&l.problem, base, "privateElements")
	l.elements = find[[]goja.Value](&l.problem, l.arrayType.Elem(), "values")
	l.frames = find[[]goja.StackFrame](&l.problem, implementation(vm.NewTypeError()).Type().Elem(), "stack")
	l.source = find[string](&l.problem, implementation(sample("() => {}")).Type().Elem(), "src")
	l.owner = find[*goja.Object](&l.problem, base, "val")
	l.class = find[*goja.Object](&l.problem, implementation(sample("new Uint8Array()")).Type().Elem(), "defaultCtor")
	proxy := implementation(vm.ToValue(vm.NewProxy(frozen, &goja.ProxyTrapConfig{})).(*goja.Object)).Elem()
	l.target = find[*goja.Object](&l.problem, proxy.Type(), "target")
	if handler, ok := proxy.Type().FieldByName("handler"); ok {
		l.handlerField, l.nativeHandlerType = handler.Index[0], proxy.Field(handler.Index[0]).Elem().Type()
		l.traps = find[*goja.ProxyTrapConfig](&l.problem, l.nativeHandlerType.Elem(), "handler")
	} else {
		l.problem = unsupported(proxy.Type(), "handler")
	}
	l.findTemplate(implementation(vm.GlobalObject()).Type().Elem())
	if l.problem != nil {
		return l
	}
	l.propertyType = reflect.TypeOf(l.values.of(implementation(frozen).UnsafePointer())["a"])
	property := l.propertyType.Elem()
	l.value = find[goja.Value](&l.problem, property, "value")
	l.writable = find[bool](&l.problem, property, "writable")
	l.configurable = find[bool](&l.problem, property, "configurable")
	l.enumerable = find[bool](&l.problem, property, "enumerable")
	l.accessor = find[bool](&l.problem, property, "accessor")
	l.getter = find[*goja.Object](&l.problem, property, "getterFunc")
	l.setter = find[*goja.Object](&l.problem, property, "setterFunc")
	return l
})

// makers create the properties of one of goja's built-in objects, each on its first use.
type makers = map[unistring.String]func(*goja.Runtime) goja.Value

func (l *layout) findTemplate(global reflect.Type) {
	if l.template = find[unsafe.Pointer](&l.problem, global, "tmpl"); l.problem != nil {
		return
	}
	template, _ := global.FieldByName("tmpl")
	l.templateType = template.Type.Elem()
	props, ok := l.templateType.FieldByName("props")
	if want := reflect.TypeFor[makers](); !ok || props.Type.Kind() != reflect.Map || props.Type.Key() != want.Key() || !props.Type.Elem().ConvertibleTo(want.Elem()) {
		l.problem = unsupported(l.templateType, "props")
	}
	l.makers = field[makers](props.Offset)
}

// watchFirstUse gives the global object makers of its own, and returns what
// adds a patch to one. Most cells then never pay for patching Date, say.
func watchFirstUse(global *goja.Object) func(name string, patch func()) {
	b := baseOf(global)
	template := reflect.New(b.templateType)
	template.Elem().Set(reflect.NewAt(b.templateType, b.template.of(b.at)).Elem())
	own := maps.Clone(b.makers.of(template.UnsafePointer()))
	b.makers.set(template.UnsafePointer(), own)
	b.template.set(b.at, template.UnsafePointer())
	return func(name string, patch func()) {
		key := unistring.String(name)
		original := own[key]
		own[key] = func(vm *goja.Runtime) goja.Value {
			b.values.of(b.at)[key] = original(vm)
			patch()
			return b.values.of(b.at)[key]
		}
	}
}

// Supported reports whether the goja that was linked in is one that the engine
// understands. Nothing else in this package may be used if it is not.
func Supported() error { return gojaLayout().problem }

func implementation(object *goja.Object) reflect.Value {
	return reflect.ValueOf(object).Elem().Field(0).Elem()
}

func kindOf(object *goja.Object) kind {
	switch t, l := implementation(object).Type(), gojaLayout(); t {
	case l.plainType:
		return plainObject
	case l.arrayType:
		return denseArray
	default:
		return kindsByName[t.Elem().Name()]
	}
}

// base is the part that all of goja's objects start with, the dynamic ones aside.
type base struct {
	*layout
	at unsafe.Pointer
}

func baseOf(object *goja.Object) base {
	return base{gojaLayout(), implementation(object).UnsafePointer()}
}

func (b base) isExtensible() bool     { return b.extensible.of(b.at) }
func (b base) hasSymbols() bool       { return b.symbols.of(b.at) != nil }
func (b base) hasPrivateFields() bool { return b.private.of(b.at) != nil }

// storedNames returns the names in the object's property table, which leaves
// out elements and what goja creates on first use. Do not change the slice.
func (b base) storedNames() []unistring.String { return b.names.of(b.at) }

// stored returns a property from the table, without running a getter.
func (b base) stored(name unistring.String) (property, bool) {
	raw := b.values.of(b.at)[name]
	if raw == nil || !b.hasAttributes(raw) {
		return property{value: raw, flags: ordinary}, raw != nil
	}
	at := reflect.ValueOf(raw).UnsafePointer()
	flags := flag(b.enumerable.of(at), enumerable) | flag(b.configurable.of(at), configurable)
	if b.accessor.of(at) {
		return property{getter: b.getter.of(at), setter: b.setter.of(at), flags: flags | accessor}, true
	}
	return property{value: b.value.of(at), flags: flags | flag(b.writable.of(at), writable)}, true
}

func (l *layout) hasAttributes(raw goja.Value) bool { return reflect.TypeOf(raw) == l.propertyType }

// plainElements returns an array's elements if it has no holes and none has
// attributes. The slice is the array's own: do not keep it while a script runs.
func plainElements(array *goja.Object) ([]goja.Value, bool) {
	if kindOf(array) != denseArray {
		return nil, false
	}
	b := baseOf(array)
	elements := b.elements.of(b.at)
	for _, element := range elements {
		if element == nil || b.hasAttributes(element) {
			return nil, false
		}
	}
	return elements, int64(len(elements)) == array.Get("length").ToInteger()
}

// plainElement returns a denseArray's element, or nil if it is missing or has attributes.
func plainElement(array *goja.Object, index int) goja.Value {
	b := baseOf(array)
	if elements := b.elements.of(b.at); index < len(elements) && !b.hasAttributes(elements[index]) {
		return elements[index]
	}
	return nil
}

// framesOf returns the stack at which an errorObject was made.
func framesOf(err *goja.Object) []goja.StackFrame {
	b := baseOf(err)
	return b.frames.of(b.at)
}

// sourceOf returns a scriptFunction's text.
func sourceOf(function *goja.Object) string {
	b := baseOf(function)
	return b.source.of(b.at)
}

// proxyParts returns a proxyObject's target and, if Go made it, its traps. It runs no trap.
func proxyParts(proxy *goja.Object) (target *goja.Object, traps *goja.ProxyTrapConfig) {
	b := baseOf(proxy)
	if handler := implementation(proxy).Elem().Field(b.handlerField).Elem(); handler.IsValid() && handler.Type() == b.nativeHandlerType {
		traps = b.traps.of(handler.UnsafePointer())
	}
	return b.target.of(b.at), traps
}

// typedArrayClass returns the constructor of a typedArray's element type.
func typedArrayClass(array *goja.Object) *goja.Object {
	b := baseOf(array)
	return b.class.of(b.at)
}

// become makes a proxy the plain object that it stood for, keeping its
// identity. The plain object must be new, and is not to be used again.
func become(proxy, plain *goja.Object) {
	b := baseOf(plain)
	b.owner.set(b.at, proxy)
	b.private.set(b.at, b.private.of(baseOf(proxy).at))
	// Object's first field is an interface, which is two words.
	*(*[2]unsafe.Pointer)(unsafe.Pointer(proxy)) = *(*[2]unsafe.Pointer)(unsafe.Pointer(plain))
}
