package conformance_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC // in process, scripts see the host's zone
	os.Exit(m.Run())
}

// difference is a snippet's value in Sluice, where Node's is another.
type difference struct {
	Value json.RawMessage
	Docs  string // words of docs/javascript.md that state it
}

func TestSnippetsAgreeWithNode(t *testing.T) {
	expected := load[map[string]json.RawMessage](t, "expected.json")
	for name, known := range load[map[string]difference](t, "differences.json") {
		expected[name] = known.Value
	}
	all := snippets(t)
	if len(all) != len(expected) {
		t.Fatalf("%d snippets and %d expected values: run go generate", len(all), len(expected))
	}
	for mode, inProcess := range map[string]bool{"worker": false, "in-process": true} {
		rt, err := runtime.New(runtime.Config{InProcess: inProcess, CatalogFor: freshTools(t)})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = rt.Close() })
		for _, snippet := range all {
			t.Run(mode+"/"+snippet.Name, func(t *testing.T) {
				result, err := rt.Eval(t.Context(), string(snippet.Data))
				if err != nil {
					t.Fatal(err)
				}
				if want := expected[snippet.Name]; result.Status != runtime.StatusOK || !sameJSON(t, result.Value, want) {
					t.Errorf("\n got %s\nwant %s", result.Text(), want)
				}
			})
		}
	}
}

func TestDifferencesAreRealAndDocumented(t *testing.T) {
	docs, err := os.ReadFile("../../docs/javascript.md")
	if err != nil {
		t.Fatal(err)
	}
	node := load[map[string]json.RawMessage](t, "expected.json")
	for name, known := range load[map[string]difference](t, "differences.json") {
		if sameJSON(t, known.Value, node[name]) {
			t.Errorf("%s no longer differs", name)
		}
		if known.Docs == "" || !bytes.Contains(docs, []byte(known.Docs)) {
			t.Errorf("%s: the docs do not say %q", name, known.Docs)
		}
	}
}

func snippets(t *testing.T) []txtar.File {
	t.Helper()
	paths, err := filepath.Glob("testdata/snippets/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	var all []txtar.File
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		topic := strings.TrimSuffix(filepath.Base(path), ".txtar")
		for _, file := range archive.Files {
			all = append(all, txtar.File{Name: topic + "/" + file.Name, Data: file.Data})
		}
	}
	return all
}

// rule is one canned answer of a tool. testdata/record.js reads rules the same way.
type rule struct {
	When   map[string]any // arguments that must match
	Times  *int           // how often it applies in one cell; nil for always
	Result json.RawMessage
	Error  string
}

// freshTools returns the tools of testdata/tools.json, with new counts for each cell.
func freshTools(t *testing.T) func(context.Context) (*tools.Catalog, error) {
	all := load[map[string][]rule](t, "tools.json")
	return func(context.Context) (*tools.Catalog, error) {
		var list []tools.Tool
		for fullName, rules := range all {
			source, name, _ := strings.Cut(fullName, ".")
			list = append(list, tools.Tool{Source: source, Name: name, Handler: answerBy(rules)})
		}
		return tools.NewCatalog(list...)
	}
}

func answerBy(rules []rule) tools.Handler {
	var mu sync.Mutex
	used := make([]int, len(rules))
	return func(_ context.Context, raw json.RawMessage) (json.RawMessage, error) {
		var args map[string]any
		if err := json.Unmarshal(raw, &args); err != nil {
			return nil, err
		}
		mu.Lock()
		defer mu.Unlock()
		for i, r := range rules {
			if !r.matches(args) || r.Times != nil && used[i] == *r.Times {
				continue
			}
			if used[i]++; r.Error != "" {
				return nil, errors.New(r.Error)
			}
			return r.Result, nil
		}
		return nil, errors.New("no rule matches")
	}
}

func (r rule) matches(args map[string]any) bool {
	for key, value := range r.When {
		if !reflect.DeepEqual(args[key], value) {
			return false
		}
	}
	return true
}

// sameJSON ignores spacing and escapes. The order of keys and the digits of numbers count.
func sameJSON(t *testing.T, a, b json.RawMessage) bool {
	t.Helper()
	return slices.Equal(tokens(t, a), tokens(t, b))
}

func tokens(t *testing.T, text json.RawMessage) []json.Token {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var list []json.Token
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return list
		} else if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		list = append(list, token)
	}
}

func load[T any](t *testing.T, name string) T {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	var value T
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return value
}
