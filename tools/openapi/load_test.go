package openapi_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	yaml "github.com/pb33f/go-yaml"

	"github.com/sluice/sluice/internal/toolinfo"
	"github.com/sluice/sluice/tools"
	"github.com/sluice/sluice/tools/openapi"
)

func shopConfig(t *testing.T, baseURL string) openapi.Config {
	t.Helper()
	spec, err := os.ReadFile("testdata/shop.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return openapi.Config{
		Spec: spec, BaseURL: baseURL, Methods: []string{"*"},
		Headers: map[string]string{"Authorization": "Bearer " + token, "x-key": "12345678", "X-Shop": "sh0p", "X-Api-Version": "2022-11-28"},
	}
}

func shop(t *testing.T, server *recorder) *tools.Catalog {
	t.Helper()
	return load(t, shopConfig(t, server.URL+"/v1/"))
}

// withPaths returns a description in OpenAPI 3.1 around the YAML of its paths.
func withPaths(paths string) []byte {
	return []byte("openapi: 3.1.0\ninfo: {title: T, version: '1'}\nservers: [{url: 'https://api.example'}]\npaths:\n" + paths)
}

func toolNames(catalog *tools.Catalog) string {
	var all []string
	for _, tool := range catalog.Tools() {
		all = append(all, tool.Name)
	}
	return strings.Join(all, " ")
}

func TestSchemasBecomeDeclarations(t *testing.T) {
	tool, _ := load(t, shopConfig(t, "")).Lookup("get_item")
	want := `/** Get an item. GET /items/{id} See the guide. */
tools.getItem(args: {
  id: string,
  view?: "full" | "1.0" | "2020-01-01",
  /** (> 0, max 16) */ limit?: number,
  extra?: Record<string, unknown>,
  accept?: "application/json" | "text/csv",
  /** Return {status, headers, body} */ with_headers?: boolean
}): Promise<TItem>
type TItem = {name: string, id?: number, created: string, state?: "new" | "used" | null, parent?: TItem | null};`
	if got := toolinfo.Describe(tool, "javascript"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestOnlyGetAndHeadUntilAllowed(t *testing.T) {
	for methods, want := range map[string]string{"": "getItem head_items_id", "put": "getItem head_items_id putItem"} {
		cfg := shopConfig(t, "")
		cfg.Methods = strings.Fields(methods)
		catalog := load(t, cfg)
		if got := toolNames(catalog); got != want {
			t.Errorf("%q: got %s, want %s", methods, got, want)
		}
		for _, tool := range catalog.Tools() {
			if tool.Annotations.ReadOnly != (tool.Name != "putItem") {
				t.Errorf("%s: %+v", tool.Name, tool.Annotations)
			}
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	cfg := shopConfig(t, "")
	want, text := load(t, cfg).TypeScript(), string(cfg.Spec)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, spec := range map[string]string{
		"BOM": "\uFEFF" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "UTF-16": string(wide),
		"marker": "---\n" + text, "quoted bound": strings.Replace(text, "minimum: 0", `minimum: "0"`, 1),
		"capital": strings.ReplaceAll(text, "type: integer", "type: Integer"), "padded id": strings.Replace(text, "getItem", `" getItem "`, 1),
	} {
		if cfg.Spec = []byte(spec); load(t, cfg).TypeScript() != want {
			t.Errorf("%s reads differently", name)
		}
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	good := withPaths("  /a: {get: {}}")
	for want, cfg := range map[string]openapi.Config{
		"is empty":                   {},
		"line 2":                     {Spec: []byte("{\"openapi\": \"3.0.0\",\n\"paths\": {]}")},
		"line 1 is not UTF-8":        {Spec: []byte("openapi: \xe9")},
		"not an OpenAPI description": {Spec: []byte("name: x")},
		"convert it to OpenAPI 3":    {Spec: []byte(`{"swagger": "2.0", "paths": {}}`)},
		"set the base URL":           {Spec: []byte("openapi: 3.0.0\nservers: [{url: /v1}]\npaths: {/a: {get: {}}}")},
		`unknown method "FETCH"`:     {Spec: good, Methods: []string{"FETCH"}},
		"starts with http://":        {Spec: good, BaseURL: "api.example?key=" + token},
		"HTTP forbids":               {Spec: good, Headers: map[string]string{"A": token + "\nB: c"}},
	} {
		_, err := openapi.Load(cfg)
		if wantError(t, err, want); err != nil && strings.Contains(err.Error(), token) {
			t.Errorf("a credential is in %v", err)
		}
	}
}

func TestOneFaultSpoilsNothingElse(t *testing.T) {
	server := record(t)
	var warnings []string
	catalog := load(t, openapi.Config{Warn: func(err error) { warnings = append(warnings, err.Error()) }, Spec: withPaths(`
  /a: {get: {operationId: twin, parameters: [{name: q, in: query, schema: {$ref: "` + server.URL + `/q.json"}}]}}
  /b: {get: {operationId: twin, parameters: [{name: q, in: query, schema: {type: text, minLength: -1}}]}}
  /c: {get: {operationId: lost, parameters: [{$ref: "#/components/parameters/gone"}]}}
  /d: {$ref: "testdata/shop.yaml#/paths/~1batch"}
  /e: {get: {operationId: loop, parameters: [{$ref: "#/paths/~1e/get/parameters/0"}]}}
  /f: {get: {operationId: odd, parameters: [{name: q, in: query, schema: {type: [string, "null"], required: true, properties: {$ref: {type: string}}}}]}}
  /g: {get: {operationId: shared, parameters: [{$ref: "#/paths/~1f/get/parameters/0"}]}}
  /h: {get: {$ref: elsewhere.yaml}}
  "@other.example/h": {get: {operationId: relative}}`)})
	if got := toolNames(catalog); got != "twin twin_2 odd shared" {
		t.Errorf("tools: %s", got)
	}
	wantError(t, catalog.Validate("shared", []byte(`{"q":1}`)), "q: want null | string")
	for _, want := range []string{"bundle it into one file", "is called twin_2", "twin_2 has a bad schema", `lost is left out: line 8: $ref "#/components/parameters/gone"`, "/d is left out", "loop is left out",
		`"text" is not a type`, "get_h is left out", "does not start with /"} {
		if all := strings.Join(warnings, "\n"); !strings.Contains(all, want) {
			t.Errorf("no warning with %q in:\n%s", want, all)
		}
	}
	if len(server.take()) > 0 {
		t.Error("a $ref was fetched")
	}
}

func TestAToolCarriesOnlyItsNearestDefinitions(t *testing.T) {
	spec := withPaths(`  /a: {get: {operationId: a, parameters: [{name: q, in: query, schema: {$ref: "#/components/schemas/s0"}}]}}
components:
  schemas:`)
	for i := range 1000 {
		spec = fmt.Appendf(spec, "\n    s%d: {type: object, description: %s, properties: {next: {$ref: '#/components/schemas/s%d'}}}", i, strings.Repeat("x", 200), (i+1)%1000)
	}
	catalog := load(t, openapi.Config{Spec: spec})
	if size := len(catalog.Tools()[0].InputSchema); size > 40<<10 {
		t.Errorf("the schema has %d bytes", size)
	}
	wantError(t, catalog.Validate("a", []byte(`{"q":{"next":{"next":1}}}`)), "q.next.next: want object")
}

func TestNoMisshapenValuePanics(t *testing.T) {
	cfg := shopConfig(t, "")
	var root yaml.Node
	if err := yaml.Unmarshal(cfg.Spec, &root); err != nil {
		t.Fatal(err)
	}
	cfg.Warn = func(error) {}
	wrong := []yaml.Node{{Kind: yaml.ScalarNode, Value: "null"}, {Kind: yaml.ScalarNode, Value: "x"}, {Kind: yaml.SequenceNode}, {Kind: yaml.MappingNode}}
	var visit func(*yaml.Node)
	visit = func(parent *yaml.Node) {
		for i, node := range parent.Content {
			if parent.Kind == yaml.MappingNode && i%2 == 0 {
				continue
			}
			for w := range wrong {
				parent.Content[i] = &wrong[w]
				cfg.Spec, _ = yaml.Marshal(&root)
				list, _ := openapi.Load(cfg) // an error is a fine answer
				if _, err := tools.NewCatalog(list...); err != nil {
					t.Errorf("line %d: loaded, and then refused: %v", node.Line, err)
				}
			}
			parent.Content[i] = node
			visit(node)
		}
	}
	visit(&root)
}
