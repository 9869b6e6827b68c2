package openapi

import (
	"encoding/json"
	"slices"
	"strings"

	yaml "github.com/pb33f/go-yaml"

	"github.com/sluice/sluice/internal/jsontext"
)

// object builds a JSON object whose keys stay in order.
type object struct {
	keys   []string
	values []string // as JSON
}

func (o *object) set(key, value string) {
	if i := slices.Index(o.keys, key); i >= 0 {
		o.values[i] = value
		return
	}
	o.keys, o.values = append(o.keys, key), append(o.values, value)
}

func (o *object) String() string {
	size := len("{}")
	for i, key := range o.keys {
		size += len(key) + len(`"":,`) + len(o.values[i])
	}
	var out strings.Builder
	out.Grow(size)
	out.WriteByte('{')
	for i, key := range o.keys {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString(quote(key))
		out.WriteByte(':')
		out.WriteString(o.values[i])
	}
	out.WriteByte('}')
	return out.String()
}

func array(values []string) string { return "[" + strings.Join(values, ",") + "]" }

func quote(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return `"` + text + `"`
	}
	literal, _ := jsontext.Marshal(text) // a string always encodes
	return string(literal)
}

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return array(quoted)
}

// scalarJSON writes a scalar as JSON. Numbers keep their digits, and dates stay text.
func scalarJSON(node *yaml.Node) string {
	switch node.ShortTag() {
	case "!!null":
		return "null"
	case "!!bool":
		return strings.ToLower(node.Value)
	case "!!int", "!!float":
		if json.Valid([]byte(node.Value)) {
			return node.Value
		}
		var number any // in a form that only YAML has, such as 0x1F or .5
		if node.Decode(&number) == nil {
			if encoded, err := json.Marshal(number); err == nil {
				return string(encoded)
			}
		}
	}
	return quote(node.Value)
}
