package engine

import (
	"strings"
	"unsafe"

	"github.com/dop251/goja"
	"github.com/tidwall/gjson"
)

// maxRowReads is how many fields of a row are looked up one by one before building it whole is cheaper.
const maxRowReads = 5

// row is a JSON object that has not been built yet. To goja it is a proxy that
// answers reads of fields from the text. Any other operation builds the object,
// puts it in the proxy's place, and is then goja's own on a plain object.
type row struct {
	// target comes first, so that a trap can get from it to the row. Until the
	// row is built it is a copy of an empty object that nothing writes to.
	target  goja.Object
	proxy   *goja.Object
	text    string // "" once the row is built
	read    []rowField
	first   [2]rowField // read's first storage
	bigInts bool
	escapes bool // text has a backslash
}

// rowField is a field that has been read. Keeping it keeps its identity.
type rowField struct {
	key   string
	value goja.Value // nil when the row has no such field
}

// rowKit is what the rows of one interpreter share.
type rowKit struct {
	mirror
	empty *goja.Object
	traps *goja.ProxyTrapConfig
}

// newRow returns an object for JSON text that it may keep.
func (in *Interpreter) newRow(text string, bigInts bool) *goja.Object {
	r := &row{text: text, bigInts: bigInts, escapes: strings.IndexByte(text, '\\') >= 0}
	// A trap is given half a surrogate pair as U+FFFD, so it could not tell such keys apart.
	if strings.Contains(text, "\uFFFD") || r.escapes && mayEscapeHighUnit(text) {
		return r.build(in)
	}
	if in.rows == nil {
		in.rows = newRowKit(in)
	}
	r.target, r.read = *in.rows.empty, r.first[:0]
	r.proxy = in.vm.ToValue(in.vm.NewProxy(&r.target, in.rows.traps)).(*goja.Object)
	return r.proxy
}

func mayEscapeHighUnit(text string) bool {
	for _, start := range [...]string{`\ud`, `\uD`, `\uf`, `\uF`} {
		if strings.Contains(text, start) {
			return true
		}
	}
	return false
}

// rowOf returns the row that a proxyObject stands for, or nil.
func (in *Interpreter) rowOf(proxy *goja.Object) *row {
	target, traps := proxyParts(proxy)
	if in.rows == nil || traps != in.rows.traps {
		return nil
	}
	return rowAt(target)
}

func rowAt(target *goja.Object) *row { return (*row)(unsafe.Pointer(target)) }

func newRowKit(in *Interpreter) *rowKit {
	k := &rowKit{mirror: in.mirror(), empty: in.vm.NewObject()}
	// The traps that are left out are right on the empty target: reads of symbols, of the prototype, and of extensibility.
	reflect := func(name string) func(*goja.Object, ...goja.Value) goja.Value {
		operation := callable(in.builtin("Reflect." + name))
		return func(target *goja.Object, args ...goja.Value) goja.Value {
			return invoke(operation, goja.Undefined(), append([]goja.Value{k.built(target)}, args...)...)
		}
	}
	has, set, remove, define := reflect("has"), reflect("set"), reflect("deleteProperty"), reflect("defineProperty")
	ownKeys, setPrototype, preventExtensions := reflect("ownKeys"), reflect("setPrototypeOf"), reflect("preventExtensions")
	type object = *goja.Object
	str := in.vm.ToValue
	k.traps = &goja.ProxyTrapConfig{
		Get:                         k.get,
		GetOwnPropertyDescriptor:    func(t object, key string) goja.PropertyDescriptor { return k.descriptor(t, str(key)) },
		GetOwnPropertyDescriptorSym: func(t object, key *goja.Symbol) goja.PropertyDescriptor { return k.descriptor(t, key) },
		Has:                         func(t object, key string) bool { return has(t, str(key)).ToBoolean() },
		Set:                         func(t object, key string, v, to goja.Value) bool { return set(t, str(key), v, to).ToBoolean() },
		SetSym:                      func(t object, key *goja.Symbol, v, to goja.Value) bool { return set(t, key, v, to).ToBoolean() },
		DeleteProperty:              func(t object, key string) bool { return remove(t, str(key)).ToBoolean() },
		DefineProperty: func(t object, key string, d goja.PropertyDescriptor) bool {
			return define(t, str(key), k.descriptorObject(d)).ToBoolean()
		},
		DefinePropertySym: func(t object, key *goja.Symbol, d goja.PropertyDescriptor) bool {
			return define(t, key, k.descriptorObject(d)).ToBoolean()
		},
		OwnKeys:           func(t object) object { return ownKeys(t).(object) },
		SetPrototypeOf:    func(t, prototype object) bool { return setPrototype(t, str(prototype)).ToBoolean() },
		PreventExtensions: func(t object) bool { return preventExtensions(t).ToBoolean() },
	}
	return k
}

func (k *rowKit) get(target *goja.Object, key string, receiver goja.Value) goja.Value {
	r := rowAt(target)
	if r.text != "" {
		if value, known := r.field(k.in, key); value != nil {
			return value
		} else if !known {
			target = k.built(target)
		}
	}
	return k.in.get(target, k.in.vm.ToValue(key), receiver)
}

// built makes a row a plain object, and returns it.
func (k *rowKit) built(target *goja.Object) *goja.Object {
	r := rowAt(target)
	if r.text != "" {
		object := r.build(k.in)
		r.target, r.text, r.read, r.first = *object, "", nil, [2]rowField{}
		become(r.proxy, object)
	}
	return r.proxy
}

func (k *rowKit) descriptor(target *goja.Object, key goja.Value) goja.PropertyDescriptor {
	p, ok := k.one(k.built(target), key)
	if !ok {
		return goja.PropertyDescriptor{}
	}
	d := goja.PropertyDescriptor{Enumerable: goja.ToFlag(p.flags&enumerable != 0), Configurable: goja.ToFlag(p.flags&configurable != 0)}
	if p.flags&accessor != 0 {
		d.Getter, d.Setter = orUndefined(p.getter), orUndefined(p.setter)
	} else {
		d.Value, d.Writable = p.value, goja.ToFlag(p.flags&writable != 0)
	}
	return d
}

func (k *rowKit) descriptorObject(d goja.PropertyDescriptor) *goja.Object {
	object := k.in.vm.CreateObject(nil)
	for name, value := range map[string]goja.Value{"value": d.Value, "get": d.Getter, "set": d.Setter} {
		if value != nil {
			setData(object, name, value)
		}
	}
	for name, set := range map[string]goja.Flag{"writable": d.Writable, "enumerable": d.Enumerable, "configurable": d.Configurable} {
		if set != goja.FLAG_NOT_SET {
			setData(object, name, k.in.vm.ToValue(set.Bool()))
		}
	}
	return object
}

// field returns the value of a key, or nil when there is none. It declines once too many have been read.
func (r *row) field(in *Interpreter, key string) (value goja.Value, known bool) {
	for i := range r.read {
		if r.read[i].key == key {
			return r.read[i].value, true
		}
	}
	if len(r.read) == maxRowReads {
		return nil, false
	}
	if found := r.find(key); found.Raw != "" {
		value = decoder{in: in, bigInts: r.bigInts}.value(found)
	}
	r.read = append(r.read, rowField{key, value})
	return value, true
}

func (r *row) find(key string) (found gjson.Result) {
	if !r.escapes {
		if rest, sure := afterOnlyKey(r.text, key); sure && (rest == "" || rest[0] != '{' && rest[0] != '[') {
			return gjson.Parse(rest)
		}
	}
	r.each(func(name, item gjson.Result) {
		if name.Str == key { // of duplicates, the last wins
			found = item
		}
	})
	return found
}

// afterOnlyKey is the quick way to a field of an object whose text has no
// escapes. If the key occurs once, as a key of the object itself, it returns the
// text from the value on; if it does not occur, "". Otherwise it is not sure.
func afterOnlyKey(text, key string) (rest string, sure bool) {
	at := strings.Index(text, key)
	if at < 0 {
		return "", true
	}
	end := at + len(key)
	if at == 0 || text[at-1] != '"' || !strings.HasPrefix(text[end:], `":`) || strings.IndexByte(key, '"') >= 0 || strings.Contains(text[end:], key) {
		return "", false
	}
	depth, quoted := 0, false
	for _, c := range []byte(text[:at-1]) {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			depth++
		case c == '}':
			depth--
		}
	}
	return strings.TrimLeft(text[end+2:], " \t\r\n"), depth == 1 && !quoted
}

func (r *row) each(visit func(key, item gjson.Result)) {
	gjson.Result{Type: gjson.JSON, Raw: r.text}.ForEach(func(key, item gjson.Result) bool {
		visit(key, item)
		return true
	})
}

// build returns a new plain object that holds what the row holds.
func (r *row) build(in *Interpreter) *goja.Object {
	d, object := decoder{in: in, bigInts: r.bigInts}, in.vm.NewObject()
	r.each(func(key, item gjson.Result) {
		for _, field := range r.read {
			if field.key == key.Str && field.value != nil {
				d.define(object, key, field.value)
				return
			}
		}
		d.define(object, key, d.value(item))
	})
	return object
}

// untouched reports whether the text is still all that there is to the row.
func (r *row) untouched() bool {
	for _, field := range r.read {
		if _, handedOut := field.value.(*goja.Object); handedOut {
			return false
		}
	}
	return true
}
