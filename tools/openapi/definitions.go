package openapi

import (
	"encoding/json"
	"regexp"
	"strings"

	yaml "github.com/pb33f/go-yaml"
)

// converter turns OpenAPI schemas into self-contained JSON Schema 2020-12.
type converter struct {
	doc         *document
	warn        func(format string, args ...any)
	definitions map[definitionKey]*definition
	names       map[*yaml.Node]string
	taken       map[string]bool
}

type definitionKey struct {
	node *yaml.Node
	use  use
}

// definition is the target of a $ref. It is converted once, when first needed.
type definition struct {
	definitionKey
	name, json string
	needs      []*definition
}

func newConverter(doc *document, warn func(string, ...any)) *converter {
	return &converter{doc, warn, map[definitionKey]*definition{}, map[*yaml.Node]string{}, map[string]bool{}}
}

// conversion collects what the schemas of one tool or one definition refer to.
type conversion struct {
	*converter
	use   use
	needs []*definition
	nodes int
}

// finish adds to root the definitions that it needs, nearest first. Past budget
// bytes they accept anything: in some APIs every type leads to every other, and
// each tool would carry them all.
func (c *conversion) finish(root *object, budget int) json.RawMessage {
	var defs object
	seen := map[*definition]bool{}
	for queue := c.needs; len(queue) > 0; queue = queue[1:] {
		def := queue[0]
		if seen[def] {
			continue
		}
		if seen[def] = true; budget < 0 {
			defs.keys, defs.values = append(defs.keys, def.name), append(defs.values, "{}")
			continue
		}
		if def.json == "" {
			inner := conversion{converter: c.converter, use: def.use}
			def.json = inner.schema(def.node, 0).String()
			def.needs = inner.needs
		}
		defs.keys, defs.values = append(defs.keys, def.name), append(defs.values, def.json)
		queue, budget = append(queue, def.needs...), budget-len(def.json)
	}
	if defs.keys != nil {
		root.set("$defs", defs.String())
	}
	return json.RawMessage(root.String())
}

var unsafeInName = regexp.MustCompile(`[^\w.-]+`)

func (c *conversion) reference(ref string) string {
	key := definitionKey{c.doc.target(ref), c.use}
	if c.names[key.node] == "" {
		c.names[key.node] = freeName(unsafeInName.ReplaceAllString(ref[strings.LastIndex(ref, "/")+1:], "_"), c.taken)
	}
	if c.definitions[key] == nil {
		name := c.names[key.node]
		if c.use == inUpload { // one tool may need the same target for a parameter too
			name = freeName(name+"_upload", c.taken)
		}
		c.definitions[key] = &definition{definitionKey: key, name: name}
	}
	c.needs = append(c.needs, c.definitions[key])
	return quote("#/$defs/" + c.definitions[key].name)
}
