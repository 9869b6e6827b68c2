package declare_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/sluice/sluice/internal/declare"
	"github.com/sluice/sluice/internal/typecheck"
)

var update = flag.Bool("update", false, "rewrite the expected declarations")

func awkward(tb testing.TB) []declare.Tool {
	tb.Helper()
	var rows []struct {
		Source, Name, Description string
		Input, Output             json.RawMessage
	}
	text, err := os.ReadFile("testdata/awkward.json")
	if err == nil {
		err = json.Unmarshal(text, &rows)
	}
	if err != nil {
		tb.Fatal(err)
	}
	var list []declare.Tool
	for _, r := range rows {
		list = append(list, declare.Tool{
			Source: r.Source, Name: r.Name, Description: r.Description, Input: r.Input, Output: r.Output,
			Answers: func(string) bool { return r.Name != "a-b" },
		})
	}
	return list
}

func golden(t *testing.T, file, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(file); got != string(want) {
		t.Errorf("%s differs; -update rewrites it. Got:\n%s", file, got)
	}
}

func TestAwkwardSchemasInTypeScript(t *testing.T) {
	declarations := declare.TypeScript(awkward(t))
	golden(t, "testdata/awkward.ts.golden", declarations)
	typecheck.TypeScript(t, declarations, `
		const id: number = (await tools.fx.find({query: "x"}))[0].id;
		const text: string | undefined = (await tools.fx.box_of_text()).item;
		const count: number | undefined = (await tools.fx.box_of_number()).item;
		await tools.fx.tree({kids: [{kids: [{name: "leaf"}]}]});
		await tools.fx.values({counts: {a: 1}, pair: [null], open: {id: "x", other: 1}});
		await tools.fx.new();
		await tools.fx["3d_render"]({class: "x", "content-type": "y"});
		// @ts-expect-error: a circle needs a radius
		await tools.fx.shapes({kind: "circle"});
		// @ts-expect-error: checked at any depth
		await tools.fx.tree({kids: [{kids: [{name: 1}]}]});`)
}

func TestAwkwardSchemasInPython(t *testing.T) {
	stubs := declare.Python(awkward(t))
	golden(t, "testdata/awkward.pyi.golden", stubs)
	typecheck.Python(t, stubs)
	typecheck.Python(t, declare.Python(nil))
}

func TestOneToolAtATime(t *testing.T) {
	var all strings.Builder
	for _, tool := range awkward(t)[:12] {
		fmt.Fprintf(&all, "%s\n%s\n%s\n\n", declare.Signature(tool.Name, tool.Input), declare.DescribeTypeScript(tool), declare.DescribePython(tool))
	}
	golden(t, "testdata/described.golden", all.String())
}

// doubling returns a schema whose expansion has 2^levels leaves.
func doubling(levels int, form string) []byte {
	var defs []string
	for i := range levels {
		ref := fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1)
		defs = append(defs, fmt.Sprintf(`"d%d":`+form, i, ref, ref))
	}
	return fmt.Appendf(nil, `{"$ref":"#/$defs/d0","$defs":{%s,"d%d":{"properties":{"leaf":{}}}}}`, strings.Join(defs, ","), levels)
}

func TestSizeStaysLinearAndDescriptionsBounded(t *testing.T) {
	for _, form := range []string{`{"properties":{"a":%s,"b":%s}}`, `{"allOf":[%s,%s]}`, `{"anyOf":[{"items":%s},%s]}`, `{"prefixItems":[%s,%s]}`} {
		schema := doubling(500, form)
		tool := declare.Tool{Name: "t", Input: schema, Output: schema}
		for _, text := range []string{declare.TypeScript([]declare.Tool{tool}), declare.Python([]declare.Tool{tool})} {
			if len(text) > 3*len(schema) {
				t.Errorf("%s: %d bytes of schema gave %d", form, len(schema), len(text))
			}
		}
		for _, text := range []string{declare.DescribeTypeScript(tool), declare.DescribePython(tool), declare.Signature("t", schema)} {
			if len(text) > 8<<10 {
				t.Errorf("%s: described in %d bytes", form, len(text))
			}
		}
	}
}

func FuzzDeclare(f *testing.F) {
	for _, tool := range awkward(f) {
		f.Add(tool.Name, tool.Description, tool.Input)
		f.Add(tool.Name, tool.Description, tool.Output)
	}
	f.Fuzz(func(t *testing.T, name, description string, schema []byte) {
		tool := declare.Tool{Source: description, Name: name, Description: description, Input: schema, Output: schema}
		list := []declare.Tool{tool, {Name: "plain", Input: []byte(`{"properties":{"n":{"type":"number"}}}`), Output: schema}}
		script := declare.TypeScript(list)
		if result := api.Transform(script, api.TransformOptions{Loader: api.LoaderTS}); len(result.Errors) > 0 || len(result.Code) > 0 {
			t.Fatalf("not pure declarations: %v\n%s", result.Errors, script)
		}
		if !strings.Contains(script, "plain(args?: {n?: number})") {
			t.Fatalf("another tool was spoilt:\n%s", script)
		}
		for _, text := range []string{script, declare.Python(list), declare.DescribeTypeScript(tool), declare.DescribePython(tool), declare.Signature("t", schema)} {
			if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\r") {
				t.Fatalf("not plain text: %q", text)
			}
		}
	})
}
