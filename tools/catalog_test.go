package tools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/tools"
)

func echo(_ context.Context, args json.RawMessage) (json.RawMessage, error) { return args, nil }

// named makes a tool from "source.name" or "name".
func named(fullName, description, schema string) tools.Tool {
	source, name, ok := strings.Cut(fullName, ".")
	if !ok {
		source, name = "", fullName
	}
	return tools.Tool{Source: source, Name: name, Description: description, InputSchema: json.RawMessage(schema), Handler: echo}
}

func catalogOf(tb testing.TB, list ...tools.Tool) *tools.Catalog {
	tb.Helper()
	catalog, err := tools.NewCatalog(list...)
	if err != nil {
		tb.Fatal(err)
	}
	return catalog
}

func fullNames(list []tools.Tool) string {
	var all []string
	for _, tool := range list {
		all = append(all, tool.FullName())
	}
	return strings.Join(all, " ")
}

func TestNewCatalogNamesWhatIsWrong(t *testing.T) {
	for want, list := range map[string][]tools.Tool{
		`"a.b": duplicate name`:               {named("a.b", "", ""), {Name: "a.b", Handler: echo}},
		`"a": a source has the same name`:     {named("a", "", ""), named("a.b", "", "")},
		"no name":                             {{Handler: echo}},
		"no handler":                          {tools.Func[struct{}, int]("a", "", nil)},
		"unknown Access 7":                    {{Name: "a", Handler: echo, Access: 7}},
		"bad input schema: not JSON":          {named("a", "", "{")},
		"bad input schema: properties.n.type": {named("a", "", `{"properties":{"n":{"type":"int"}}}`)},
		`its type must be "object"`:           {named("a", "", `{"type":"string"}`)},
		"#/$defs/gone":                        {named("a", "", `{"$ref":"#/$defs/gone"}`)},
		"bad output schema":                   {{Name: "a", Handler: echo, OutputSchema: json.RawMessage("[]")}},
		"input type []int is not a JSON":      {tools.Func("a", "", func(context.Context, []int) (int, error) { return 0, nil })},
		"unsupported type chan int":           {tools.Func("a", "", func(context.Context, struct{}) (chan int, error) { return nil, nil })},
	} {
		if _, err := tools.NewCatalog(list...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnOutsideRefIsNeverFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the $ref was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, ref := range []string{server.URL, "file://" + filepath.ToSlash(file), "schema.json"} {
		_, err := tools.NewCatalog(named("a", "", fmt.Sprintf(`{"$schema":%q,"properties":{"x":{"$ref":%[1]q}}}`, ref)))
		if err == nil || !strings.Contains(err.Error(), "never fetched") {
			t.Errorf("%s: got %v", ref, err)
		}
	}
}

func TestSpellings(t *testing.T) {
	whole := catalogOf(t, named("my-fs.pdf-to-text", "", ""), named("my-fs.get-user", "", ""), named("my-fs.get_user", "", ""),
		named("getHTTPStatus", "", ""), named("listURLs", "", ""), named("other.get-user", "", ""))
	filtered := whole.Filter(func(tool tools.Tool) bool { return tool.Name != "get_user" })
	for spelling, want := range map[string][2]string{
		"my_fs.pdfToText": {"my-fs.pdf-to-text", "my-fs.pdf-to-text"},
		"myFs.get-user":   {"my-fs.get-user", "my-fs.get-user"},
		"my-fs.get_user":  {"my-fs.get_user", ""},
		"my-fs.getUser":   {"", ""},
		"other.getUser":   {"other.get-user", "other.get-user"},
		"get_http_status": {"getHTTPStatus", "getHTTPStatus"},
		"list_urls":       {"listURLs", "listURLs"},
		"pdf-to-text":     {"", ""},
	} {
		for i, catalog := range []*tools.Catalog{whole, filtered} {
			if tool, ok := catalog.Lookup(spelling); tool.FullName() != want[i] || ok != (want[i] != "") {
				t.Errorf("catalog %d: %s is %q, want %q", i, spelling, tool.FullName(), want[i])
			}
		}
	}
}

func TestAHiddenToolShowsNowhere(t *testing.T) {
	catalog := catalogOf(t, named("a.open", "A door.", ""), named("a.vault", "A door.", "")).
		Filter(func(tool tools.Tool) bool { return tool.Name != "vault" }).
		Filter(func(tools.Tool) bool { return true })
	shown := fullNames(catalog.Tools()) + fullNames(catalog.Search("vault door", 0)) + catalog.TypeScript() + catalog.Python()
	if strings.Contains(shown, "vault") || strings.Count(shown, "open") != 4 || catalog.Validate("a.vault", nil) == nil {
		t.Errorf("shown: %s", shown)
	}
}

func TestANilCatalogIsEmpty(t *testing.T) {
	var catalog *tools.Catalog
	if _, ok := catalog.Lookup("a"); ok || catalog.Search("a", 1) != nil || len(catalog.Filter(nil).Tools()) != 0 || catalog.TypeScript() != "declare const tools: {};\n" {
		t.Error("a nil catalog has something in it")
	}
}

func TestSearch(t *testing.T) {
	catalog := catalogOf(t,
		named("fx.find", "Look up invoices.", `{"properties":{"state":{"enum":["overdue"]},"iban":{"description":"The payer's account"}}}`),
		named("fx.screenshot", "Capture the page.", ""),
		named("fs.listDirectory", "Entries of a directory.", ""),
		named("fs.delete_file", "Unlink a path.", ""),
		named("fs.read_file", "The contents of a file.", ""),
		named("jp.tenki", "東京の天気予報を取得します。", ""),
		named("fr.cv", "Génère un résumé.", ""),
		named("fx.do", "", ""))
	for words, want := range map[string]string{
		"invoice": "fx.find", "overdue": "fx.find", "iban": "fx.find", "accounts": "fx.find", "invioces": "fx.find",
		"screen": "fx.screenshot", "folder": "fs.listDirectory", "remove a file": "fs.delete_file", "file": "fs.read_file",
		"天気": "jp.tenki", "resume": "fr.cv", "fx.do": "fx.do", "": "fx.find", "*": "fx.find", "zebra": "",
	} {
		if got := fullNames(catalog.Search(words, 1)); got != want {
			t.Errorf("%q finds %q, want %q", words, got, want)
		}
	}
	if got := fullNames(catalog.Search("invoice", 0)); got != "fx.find" {
		t.Errorf("unrelated tools are found: %s", got)
	}
}
