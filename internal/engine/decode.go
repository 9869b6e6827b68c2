package engine

import (
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dop251/goja"
	"github.com/tidwall/gjson"
)

// In a large text, objects of a middling size (the rows of a result) are left
// as text until they are read. Most scripts read a few fields of each.
const (
	lazyFrom   = 4 << 10
	minLazyRow = 64
	maxLazyRow = 8 << 10
)

// decoder builds values from valid JSON. It copies all that it keeps, so one row never pins a whole result.
type decoder struct {
	in      *Interpreter
	bigInts bool // integers beyond 2^53 become BigInts
	lazy    bool
}

func (in *Interpreter) decode(text string, bigInts bool) goja.Value {
	return decoder{in: in, bigInts: bigInts, lazy: len(text) >= lazyFrom}.value(gjson.Parse(text))
}

func (d decoder) value(json gjson.Result) goja.Value {
	vm := d.in.vm
	switch json.Type {
	case gjson.Null:
		return goja.Null()
	case gjson.False, gjson.True:
		return vm.ToValue(json.Type == gjson.True)
	case gjson.Number:
		return d.number(json)
	case gjson.String:
		if hasSurrogateEscape(json) {
			return unescapeUTF16(json.Raw)
		}
		return vm.ToValue(strings.Clone(json.Str))
	case gjson.JSON:
	}
	if json.Raw[0] == '[' {
		var items []any
		json.ForEach(func(_, item gjson.Result) bool {
			items = append(items, d.value(item))
			return true
		})
		return vm.NewArray(items...)
	}
	if d.lazy && len(json.Raw) >= minLazyRow && len(json.Raw) <= maxLazyRow {
		return d.in.newRow(strings.Clone(json.Raw), d.bigInts)
	}
	object := vm.NewObject()
	json.ForEach(func(key, item gjson.Result) bool {
		d.define(object, key, d.value(item))
		return true
	})
	return object
}

func (d decoder) define(object *goja.Object, key gjson.Result, value goja.Value) {
	if hasSurrogateEscape(key) {
		d.in.mirror().define(object, property{key: unescapeUTF16(key.Raw), value: value, flags: ordinary})
		return
	}
	setData(object, strings.Clone(key.Str), value)
}

var maxExact = big.NewInt(1 << 53)

func (d decoder) number(json gjson.Result) goja.Value {
	const alwaysExact = 15 // digits
	if len(json.Raw) > alwaysExact {
		n, ok := new(big.Int).SetString(json.Raw, 10)
		switch {
		case !ok || n.CmpAbs(maxExact) <= 0:
		case d.bigInts:
			return d.in.vm.ToValue(n)
		case d.in.run != nil && !d.in.run.mistakes.rounded && strconv.FormatFloat(json.Num, 'f', -1, 64) != json.Raw:
			d.in.run.mistakes.rounded = true
		}
	}
	return d.in.vm.ToValue(json.Num)
}

// hasSurrogateEscape spots the strings that may hold half a pair, which Go's strings cannot.
func hasSurrogateEscape(json gjson.Result) bool {
	return len(json.Raw) > len(json.Str)+2 && (strings.Contains(json.Raw, `\ud`) || strings.Contains(json.Raw, `\uD`))
}

func unescapeUTF16(quoted string) goja.Value {
	var units []uint16
	for rest := quoted[1 : len(quoted)-1]; rest != ""; {
		switch r, size := utf8.DecodeRuneInString(rest); {
		case r != '\\':
			units, rest = utf16.AppendRune(units, r), rest[size:]
		case rest[1] == 'u':
			unit, _ := strconv.ParseUint(rest[2:6], 16, 16) // the text is valid JSON
			units, rest = append(units, uint16(unit)), rest[6:]
		default:
			units, rest = append(units, uint16("\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, rest[1])])), rest[2:]
		}
	}
	return goja.StringFromUTF16(units)
}

// goString converts a JavaScript string, and reports whether it came through whole.
func goString(value goja.Value) (s string, whole bool) {
	s = value.String()
	if !strings.Contains(s, "\uFFFD") {
		return s, true
	}
	units := codeUnits(value)
	for i := 0; i < len(units); i++ {
		if utf16.IsSurrogate(rune(units[i])) {
			if i++; i == len(units) || utf16.DecodeRune(rune(units[i-1]), rune(units[i])) == utf8.RuneError {
				return s, false
			}
		}
	}
	return s, true
}

func codeUnits(value goja.Value) []uint16 {
	s := value.(goja.String)
	units := make([]uint16, s.Length())
	for i := range units {
		units[i] = s.CharAt(i)
	}
	return units
}
