package declare

import (
	"math"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxDepth     = 40 // of subschemas; anything deeper is unknown
	maxHintBytes = 60
)

// keywords are those of one schema.
type keywords map[string]gjson.Result

func (k keywords) has(names ...string) bool {
	for _, name := range names {
		if k[name].Exists() {
			return true
		}
	}
	return false
}

func (d *document) shape(schema gjson.Result, depth int) *shape {
	if schema.Type == gjson.False {
		return &shape{kind: kindNever}
	}
	if !schema.IsObject() || depth > maxDepth {
		return unknown
	}
	k := keywords(schema.Map())
	types, nullable := k.types()
	result := k.literals()
	if result == nil {
		result = intersection(d.parts(k, types, depth+1)...)
	} else {
		nullable = k["nullable"].Type == gjson.True
	}
	if nullable {
		return union(result, &shape{kind: kindNull})
	}
	return result
}

// parts returns the shapes that a value must all have.
func (d *document) parts(k keywords, types []string, depth int) []*shape {
	var parts, alternatives []*shape
	for _, keyword := range []string{"$ref", "$dynamicRef", "$recursiveRef"} {
		if ref := k[keyword]; ref.Type == gjson.String {
			parts = append(parts, d.reference(ref.Str))
		}
	}
	parts = append(parts, d.shapes(k["allOf"], depth)...)
	for _, name := range types {
		alternatives = append(alternatives, d.typed(name, k, depth))
	}
	if alternatives != nil {
		parts = append(parts, union(alternatives...))
	}
	for _, keyword := range []string{"oneOf", "anyOf"} {
		if branches := d.shapes(k[keyword], depth); branches != nil {
			parts = append(parts, union(branches...))
		}
	}
	return parts
}

func (d *document) shapes(list gjson.Result, depth int) []*shape {
	var shapes []*shape
	if list.IsArray() {
		for _, schema := range list.ForEach {
			shapes = append(shapes, d.shape(schema, depth))
		}
	}
	return shapes
}

// types returns the JSON types that a schema names or implies; null apart, unless it is the only one.
func (k keywords) types() (types []string, nullable bool) {
	seen := map[string]bool{}
	for _, name := range k["type"].Array() {
		if !seen[name.Str] && name.Str != "null" {
			types = append(types, name.Str)
		}
		seen[name.Str] = true
	}
	switch {
	case types != nil:
	case seen["null"]:
		return []string{"null"}, false
	case k.has("properties", "additionalProperties", "patternProperties"):
		types = []string{"object"}
	case k.has("items", "prefixItems"):
		types = []string{"array"}
	}
	return types, seen["null"] || k["nullable"].Type == gjson.True
}

// literals returns the shape of a const or an enum, or nil.
func (k keywords) literals() *shape {
	values := []gjson.Result{k["const"]}
	if !k.has("const") {
		if values = k["enum"].Array(); !k["enum"].IsArray() {
			return nil
		}
	}
	members := make([]*shape, len(values))
	for i, value := range values {
		switch {
		case value.Type == gjson.Null:
			members[i] = &shape{kind: kindNull}
		case value.Type == gjson.String:
			members[i] = &shape{kind: kindLiteral, literal: quote(value.Str)}
		case value.IsArray():
			members[i] = &shape{kind: kindArray, rest: unknown}
		case value.IsObject():
			members[i] = &shape{kind: kindObject, rest: unknown}
		default:
			members[i] = &shape{kind: kindLiteral, literal: value.Raw}
		}
	}
	return union(members...)
}

var scalars = map[string]kind{"null": kindNull, "boolean": kindBoolean, "integer": kindInteger, "number": kindNumber, "string": kindString}

func (d *document) typed(name string, k keywords, depth int) *shape {
	switch name {
	case "object":
		return d.object(k, depth)
	case "array":
		return d.array(k, depth)
	}
	return &shape{kind: scalars[name]}
}

func (d *document) array(k keywords, depth int) *shape {
	prefix, rest := k["prefixItems"], k["items"]
	if rest.IsArray() { // a tuple before 2020-12
		prefix, rest = rest, k["additionalItems"]
	}
	members := d.shapes(prefix, depth)
	if members == nil {
		return &shape{kind: kindArray, rest: d.shape(rest, depth)}
	}
	tuple := &shape{kind: kindTuple, members: members, required: len(members)}
	if k.has("minItems") {
		tuple.required = int(k["minItems"].Int())
	}
	if rest.IsObject() && (!k.has("maxItems") || k["maxItems"].Int() > int64(len(members))) {
		tuple.rest = d.shape(rest, depth)
	}
	return tuple
}

func (d *document) object(k keywords, depth int) *shape {
	object := &shape{kind: kindObject, fields: d.fields(k, depth)}
	var others []*shape
	if patterns := k["patternProperties"]; patterns.IsObject() {
		for _, schema := range patterns.ForEach {
			others = append(others, d.shape(schema, depth))
		}
	}
	additional := k["additionalProperties"]
	if additional.IsObject() || additional.Type == gjson.True || (!additional.Exists() && !k.has("properties", "patternProperties")) {
		others = append(others, d.shape(additional, depth))
	}
	if others != nil {
		object.rest = union(others...)
	}
	return object
}

func (d *document) fields(k keywords, depth int) []field {
	var fields []field
	required, seen := map[string]bool{}, map[string]bool{}
	for _, name := range k["required"].Array() {
		required[name.Str] = name.Type == gjson.String
	}
	add := func(name string, schema gjson.Result) {
		if name = strings.ToValidUTF8(name, "\uFFFD"); !seen[name] {
			seen[name] = true
			fields = append(fields, field{name, d.comment(schema), d.shape(schema, depth), required[name]})
		}
	}
	if properties := k["properties"]; properties.IsObject() {
		for name, schema := range properties.ForEach {
			add(name.Str, schema)
		}
	}
	if !k.has("$ref", "allOf", "anyOf", "oneOf") { // else those may give the field a type
		for _, name := range k["required"].Array() {
			if name.Type == gjson.String {
				add(name.Str, gjson.Result{})
			}
		}
	}
	return fields
}

// comment returns a field's description and, for an argument, the rules that its type cannot show.
func (d *document) comment(schema gjson.Result) string {
	k := keywords(schema.Map())
	description := k["description"].Str
	if ref := k["$ref"]; description == "" && ref.Type == gjson.String && d.input {
		description = d.locate(ref.Str).Get("description").Str
	}
	if hints := k.hints(); d.input && hints != nil {
		description += " (" + strings.Join(hints, ", ") + ")"
	}
	return oneLine(description)
}

func (k keywords) hints() []string {
	var hints []string
	if k["deprecated"].Type == gjson.True {
		hints = append(hints, "deprecated")
	}
	if format := k["format"].Str; format != "" && k["type"].Str != "integer" && k["type"].Str != "number" {
		hints = append(hints, format)
	} else if encoding := k["contentEncoding"].Str; encoding != "" {
		hints = append(hints, encoding)
	}
	for _, bound := range [][2]string{{"minimum", "min "}, {"exclusiveMinimum", "> "}, {"maximum", "max "}, {"exclusiveMaximum", "< "}} {
		// Generators give every integer the bounds of its machine type, which tell a model nothing.
		if value := k[bound[0]]; value.Type == gjson.Number && math.Abs(value.Num) < math.MaxInt32 {
			hints = append(hints, bound[1]+value.Raw)
		}
	}
	if pattern := k["pattern"].Str; pattern != "" && len(pattern) <= maxHintBytes && !k.has("format") {
		hints = append(hints, "matches "+pattern)
	}
	if value := k["default"]; value.Type != gjson.Null && len(value.Raw) <= maxHintBytes {
		hints = append(hints, "default "+value.Raw)
	}
	return hints
}
