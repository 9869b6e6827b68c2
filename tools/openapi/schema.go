package openapi

import (
	"slices"
	"strings"

	yaml "github.com/pb33f/go-yaml"
	"github.com/tidwall/gjson"
)

// use is where a schema applies, which changes what it means.
type use int

const (
	inRequest use = iota
	inUpload      // a request whose binary strings are files
	inResponse
)

const (
	maxSchemaDepth = 64
	// maxSchemaNodes bounds one conversion, which YAML aliases could make exponential.
	maxSchemaNodes = 200_000
	// The definitions that one tool carries. Those of the input are also compiled.
	inputBudget, outputBudget = 32 << 10, 96 << 10

	fileSchema = `{"anyOf":[{"type":"string"},{"type":"object","properties":{"base64":{"type":"string"},` +
		`"filename":{"type":"string"},"type":{"type":"string"}},"required":["base64"],"additionalProperties":false}]}`
)

func (c *conversion) schema(node *yaml.Node, depth int) *object {
	out := &object{}
	if c.nodes++; depth > maxSchemaDepth || c.nodes > maxSchemaNodes {
		return out
	}
	if c.use == inUpload && isBinary(node) {
		return &object{[]string{"allOf"}, []string{"[" + fileSchema + "]"}}
	}
	if text(node) == "false" {
		out.set("not", "{}")
	}
	for keyword, value := range entries(node) {
		if converted := c.keyword(node, keyword, value, depth+1); converted != "" {
			out.set(c.rename(node, keyword), converted)
		}
	}
	if isTrue(child(node, "nullable")) && slices.ContainsFunc(out.keys, isComposition) {
		out = &object{[]string{"anyOf"}, []string{array([]string{out.String(), `{"type":"null"}`})}}
	}
	if description := text(child(node, "description")); description != "" {
		out.set("description", quote(withoutLinks(description)))
	}
	return out
}

func isComposition(keyword string) bool {
	return keyword == "$ref" || keyword == "allOf" || keyword == "anyOf" || keyword == "oneOf"
}

func isBinary(schema *yaml.Node) bool {
	return text(child(schema, "format")) == "binary" || text(child(schema, "type")) == "file" ||
		(child(schema, "contentMediaType") != nil && child(schema, "contentEncoding") == nil)
}

// rename gives the keyword that says in 2020-12 what this one says here.
func (c *conversion) rename(schema *yaml.Node, keyword string) string {
	switch {
	case keyword == "minimum" && isTrue(child(schema, "exclusiveMinimum")):
		return "exclusiveMinimum"
	case keyword == "maximum" && isTrue(child(schema, "exclusiveMaximum")):
		return "exclusiveMaximum"
	case keyword == "oneOf" && child(schema, "anyOf") == nil:
		return "anyOf" // real descriptions' alternatives overlap, and the server accepts what fits two
	}
	return keyword
}

// keyword converts one keyword's value, or returns "" to drop it.
func (c *conversion) keyword(schema *yaml.Node, keyword string, value *yaml.Node, depth int) string {
	switch keyword {
	case brokenKey:
		c.warn("%v; any value is accepted there", referenceError(value))
	case "$ref":
		return c.reference(value.Value)
	case "type":
		return c.typeKeyword(value, isTrue(child(schema, "nullable")))
	case "enum":
		return c.enum(schema, value, depth)
	case "required":
		return c.required(schema, value)
	case "properties", "patternProperties", "dependentSchemas":
		return c.schemaMap(value, depth)
	case "allOf", "anyOf", "oneOf", "prefixItems":
		return c.schemaList(value, depth)
	case "items", "additionalProperties", "unevaluatedProperties", "propertyNames", "contains", "then", "else":
		if value.ShortTag() == "!!bool" {
			return scalarJSON(value)
		}
		return c.schema(value, depth).String()
	case "not", "if": // a reference may come to accept anything, and under these that would refuse good values
		if converted := c.schema(value, depth).String(); converted != "{}" && !strings.Contains(converted, `"$ref":`) {
			return converted
		}
	case "format", "pattern", "contentEncoding":
		return quote(value.Value)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
		if number := strings.Trim(scalarJSON(value), `"`); gjson.Valid(number) && gjson.Parse(number).Type == gjson.Number {
			return number // quoted or not
		}
	case "const", "default", "deprecated", "uniqueItems", "dependentRequired":
		return c.value(value, depth)
	}
	return ""
}

func (c *conversion) typeKeyword(value *yaml.Node, nullable bool) string {
	var types []string
	for _, node := range append([]*yaml.Node{value}, items(value)...) {
		switch name := strings.ToLower(text(node)); name {
		case "object", "array", "string", "number", "integer", "boolean", "null":
			types = append(types, name)
		case "", "file":
		default:
			c.warn("%q is not a type, so any value is accepted where it is used", text(node))
			return ""
		}
	}
	if nullable && types != nil && !slices.Contains(types, "null") {
		types = append(types, "null")
	}
	switch len(types) {
	case 0:
		return ""
	case 1:
		return quote(types[0])
	}
	return quoteAll(types)
}

func (c *conversion) enum(schema, list *yaml.Node, depth int) string {
	var values []string
	ofStrings := text(child(schema, "type")) == "string"
	for _, item := range items(list) {
		if item = unalias(item); ofStrings && item.Kind == yaml.ScalarNode && item.ShortTag() != "!!null" {
			values = append(values, quote(item.Value)) // an unquoted 1.0 or true in YAML
		} else {
			values = append(values, c.value(item, depth))
		}
	}
	if values == nil {
		return ""
	}
	if isTrue(child(schema, "nullable")) && !slices.Contains(values, "null") {
		values = append(values, "null")
	}
	return array(values)
}

// omits reports whether a property never travels in this direction.
func (c *conversion) omits(property *yaml.Node) bool {
	flag := "readOnly"
	if c.use == inResponse {
		flag = "writeOnly"
	}
	return isTrue(child(property, flag)) || isTrue(child(c.doc.resolve(property), flag))
}

func (c *conversion) required(schema, list *yaml.Node) string {
	var required []string
	for _, item := range items(list) {
		if name := text(item); !slices.Contains(required, name) && !c.omits(c.property(schema, name, 0)) {
			required = append(required, name)
		}
	}
	if required == nil {
		return ""
	}
	return quoteAll(required)
}

// property finds a property in a schema, or in those that it extends.
func (c *conversion) property(schema *yaml.Node, name string, depth int) *yaml.Node {
	const maxAncestry = 4
	found := child(child(schema, "properties"), name)
	for _, base := range items(child(schema, "allOf")) {
		if found == nil && depth < maxAncestry {
			found = c.property(c.doc.resolve(base), name, depth+1)
		}
	}
	return found
}

func (c *conversion) schemaMap(node *yaml.Node, depth int) string {
	var out object
	for name, schema := range entries(node) {
		if !c.omits(schema) {
			out.set(name, c.schema(schema, depth).String())
		}
	}
	return out.String()
}

func (c *conversion) schemaList(node *yaml.Node, depth int) string {
	var schemas []string
	for _, schema := range items(node) {
		schemas = append(schemas, c.schema(schema, depth).String())
	}
	if schemas == nil {
		return ""
	}
	return array(schemas)
}

// value writes plain data as JSON.
func (c *conversion) value(node *yaml.Node, depth int) string {
	if c.nodes++; depth > maxSchemaDepth || c.nodes > maxSchemaNodes {
		return "null"
	}
	switch node = unalias(node); node.Kind {
	case yaml.MappingNode:
		var out object
		for key, value := range entries(node) {
			out.set(key, c.value(value, depth+1))
		}
		return out.String()
	case yaml.SequenceNode:
		values := make([]string, len(node.Content))
		for i, item := range node.Content {
			values[i] = c.value(item, depth+1)
		}
		return array(values)
	default:
		return scalarJSON(node)
	}
}
