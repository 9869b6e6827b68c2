package globals

import (
	"encoding/json"

	"github.com/dop251/goja"
	"golang.org/x/net/idna"
)

// natives is the module native.js, which js/native.d.ts declares. Scripts cannot reach it.
func (s *Set) natives() *goja.Object {
	type call = goja.FunctionCall
	value := s.vm.ToValue
	text := func(c call, i int) string { return c.Argument(i).String() }
	return s.object(map[string]nativeFunc{
		"now":     func(call) goja.Value { return value(s.host.Now().UnixMilli()) },
		"elapsed": func(call) goja.Value { return value(s.host.Elapsed()) },
		"random":  func(call) goja.Value { return value(s.host.Random()) },
		"global":  func(c call) goja.Value { return s.global(text(c, 0)) },

		"lookup":       func(c call) goja.Value { return value(string(lookup(text(c, 0), text(c, 1)))) },
		"requestedTag": func(c call) goja.Value { return value(requestedTag(c.Argument(0))) },
		"zoneOffset":   func(c call) goja.Value { return value(s.zoneOffset(text(c, 0), c.Argument(1).ToInteger())) },
		"collator":     s.boundCollator,
		"locale": func(c call) goja.Value {
			spelling, table := s.locale(text(c, 0))
			return s.vm.NewArray(spelling, table)
		},
		"spelling": func(c call) goja.Value {
			spelling, _ := findLocale(text(c, 0))
			return value(spelling)
		},

		"encode":    func(c call) goja.Value { return value(s.vm.NewArrayBuffer(encode(c.Argument(0), text(c, 1)))) },
		"decode":    func(c call) goja.Value { return decode(s.vm, s.bytes(c.Argument(0)), text(c, 1)) },
		"asciiHost": func(c call) goja.Value { return value(asciiHost(text(c, 0))) },
	})
}

// global returns what a name means to the script.
func (s *Set) global(name string) goja.Value {
	if value := s.vm.Get(name); value != nil {
		return value
	}
	return goja.Undefined()
}

func (s *Set) boundCollator(call goja.FunctionCall) goja.Value {
	c := s.collator(call.Argument(0), call.Argument(1))
	options, err := json.Marshal(c.collation)
	check(err)
	compare := func(call goja.FunctionCall) goja.Value {
		return s.vm.ToValue(c.compare(call.Argument(0).String(), call.Argument(1).String()))
	}
	return s.vm.NewArray(s.function("compare", compare), string(options))
}

func (s *Set) bytes(value goja.Value) []byte {
	data, ok := value.Export().([]byte)
	if !ok {
		s.throw("TypeError", "not a Uint8Array")
	}
	return data
}

// asciiHost returns an international domain name in Punycode, or "" if it is invalid.
func asciiHost(host string) string {
	profile := idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	ascii, err := profile.ToASCII(host)
	if err != nil {
		return ""
	}
	return ascii
}
