package offer

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/tools"
)

func numbered(source string, n int) (list []tools.Tool) {
	for i := range n {
		list = append(list, tools.Tool{
			Source: source, Name: fmt.Sprintf("find_%d", i), Description: "Find the things of one kind that match a query.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`),
			Handler:     func(context.Context, json.RawMessage) (json.RawMessage, error) { return nil, nil },
		})
	}
	return list
}

func capsOf(t *testing.T, list ...tools.Tool) runtime.Capabilities {
	t.Helper()
	catalog, err := tools.NewCatalog(list...)
	if err != nil {
		t.Fatal(err)
	}
	return runtime.Capabilities{Tools: catalog, Limits: limits.Default()}
}

// expectOffer looks for text in run_code's description and schema; "!" before it means that it must be absent.
func expectOffer(t *testing.T, offered []Definition, wants ...string) {
	t.Helper()
	all := offered[0].Description + "\n" + string(offered[0].InputSchema)
	for _, want := range wants {
		if text, absent := strings.CutPrefix(want, "!"); strings.Contains(all, text) == absent {
			t.Errorf("want %q in:\n%s", want, all)
		}
	}
	if !json.Valid(offered[0].InputSchema) {
		t.Errorf("the schema is not JSON: %s", offered[0].InputSchema)
	}
}

func TestTheLimitsAreTheRealOnes(t *testing.T) {
	caps := capsOf(t, numbered("fx", 1)...)
	expectOffer(t, Definitions(caps, Fresh, 0), "60s", "10s JS CPU", "1000 calls", "8 KiB", "clock", "!language", "!reset", "!session")
	caps.Clock, caps.Limits.Timeout, caps.Limits.MaxToolCalls, caps.Limits.MaxResultBytes = true, 1500*time.Millisecond, 7, 2048
	expectOffer(t, Definitions(caps, Kept, 0), "1.5s", "!CPU", "7 calls", "2 KiB", "!clock", `"reset"`, "!session")
	caps.Limits = limits.Limits{Timeout: limits.Unlimited, ComputeTimeout: limits.Unlimited, MaxToolCalls: limits.Unlimited, MaxResultBytes: limits.Unlimited}
	expectOffer(t, Definitions(caps, Named, 0), "!Limits", "!up to", `"session"`)
	expectOffer(t, Definitions(capsOf(t), Fresh, 0), "!tools", "!calls")
}

func TestOnlyLanguagesThatRunAreOffered(t *testing.T) {
	caps := capsOf(t, numbered("fx", 1)...)
	caps.Sandbox = &sandbox.Info{Languages: []sandbox.Language{
		{Name: "python", Packages: []string{"pandas", "numpy"}}, {Name: "bash"}, {Name: "ruby", Problem: "not installed"},
	}}
	expectOffer(t, Definitions(caps, Fresh, 0), `["javascript","python","bash"]`, "pandas, numpy", "No network", "tool NAME JSON", "!ruby", "!attachments")
	caps.Sandbox.Hosts, caps.Sandbox.Workspace, caps.Sandbox.ReadPaths = []string{"*.example.com", "*"}, true, []string{"/data"}
	expectOffer(t, Definitions(caps, Kept, 0), "*.example.com, any public host", "!No network", "./workspace", "/data")
	caps.Sandbox.Problem = "bubblewrap is missing"
	expectOffer(t, Definitions(caps, Kept, 0), "!language", "!python")
}

func TestSmallCatalogsAreDeclaredAndLargeOnesSummarized(t *testing.T) {
	expectOffer(t, Definitions(capsOf(t, numbered("fx", 3)...), Fresh, 0), "query: string", "!searchTools")
	expectOffer(t, Definitions(capsOf(t, numbered("fx", 3)...), Fresh, 20), "!query", "searchTools", "tools.fx: find_0, find_1, find_2")
	large := capsOf(t, append(numbered("big", 300), numbered("small", 2)...)...)
	expectOffer(t, Definitions(large, Fresh, 0), "!query", "describeTool", "tools.big: 300 tools", "tools.small: find_0, find_1")
	expectOffer(t, Definitions(large, Fresh, limits.Unlimited), "find_299(")
}

func TestASummaryIsBounded(t *testing.T) {
	var list []tools.Tool
	for i := range 500 {
		list = append(list, numbered(fmt.Sprintf("source%d", i), 2)...)
	}
	offered := Definitions(capsOf(t, list...), Kept, 0)
	expectOffer(t, offered, "more tools")
	if size := len(offered[0].Description); size > 2048 {
		t.Errorf("the description has %d bytes", size)
	}
}

func TestDefinitionsAreByteStable(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for _, size := range []int{4, 100} {
		list := append(numbered("a", size), numbered("b", size)...)
		list[0].Access, list[1].Access = tools.Both, tools.Direct
		want := Definitions(capsOf(t, list...), Kept, 0)
		for range 10 {
			// Servers start in parallel, so their tools can arrive in any order.
			random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
			if got := Definitions(capsOf(t, list...), Kept, 0); !reflect.DeepEqual(got, want) {
				t.Fatalf("got\n%s\nwant\n%s", got[0].Description, want[0].Description)
			}
		}
	}
}
