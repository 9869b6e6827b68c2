package toolinfo_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/toolinfo"
	"github.com/sluice/sluice/tools"
)

func catalog(t *testing.T) *tools.Catalog {
	t.Helper()
	var list []tools.Tool
	for _, name := range [][2]string{{"fx", "find"}, {"fx", "fail"}, {"my-files", "read_text_file"}, {"", "get_team_members"}} {
		tool := tools.Func(name[1], "", func(context.Context, struct{}) (int, error) { return 0, nil })
		tool.Source = name[0]
		list = append(list, tool)
	}
	c, err := tools.NewCatalog(list...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestNearest(t *testing.T) {
	for name, want := range map[string]string{
		"fx.fnid": "fx.find", "find": "fx.find", "xf.find": "fx.find", "fx_find": "fx.find", "fx.getTeamMember": "get_team_members",
		"myFiles.readFile": "my-files.read_text_file", "list_members": "get_team_members", "fx.zebra": "", "": "",
	} {
		if got := strings.Join(toolinfo.Nearest(catalog(t), name), " "); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestSource(t *testing.T) {
	for spelling, want := range map[string]string{"myFiles": "my-files", "my_files": "my-files", "fx": "fx", "get_team_members": "", "": ""} {
		if got, ok := toolinfo.Source(catalog(t), spelling); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %v", spelling, got, ok)
		}
	}
}

func TestSummary(t *testing.T) {
	for description, want := range map[string]string{
		"\n  Read a file (e.g. a.txt) from\n  disk. More.": "Read a file (e.g. a.txt) from disk.",
		"No full stop\nArgs:\n  x":                         "No full stop",
		"天気を返す。詳細。":                                        "天気を返す。",
		strings.Repeat("é", 200):                           strings.Repeat("é", 78) + "…",
	} {
		if got := toolinfo.Summary(tools.Tool{Description: description}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestParametersAndSignatureFollowReferences(t *testing.T) {
	tool := tools.Tool{Source: "fx", Name: "find", InputSchema: json.RawMessage(`{"$ref":"#/$defs/q","$defs":{"q":
		{"properties":{"query":{"type":"string","description":"x"},"limit":{"type":"integer"}},"required":["query"]}}}`)}
	if got := strings.Join(toolinfo.Parameters(tool), " "); got != "query limit" {
		t.Errorf("parameters: %s", got)
	}
	if got := toolinfo.Signature(tool); got != "fx.find({query: string, limit?: number})" {
		t.Errorf("signature: %s", got)
	}
}
