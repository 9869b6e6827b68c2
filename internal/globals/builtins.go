package globals

import (
	"math"
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// patchBuiltins puts native stubs on the built-ins. A stub stays in place for
// good; the JavaScript behind it is loaded by its first call.
func (s *Set) patchBuiltins() {
	for _, stub := range [...]struct {
		on   *goja.Object
		name string
		fn   nativeFunc
	}{
		{s.prototype("Number"), "toLocaleString", s.deferTo("intl-number.js", "toLocaleString")},
		{s.prototype("BigInt"), "toLocaleString", s.deferTo("intl-number.js", "toLocaleString")},
		{s.prototype("Array"), "toLocaleString", s.deferTo("language.js", "listToLocaleString")},
		{s.prototype("String"), "localeCompare", s.localeCompare},
		{s.prototype("String"), "toLocaleUpperCase", s.changeCase(cases.Upper)},
		{s.prototype("String"), "toLocaleLowerCase", s.changeCase(cases.Lower)},
		{s.intrinsic("Array"), "fromAsync", s.deferTo("language.js", "fromAsync")},
		{s.intrinsic("Error"), "captureStackTrace", s.deferTo("language.js", "captureStackTrace")},
	} {
		s.method(stub.on, stub.name, goja.FLAG_FALSE, stub.fn)
	}
}

// replaceDate swaps in a Date that reads text with parseDate, and shares all else with goja's.
func (s *Set) replaceDate() {
	builtin, prototype := s.intrinsic("Date"), s.prototype("Date")
	for _, name := range [...]string{"toLocaleString", "toLocaleDateString", "toLocaleTimeString"} {
		s.method(prototype, name, goja.FLAG_FALSE, s.deferTo("intl-date.js", name))
	}
	parse := s.function("parse", func(call goja.FunctionCall) goja.Value {
		return s.vm.ToValue(parseDate(call.Argument(0).String()))
	})
	date := s.call("date.js", "wrap", builtin, parse).ToObject(s.vm)
	const yes, no = goja.FLAG_TRUE, goja.FLAG_FALSE
	check(date.DefineDataProperty("length", builtin.Get("length"), no, yes, no))
	check(date.DefineDataProperty("prototype", prototype, no, no, no))
	check(date.DefineDataProperty("now", builtin.Get("now"), yes, yes, no))
	check(date.DefineDataProperty("parse", parse, yes, yes, no))
	check(date.DefineDataProperty("UTC", builtin.Get("UTC"), yes, yes, no))
	check(prototype.Set("constructor", date))
	check(s.builtin.Set("Date", date))
}

// refuseLegacyGroups makes RegExp.$1 and its kin throw. goja does not keep them,
// and undefined would pass for a group that did not match. RegExp inherits the
// getters, because building it here would add half to the cost of Install.
func (s *Set) refuseLegacyGroups() {
	refuse := s.function("get", func(call goja.FunctionCall) goja.Value {
		if call.This.SameAs(s.builtin.Get("RegExp")) {
			s.throw("TypeError", "RegExp.$1 to $9 are not supported; use the result of match or exec")
		}
		return goja.Undefined()
	})
	functions := refuse.Prototype()
	for _, name := range [...]string{"$1", "$2", "$3", "$4", "$5", "$6", "$7", "$8", "$9"} {
		check(functions.DefineAccessorProperty(name, refuse, nil, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
}

func (s *Set) intrinsic(name string) *goja.Object { return s.builtin.Get(name).ToObject(s.vm) }

func (s *Set) prototype(name string) *goja.Object {
	return s.intrinsic(name).Get("prototype").ToObject(s.vm)
}

func (s *Set) deferTo(file, name string) nativeFunc {
	return func(call goja.FunctionCall) goja.Value {
		return s.apply(s.require(file).Get(name), call.This, call.Arguments...)
	}
}

func (s *Set) thisString(call goja.FunctionCall) string {
	if absent(call.This) || goja.IsNull(call.This) {
		s.throw("TypeError", "a String method was called on null or undefined")
	}
	return call.This.String()
}

func (s *Set) changeCase(caser func(language.Tag, ...cases.Option) cases.Caser) nativeFunc {
	return func(call goja.FunctionCall) goja.Value {
		_, table := s.locale(requestedTag(call.Argument(0)))
		tag := language.Und
		if strings.HasPrefix(table, "tr") { // the only one of our languages with rules of its own
			tag = language.Turkish
		}
		return s.vm.ToValue(caser(tag).String(s.thisString(call)))
	}
}

// log10 is exact at powers of ten, where Go's is not: scripts count digits with it.
func (s *Set) log10(call goja.FunctionCall) goja.Value {
	x := call.Argument(0).ToFloat()
	if !(x > 0) || math.IsInf(x, 1) {
		return s.vm.ToValue(math.Log10(x))
	}
	if power := math.Round(math.Log10(x)); math.Pow10(int(power)) == x {
		return s.vm.ToValue(power)
	}
	// Splitting log10(2) in two keeps the exponent's share exact.
	const log2High, log2Low = 3.01029995663611771306e-01, 3.69423907715893078616e-13
	fraction, exponent := math.Frexp(x)
	if exponent > 0 {
		fraction, exponent = fraction*2, exponent-1
	}
	e := float64(exponent)
	return s.vm.ToValue(float64(e*log2Low) + float64(math.Log10E*math.Log(fraction)) + float64(e*log2High))
}
