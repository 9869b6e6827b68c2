package tools_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestValidateSaysWhatToChange(t *testing.T) {
	const find = `{"type":"object","properties":{"query":{"type":"string"},"limit":{"type":"integer","maximum":9007199254740992},
		"state":{"enum":["paid","due"]},"rows":{"items":{"$ref":"#/$defs/row"}}},"required":["query"],"additionalProperties":false,
		"$defs":{"row":{"properties":{"amount":{"type":"number"}},"additionalProperties":false}}}`
	const tagged = `{"oneOf":[{"properties":{"kind":{"const":"circle"},"r":{"type":"number"}},"required":["kind","r"]},
		{"properties":{"kind":{"const":"dot"}},"required":["kind"]}]}`
	field := func(schema string) string { return `{"properties":{"x":` + schema + `}}` }
	for _, c := range []struct{ schema, args, want string }{
		{find, `{"query":"x","limit":5.0}`, ""},
		{find, ``, "query: required"},
		{find, `{"query":1}`, "query: want string, got number"},
		{find, `{"query":"x","state":"open"}`, `state: want "paid" | "due", got "open"`},
		{find, `{"qeury":"x"}`, "qeury: unknown field (did you mean query?); query: required"},
		{find, `{"query":"x","rows":[{},{"amonut":1}]}`, "rows[1].amonut: unknown field (did you mean amount?)"},
		{find, `{"query":"x","limit":9007199254740993}`, "limit: want at most 9007199254740992, got 9007199254740993"},
		{find, `{"query":"x","a":1,"b":1,"c":1,"d":1,"e":1,"f":1}`, "a: unknown field; b: unknown field; c: unknown field; d: unknown field; and 2 more"},
		{"", `{"any":1}`, ""},
		{"", `[1]`, "the arguments must be one object of named fields"},
		{"", `{"a":`, "the arguments are not valid JSON"},
		{"", `{"a":[{"b":1,"c":"\":","\u0062":2}]}`, "b: given twice"},
		{"", `{"a":{"a":1,"b":["b","b"]},"b":"a"}`, ""},
		{tagged, `{"kind":"circle"}`, "r: required"},
		{tagged, `{"kind":"square"}`, `kind: want "circle" | "dot", got "square"`},
		{`{"anyOf":[{"required":["id"]},{"required":["name"]}]}`, `{}`, "arguments: fits no form: id: required; or name: required"},
		{field(`{"anyOf":[{"type":"string"},{"type":"null"}]}`), `{"x":1}`, "x: want string | null, got number"},
		{field(`{"anyOf":[{"type":"string","minLength":2},{"type":"null"}]}`), `{"x":"a"}`, "x: want at least 2 characters, got 1"},
		{field(`{"pattern":"^(?!tmp)\\w+$"}`), `{"x":"data"}`, ""},
		{field(`{"pattern":"^(?!tmp)\\w+$"}`), `{"x":"tmp1"}`, `x: want a match of /^(?!tmp)\w+$/, got "tmp1"`},
		{field(`{"pattern":"^[\\u0041-\\u005a]$"}`), `{"x":"Q"}`, ""},
		{field(`{"pattern":"(unclosed"}`), `{"x":"anything"}`, ""},
		{field(`{"prefixItems":[{"type":"string"}]}`), `{"x":[1]}`, "x[0]: want string, got number"},
		{field(`{"items":[{"type":"string"}]}`), `{"x":[1]}`, "x[0]: want string, got number"},
		{field(`{"minimum":0,"exclusiveMinimum":true}`), `{"x":0}`, "x: want more than 0, got 0"},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"x":{"format":"uri"}},"dependencies":{"y":["z"]}}`, `{"x":"a b"}`, ""},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","dependencies":{"y":["z"]}}`, `{"y":1}`, "arguments: properties 'z' required, if 'y' exists"},
	} {
		err := catalogOf(t, named("t", "", c.schema)).Validate("t", json.RawMessage(c.args))
		if got := strings.TrimPrefix(fmt.Sprint(err), "<nil>"); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.args, got, c.want)
		}
	}
}

func TestValidateStaysShortOnHugeArguments(t *testing.T) {
	catalog := catalogOf(t, named("t", "", `{"additionalProperties":{"items":{"enum":["a"]},"maximum":1}}`))
	long := `"` + strings.Repeat("é", 5000) + `"`
	for _, args := range []string{"{" + long + ":[" + strings.Repeat(long+",", 50) + "1]}", `{"n":1e99999999}`} {
		if err := catalog.Validate("t", json.RawMessage(args)); err == nil || len(err.Error()) > 700 {
			t.Errorf("got %.1000v", err)
		}
	}
}

func BenchmarkValidate(b *testing.B) {
	for name, schema := range map[string]string{"any": `{"type":"object"}`, "typed": `{"properties":{"n":{"type":"integer"}},"required":["n"]}`} {
		b.Run(name, func(b *testing.B) {
			catalog := catalogOf(b, named("t", "", schema))
			for b.Loop() {
				if err := catalog.Validate("t", json.RawMessage(`{"n":1}`)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
