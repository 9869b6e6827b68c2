package render

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	"github.com/tidwall/gjson"
)

// Bounds on what Shape reads and writes.
const (
	maxShapeBytes  = 600
	maxShapeDepth  = 6
	maxShapeValues = 4000 // past this many, one item stands for its container
	sampledItems   = 20
	sampledKeys    = 100
)

// Shape describes a JSON value as a TypeScript type: keys and types, never
// values. It reads only the first items of each container. Keys that look like
// data, such as ids and dates, are collapsed into an index signature.
func Shape(value json.RawMessage) string {
	var root shape
	budget := maxShapeValues
	// The text returned shares no memory with value, so it need not be copied.
	root.add(gjson.Parse(unsafe.String(unsafe.SliceData(value), len(value))), maxShapeDepth, &budget)
	text := root.format(maxShapeDepth)
	for depth := maxShapeDepth - 1; depth > 0 && len(text) > maxShapeBytes; depth-- {
		text = root.format(depth)
	}
	return strings.Clone(abbreviate(valid(text), maxShapeBytes))
}

// A shape is the union of the values that were added to it.
type shape struct {
	seen    int
	scalars []string
	arrays  int
	item    *shape
	objects int
	keys    []string
	fields  map[string]*shape
	entry   *shape // of the keys that are data
}

type member struct {
	key   string
	value gjson.Result
}

func (s *shape) add(v gjson.Result, depth int, budget *int) {
	s.seen++
	*budget--
	switch kind := kindOf(v); kind {
	case "array":
		s.arrays++
		s.addItems(v, depth, budget)
	case "object":
		s.objects++
		s.addMembers(v, depth, budget)
	default:
		if !slices.Contains(s.scalars, kind) {
			s.scalars = append(s.scalars, kind)
		}
	}
}

func (s *shape) addItems(array gjson.Result, depth int, budget *int) {
	read := 0
	array.ForEach(func(_, item gjson.Result) bool {
		if s.item == nil {
			s.item = &shape{}
		}
		if depth == 0 {
			return false
		}
		s.item.add(item, depth-1, budget)
		read++
		return read < sampledItems && *budget > 0
	})
}

func (s *shape) addMembers(object gjson.Result, depth int, budget *int) {
	if depth == 0 {
		return
	}
	var members []member
	object.ForEach(func(key, value gjson.Result) bool {
		members = append(members, member{key.Str, value})
		return len(members) < sampledKeys
	})
	if *budget < -maxShapeValues {
		depth = 1
	}
	isMap, entries := looksLikeMap(members), 0
	for _, m := range members {
		if !isMap && !looksLikeData(m.key) {
			s.field(m.key).add(m.value, depth-1, budget)
			continue
		}
		if s.entry == nil {
			s.entry = &shape{}
		}
		if entries++; entries == 1 || entries <= sampledItems && *budget > 0 {
			s.entry.add(m.value, depth-1, budget)
		}
	}
}

func (s *shape) field(key string) *shape {
	if s.fields == nil {
		s.fields = map[string]*shape{}
	}
	if s.fields[key] == nil {
		s.fields[key], s.keys = &shape{}, append(s.keys, key)
	}
	return s.fields[key]
}

func kindOf(v gjson.Result) string {
	switch {
	case v.IsArray():
		return "array"
	case v.IsObject():
		return "object"
	case v.IsBool():
		return "boolean"
	case v.Type == gjson.String:
		return "string"
	case v.Type != gjson.Number:
		return "null"
	case len(v.Raw) > 15 && !strings.ContainsAny(v.Raw, ".eE"):
		if n, err := strconv.ParseInt(v.Raw, 10, 64); err != nil || n > 1<<53 || n < -1<<53 {
			return "bigint"
		}
	}
	return "number"
}

// looksLikeData reports whether a key is an id, a date, an address or a path.
func looksLikeData(key string) bool {
	digits := 0
	for _, r := range key {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	if strings.HasPrefix(strings.ToLower(key), "sha") && digits == 3 {
		return false
	}
	return len(key) > 48 || digits >= 3 || digits > 0 && digits == len(key) || strings.LastIndexAny(key, "@/") > 0
}

// looksLikeMap reports whether the values are so alike that the keys are
// probably names of things and not of fields. Records of strings are common,
// so those need the most evidence.
func looksLikeMap(members []member) bool {
	kind, first, numbered, proper := "", "", 0, 0
	for _, m := range members {
		if strings.ContainsAny(m.key, "0123456789") {
			numbered++
		}
		if strings.IndexFunc(m.key, unicode.IsUpper) == 0 || strings.ContainsAny(m.key, " .") {
			proper++
		}
		switch k := kindOf(m.value); {
		case k == "null":
		case kind == "":
			kind, first = k, firstKey(m.value)
		case k != kind || firstKey(m.value) != first:
			return false
		}
	}
	n := len(members)
	switch {
	case n > 32, n >= 3 && numbered == n:
		return true
	case kind == "object":
		return n >= 3 || n == 2 && (proper == n || numbered == n)
	case kind == "number", kind == "array":
		return n > 12 || n >= 3 && proper == n
	}
	return false
}

func firstKey(v gjson.Result) (first string) {
	if v.IsObject() {
		v.ForEach(func(key, _ gjson.Result) bool {
			first = key.Str
			return false
		})
	}
	return first
}

// format writes the keys of objects down to depth levels.
func (s *shape) format(depth int) string {
	var options []string
	if s.objects > 0 {
		options = append(options, s.formatObject(depth))
	}
	switch {
	case s.arrays == 0:
	case s.item == nil:
		options = append(options, "[]")
	case len(s.item.scalars)+min(s.item.objects, 1)+min(s.item.arrays, 1) > 1:
		options = append(options, "("+s.item.format(depth)+")[]")
	default:
		options = append(options, s.item.format(depth)+"[]")
	}
	if options = append(options, s.scalars...); len(options) == 0 {
		return "unknown"
	}
	return strings.Join(options, " | ")
}

func isIdentifier(key string) bool {
	return key != "" && !unicode.IsDigit(rune(key[0])) && !strings.ContainsFunc(key, func(r rune) bool {
		return r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

func (s *shape) formatObject(depth int) string {
	if depth == 0 || len(s.keys) == 0 && s.entry == nil {
		return "object"
	}
	var fields []string
	for _, key := range s.keys {
		field := s.fields[key]
		if !isIdentifier(key) {
			key = strconv.Quote(key)
		}
		fields = append(fields, key+when(field.seen < s.objects, "?")+": "+field.format(depth-1))
	}
	if s.entry != nil {
		fields = append(fields, "[key: string]: "+s.entry.format(depth-1))
	}
	return "{" + strings.Join(fields, ", ") + "}"
}
