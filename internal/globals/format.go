package globals

import (
	"math"
	"strings"

	"github.com/dop251/goja"
)

// format joins console arguments as Node's util.format does. Primitives never
// leave Go, which keeps logging in a hot loop cheap.
func (s *Set) format(args []goja.Value) string {
	if len(args) == 0 {
		return ""
	}
	var out strings.Builder
	if len(args) > 1 && goja.IsString(args[0]) {
		args = s.substitute(&out, args[0].String(), args[1:])
	} else {
		out.WriteString(s.show(args[0]))
		args = args[1:]
	}
	for _, arg := range args {
		out.WriteByte(' ')
		out.WriteString(s.show(arg))
	}
	return out.String()
}

// substitute fills a template's % directives and returns the unused arguments.
func (s *Set) substitute(out *strings.Builder, template string, args []goja.Value) []goja.Value {
	for {
		before, after, _ := strings.Cut(template, "%")
		if after == "" {
			out.WriteString(template)
			return args
		}
		out.WriteString(before)
		switch verb := after[0]; {
		case verb == '%':
			out.WriteByte('%')
			template = after[1:]
		case len(args) > 0 && strings.IndexByte("sdifjoOc", verb) >= 0:
			out.WriteString(s.directive(verb, args[0]))
			template, args = after[1:], args[1:]
		default:
			out.WriteByte('%')
			template = after
		}
	}
}

func (s *Set) directive(verb byte, arg goja.Value) string {
	switch verb {
	case 'c': // CSS
		return ""
	case 's':
		return s.show(arg)
	case 'o', 'O':
		return s.call("inspect.js", "inspect", arg).String()
	case 'j':
		json := s.intrinsic("JSON")
		return s.apply(json.Get("stringify"), json, arg).String()
	}
	if _, symbol := arg.(*goja.Symbol); symbol {
		return "NaN"
	}
	switch {
	case verb == 'f':
		arg = s.apply(s.builtin.Get("parseFloat"), goja.Undefined(), arg)
	case goja.IsBigInt(arg):
	case verb == 'i':
		arg = s.apply(s.builtin.Get("parseInt"), goja.Undefined(), arg)
	default:
		arg = arg.ToNumber()
	}
	return s.show(arg)
}

// show returns one argument's text.
func (s *Set) show(value goja.Value) string {
	switch value.(type) {
	case *goja.Object, *goja.Symbol:
		return s.call("inspect.js", "inspect", value).String()
	}
	if goja.IsBigInt(value) {
		return value.String() + "n"
	}
	if goja.IsNumber(value) && value.ToFloat() == 0 && math.Signbit(value.ToFloat()) {
		return "-0"
	}
	return value.String()
}
