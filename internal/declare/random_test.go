package declare_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sluice/sluice/internal/declare"
	"github.com/sluice/sluice/internal/typecheck"
)

// generator makes schemas that mix keywords freely, which mutating bytes seldom does.
type generator struct{ *rand.Rand }

func (g generator) pick(options ...any) any { return options[g.IntN(len(options))] }

func (g generator) schema(depth int) any {
	if depth == 0 || g.IntN(4) == 0 {
		return g.pick(true, false, map[string]any{"type": "string"}, map[string]any{"$ref": g.pick("#", "#/$defs/a", "#/$defs/b")})
	}
	schema := map[string]any{}
	for range 1 + g.IntN(3) {
		keyword := g.pick("type", "enum", "nullable", "required", "minItems", "$ref", "description", "properties", "properties",
			"items", "additionalProperties", "prefixItems", "allOf", "anyOf", "oneOf").(string)
		schema[keyword] = g.value(keyword, depth-1)
	}
	return schema
}

func (g generator) value(keyword string, depth int) any {
	switch keyword {
	case "type":
		return g.pick("object", "array", "integer", "null", []string{"object", "array", "null"})
	case "enum":
		return []any{g.pick("a", -1, 0.5), g.pick(nil, true, []int{})}
	case "nullable":
		return true
	case "required":
		return []any{g.pick("a", "b")}
	case "minItems":
		return g.IntN(3)
	case "$ref":
		return g.pick("#", "#/$defs/a", "#/$defs/b", "#/properties/a")
	case "description":
		return g.pick("*/", `"`, `\`, "type: ignore")
	case "properties":
		return map[string]any{"a": g.schema(depth), g.pick("b", "if", "x-y").(string): g.schema(depth)}
	case "items", "additionalProperties":
		return g.schema(depth)
	}
	return []any{g.schema(depth), g.schema(depth)}
}

func TestRandomSchemasCompile(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	var list []declare.Tool
	for i := range 500 {
		root, ok := g.schema(3).(map[string]any)
		if !ok {
			continue
		}
		root["$defs"] = map[string]any{"a": g.schema(3), "b": g.schema(2)}
		schema, err := json.Marshal(root)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, declare.Tool{Name: fmt.Sprint("t", i), Input: schema, Output: schema})
	}
	typecheck.TypeScript(t, declare.TypeScript(list), "")
	typecheck.Python(t, declare.Python(list))
}
