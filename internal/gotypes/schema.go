// Package gotypes carries Go types and values to JSON and back, for tools.Func.
package gotypes

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/sluice/sluice/internal/names"
)

const defsPrefix = "#/$defs/"

// InputSchema returns the schema of a tool's arguments, or nil for any object.
func InputSchema(t reflect.Type) (json.RawMessage, error) {
	if t = indirect(t); t == reflect.TypeFor[json.RawMessage]() || t == reflect.TypeFor[any]() {
		return nil, nil
	}
	schema, err := reflectSchema(t, false)
	if err != nil {
		return nil, fmt.Errorf("input type %s: %w", t, err)
	}
	if schema.Type != "object" && (schema.Type != "" || t.Kind() != reflect.Struct) {
		return nil, fmt.Errorf("input type %s is not a JSON object: use a struct or a map", t)
	}
	return json.Marshal(schema)
}

// OutputSchema returns the schema of a tool's result, or nil when it can be anything.
func OutputSchema(t reflect.Type) (json.RawMessage, error) {
	if t = indirect(t); t == reflect.TypeFor[json.RawMessage]() || t.Kind() == reflect.Interface {
		return nil, nil
	}
	schema, err := reflectSchema(t, true)
	if err != nil {
		return nil, fmt.Errorf("output type %s: %w", t, err)
	}
	return json.Marshal(schema)
}

func reflectSchema(t reflect.Type, output bool) (schema *jsonschema.Schema, err error) {
	defer func() {
		if cause := recover(); cause != nil { // how the reflector refuses a channel or a function
			err = fmt.Errorf("%v", cause)
		}
	}()
	defined := definitionNames{}
	reflector := jsonschema.Reflector{Anonymous: true, Namer: defined.name, Mapper: encodedForm}
	root := reflector.ReflectFromType(t)
	definitions := root.Definitions
	correctFields(t, root, output)
	for name, named := range defined {
		correctFields(named, definitions[name], output)
	}
	if name, ok := strings.CutPrefix(root.Ref, defsPrefix); ok && definitions[name] != nil {
		// Clients of a direct tool want "type": "object" at the top, not a reference.
		expanded := *definitions[name]
		if text, _ := json.Marshal(definitions); !strings.Contains(string(text), strconv.Quote(root.Ref)) {
			delete(definitions, name)
		}
		root = &expanded
	}
	if root.Version, root.Definitions = "", nil; len(definitions) > 0 {
		root.Definitions = definitions
	}
	return root, nil
}

// definitionNames keeps apart types of one name from different packages or functions.
type definitionNames map[string]reflect.Type

func (d definitionNames) name(t reflect.Type) string {
	if t.Name() == "" {
		return ""
	}
	base, _, _ := strings.Cut(t.Name(), "[")
	base = names.Pascal(base)
	name := base
	for n := 2; d[name] != nil && d[name] != t; n++ {
		name = base + strconv.Itoa(n)
	}
	d[name] = t
	return name
}

// encodedForm describes the types that encode themselves, whose fields say nothing of their JSON.
func encodedForm(t reflect.Type) *jsonschema.Schema {
	for _, method := range []string{"JSONSchema", "JSONSchemaExtend"} {
		if _, ok := t.MethodByName(method); ok {
			return nil
		}
	}
	switch {
	case t == reflect.TypeFor[time.Time]():
		return nil
	case t == reflect.TypeFor[json.Number]():
		return &jsonschema.Schema{Type: "number"}
	case t == reflect.TypeFor[big.Int]():
		return &jsonschema.Schema{Type: "integer"}
	case implements[json.Marshaler](t):
		return &jsonschema.Schema{}
	case implements[encoding.TextMarshaler](t):
		return &jsonschema.Schema{Type: "string"}
	}
	return nil
}

// correctFields lets the pointer fields of a struct be null, as encoding/json does.
func correctFields(t reflect.Type, schema *jsonschema.Schema, output bool) {
	if t.Kind() != reflect.Struct || schema == nil || schema.Properties == nil {
		return
	}
	for _, field := range reflect.VisibleFields(t) {
		tag := strings.Split(field.Tag.Get("json"), ",")
		name := tag[0]
		if name == "" {
			name = field.Name
		}
		property, ok := schema.Properties.Get(name)
		omitted := slices.Contains(tag[1:], "omitempty") || slices.Contains(tag[1:], "omitzero")
		if !ok || field.Type.Kind() != reflect.Pointer || (output && omitted) || (property.Type == "" && property.Ref == "") {
			continue
		}
		nullable := &jsonschema.Schema{AnyOf: []*jsonschema.Schema{property, {Type: "null"}}}
		nullable.Description, property.Description = property.Description, ""
		schema.Properties.Set(name, nullable)
	}
}

func indirect(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

func implements[I any](t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[I]()) || reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}
