// Package validate checks a tool's arguments against its JSON Schema and says,
// briefly, what a model must change.
package validate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	location       = "tool:///schema"
	maxCachedBytes = 8 << 20 // of schema text
)

// Schema is a compiled input schema, safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema // nil when any object will do
	document any
}

// cache keeps compiled schemas by their text, because catalogs are rebuilt from
// mostly the same tools: for each tenant, or when a server's list changes.
var cache struct {
	sync.Mutex
	schemas map[string]*Schema
	bytes   int
}

// Compile compiles a schema; an empty one accepts any object. It reads neither
// files nor the network.
func Compile(text []byte) (*Schema, error) {
	if len(text) == 0 {
		return &Schema{}, nil
	}
	cache.Lock()
	schema := cache.schemas[string(text)]
	cache.Unlock()
	if schema != nil {
		return schema, nil
	}
	schema, err := compile(text)
	if err != nil {
		return nil, err
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.schemas == nil || cache.bytes > maxCachedBytes {
		cache.schemas, cache.bytes = map[string]*Schema{}, 0
	}
	cache.schemas[string(text)] = schema
	cache.bytes += len(text)
	return schema, nil
}

func compile(text []byte) (*Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("not JSON: %w", err)
	}
	if acceptsAnyObject(document) {
		return &Schema{}, nil
	}
	var first error
	for _, draft := range drafts(document) {
		compiled, err := compileAs(draft, document)
		if err == nil {
			if compiled.Types != nil && !slices.Contains(compiled.Types.ToStrings(), "object") {
				return nil, errors.New(`arguments are an object, so its type must be "object"`)
			}
			return &Schema{compiled: compiled, document: document}, nil
		}
		if first == nil {
			first = err
		}
	}
	return nil, explainSchemaError(first)
}

func acceptsAnyObject(document any) bool {
	object, ok := document.(map[string]any)
	if !ok {
		return document == true
	}
	for key, value := range object {
		properties, isObject := value.(map[string]any)
		switch {
		case key == "type" && value == "object":
		case key == "additionalProperties" && value == true:
		case key == "properties" && isObject && len(properties) == 0:
		case key == "$schema", key == "title", key == "description":
		default:
			return false
		}
	}
	return true
}

// drafts lists the dialects to try. Many schemas name none, or one that they do
// not keep to, so $schema only chooses the first and is then removed.
func drafts(document any) []*jsonschema.Draft {
	all := []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7, jsonschema.Draft4}
	object, _ := document.(map[string]any)
	declared, _ := object["$schema"].(string)
	delete(object, "$schema")
	if draft := declaredDraft(declared); draft != nil {
		return slices.Insert(all, 0, draft)
	}
	return all
}

func compileAs(draft *jsonschema.Draft, document any) (schema *jsonschema.Schema, err error) {
	defer recoverAs(&err, "it cannot be compiled")
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(draft)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default one reads files
	compiler.UseRegexpEngine(compilePattern)
	if draft != jsonschema.Draft2020 {
		ignoreFormats(compiler)
	}
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	return compiler.Compile(location)
}

// recoverAs turns the library's panics, as on a number like 1e9999999, into errors.
func recoverAs(err *error, message string) {
	if recover() != nil {
		*err = errors.New(message)
	}
}

// Check returns nil when args is a JSON object that meets the schema. Empty args stand for {}.
func (s *Schema) Check(args []byte) (err error) {
	if args = bytes.TrimSpace(args); len(args) == 0 {
		args = []byte("{}")
	}
	if !json.Valid(args) {
		return errors.New("the arguments are not valid JSON")
	}
	if args[0] != '{' {
		return errors.New("the arguments must be one object of named fields")
	}
	if key, found := repeatedKey(args); found {
		return errors.New(fieldName([]string{key}) + ": given twice")
	}
	if s.compiled == nil {
		return nil
	}
	defer recoverAs(&err, "the arguments hold a number that is out of range")
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(args))
	if err != nil {
		return err
	}
	var invalid *jsonschema.ValidationError
	if err = s.compiled.Validate(value); errors.As(err, &invalid) {
		return errors.New(explainer{schema: s.document}.explain(invalid))
	}
	return err
}
