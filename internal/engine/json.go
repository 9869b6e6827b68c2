package engine

import (
	"encoding/json"
	"slices"
	"strings"
	"unsafe"

	"github.com/dop251/goja"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/jsontext"
)

const maxGap = 10

// replaceJSON installs a faster parse, and a stringify that can write a BigInt.
func (in *Interpreter) replaceJSON() {
	owner := in.builtin("JSON")
	parse := owner.Get("parse")
	in.replace(owner, "parse", 2, func(call goja.FunctionCall) goja.Value {
		if goja.IsString(call.Argument(0)) && goja.IsUndefined(call.Argument(1)) {
			text := call.Argument(0).String()
			if jsontext.Check(unsafe.Slice(unsafe.StringData(text), len(text)), cell.MaxJSONDepth) == nil {
				return in.decode(text, false)
			}
		}
		if object, ok := call.Argument(0).(*goja.Object); ok {
			text := object.ToString()
			if strings.Contains(text.String(), "[object Object]") && !json.Valid([]byte(text.String())) {
				panic(in.errorf("SyntaxError", "JSON.parse was given an object; tool results are already parsed"))
			}
			call.Arguments = []goja.Value{text, call.Argument(1)}
		}
		return callable(parse)(call) // revivers and errors are goja's
	})
	in.replace(owner, "stringify", 3, in.stringify)
}

func (in *Interpreter) stringify(call goja.FunctionCall) goja.Value {
	e := encoder{in: in, purpose: forStringify, replacer: callable(call.Argument(1))}
	if list, ok := call.Argument(1).(*goja.Object); ok && in.isArray(list) {
		e.filtered = true
		for i := range list.Get("length").ToInteger() {
			if item := list.GetIdx(i); goja.IsString(item) || goja.IsNumber(item) {
				if key := in.vm.ToValue(item.String()); !slices.ContainsFunc(e.only, key.SameAs) {
					e.only = append(e.only, key)
				}
			}
		}
	}
	if space := call.Argument(2); goja.IsNumber(space) {
		e.gap = strings.Repeat(" ", int(min(max(space.ToInteger(), 0), maxGap)))
	} else if s, ok := space.(goja.String); ok {
		e.gap = s.Substring(0, min(s.Length(), maxGap)).String()
	}
	if !e.writeRoot(call.Argument(0)) {
		return goja.Undefined()
	}
	return in.vm.ToValue(string(e.out))
}
