package openapi

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	yaml "github.com/pb33f/go-yaml"
	v3 "github.com/pb33f/libopenapi/datamodel/high/v3"

	"github.com/sluice/sluice/internal/validate"
)

// successes returns the media types of an operation's successful replies, with their schemas.
func (at endpoint) successes() (mediaTypes []string, jsonSchemas []*yaml.Node) {
	if at.Responses == nil {
		return nil, nil
	}
	var replies []*v3.Response
	for code, reply := range at.Responses.Codes.FromOldest() {
		if strings.HasPrefix(code, "2") {
			replies = append(replies, reply)
		}
	}
	if replies == nil && at.Responses.Default != nil {
		replies = append(replies, at.Responses.Default)
	}
	for _, reply := range replies {
		var offered []string
		for mediaType := range reply.Content.KeysFromOldest() {
			if offered = append(offered, mediaType); !slices.Contains(mediaTypes, mediaType) {
				mediaTypes = append(mediaTypes, mediaType)
			}
		}
		if best := preferred(offered); isJSON(best) || best == "*/*" {
			jsonSchemas = append(jsonSchemas, schemaOf(reply.Content.GetOrZero(best)))
		}
	}
	return mediaTypes, jsonSchemas
}

// responseArguments returns the arguments of ours that choose the form of the result.
func responseArguments(at endpoint, op *operation) []argument {
	var list []argument
	mediaTypes, _ := at.successes()
	op.accept = preferred(mediaTypes)
	op.returnsJSON = isJSON(op.accept)
	if len(mediaTypes) > 1 {
		list = append(list, argument{
			parameter: parameter{name: "accept", place: asAccept},
			fixed:     `{"enum":` + quoteAll(mediaTypes) + `}`,
		})
	}
	if at.method != http.MethodHead {
		list = append(list, argument{
			parameter: parameter{name: "with_headers", place: asWithHeaders},
			fixed:     `{"type":"boolean","description":"Return {status, headers, body}"}`,
		})
	}
	return list
}

func (l *loader) inputSchema(tool string, arguments []argument) json.RawMessage {
	schema := l.argumentsSchema(arguments)
	_, err := validate.Compile(schema) // NewCatalog will find it in the cache
	if err == nil {
		return schema
	}
	l.warn("%s has a bad schema, so only the names of its arguments are checked: %v", tool, err)
	for i := range arguments {
		arguments[i].schema = nil
	}
	return l.argumentsSchema(arguments)
}

func (l *loader) argumentsSchema(arguments []argument) json.RawMessage {
	c := conversion{converter: l.schemas}
	var root, properties object
	var required []string
	for _, a := range arguments {
		if c.use = inRequest; a.upload {
			c.use = inUpload
		}
		schema := c.schema(a.schema, 0)
		if a.description != "" {
			schema.set("description", quote(withoutLinks(a.description)))
		}
		if a.deprecated {
			schema.set("deprecated", "true")
		}
		properties.set(a.argument, cmp.Or(a.fixed, schema.String()))
		if a.required {
			required = append(required, a.argument)
		}
	}
	root.set("type", `"object"`)
	root.set("properties", properties.String())
	if required != nil {
		root.set("required", quoteAll(required))
	}
	root.set("additionalProperties", "false")
	return c.finish(&root, inputBudget)
}

const headSchema = `{"type":"object","properties":{"status":{"type":"integer"},` +
	`"headers":{"type":"object","additionalProperties":{"type":"string"}}},"required":["status","headers"]}`

func (l *loader) outputSchema(at endpoint) json.RawMessage {
	mediaTypes, schemas := at.successes()
	switch {
	case at.method == http.MethodHead:
		return json.RawMessage(headSchema)
	case schemas == nil && isText(preferred(mediaTypes)):
		return json.RawMessage(`{"type":"string"}`)
	case schemas == nil || slices.Contains(schemas, nil):
		return nil
	}
	c := conversion{converter: l.schemas, use: inResponse}
	if len(schemas) == 1 {
		return c.finish(c.schema(schemas[0], 0), outputBudget)
	}
	var root object
	root.set("anyOf", c.schemaList(&yaml.Node{Kind: yaml.SequenceNode, Content: schemas}, 0))
	return c.finish(&root, outputBudget)
}
