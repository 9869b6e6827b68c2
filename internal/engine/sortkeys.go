package engine

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

// Most comparators subtract one number from another, as (a, b) => b.total - a.total
// does. When reading those numbers can run none of the script's code, they are
// read once and the comparator is never called.

var difference = sync.OnceValue(func() *regexp.Regexp {
	const name = `([A-Za-z_]\w*)`
	const parameters = `\(\s*` + name + `\s*,\s*` + name + `\s*\)\s*`
	const operand = name + `((?:\.[A-Za-z_]\w*|\[(?:0|[1-9]\d?)\])*)`
	// A line break after return would end the statement.
	return regexp.MustCompile(`^(?:function\s*)?` + parameters + `(?:=>\s*|(?:=>\s*)?\{\s*return +)` + operand + ` ?- ?` + operand + `;?\s*\}?$`)
})

// keyed is an element with the number that it is sorted by.
type keyed struct {
	key   float64
	value goja.Value
}

// sortKeys returns the elements with keys whose difference is what comparator would return, if it can.
func (in *Interpreter) sortKeys(comparator *goja.Object, elements []goja.Value) ([]keyed, bool) {
	if len(elements) <= shortRun || kindOf(comparator) != scriptFunction {
		return nil, false
	}
	parts := difference().FindStringSubmatch(sourceOf(comparator))
	if parts == nil {
		return nil, false
	}
	first, second, left, path, right, rightPath := parts[1], parts[2], parts[3], parts[4], parts[5], parts[6]
	sign := 1.0
	if left == second {
		sign, left, right = -1, right, left
	}
	if left != first || right != second || first == second || path != rightPath {
		return nil, false
	}
	steps := strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	list := make([]keyed, len(elements))
	for i, element := range elements {
		key := element
		for _, step := range steps {
			key = in.ownData(key, step)
		}
		if key == nil || !goja.IsNumber(key) {
			return nil, false
		}
		list[i] = keyed{sign * key.ToFloat(), element}
	}
	return list, true
}

// ownData returns a data property of a plain object, a row or an array, or nil.
func (in *Interpreter) ownData(value goja.Value, key string) goja.Value {
	object, ok := value.(*goja.Object)
	if !ok {
		return nil
	}
	switch kindOf(object) { // the others may run code
	case plainObject:
		p, _ := baseOf(object).stored(unistring.String(key))
		return p.value
	case denseArray:
		if index, err := strconv.Atoi(key); err == nil {
			return plainElement(object, index)
		}
	case proxyObject:
		if r := in.rowOf(object); r != nil && r.text != "" {
			field, _ := r.field(in, key)
			return field
		}
	}
	return nil
}
