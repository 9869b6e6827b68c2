package cost_test

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/agent/cost"
)

var update = flag.Bool("update", false, "rewrite the token table and the chart in docs/")

func TestBuiltInScenarios(t *testing.T) {
	list, err := cost.MeasureBuiltIn(t.Context(), cost.Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := []struct{ calls, directTurns, sluiceTurns int }{{26, 3, 2}, {14, 3, 2}, {10, 2, 2}, {8, 6, 2}, {3, 4, 4}, {1, 2, 2}}
	if len(list) != len(want) {
		t.Fatalf("got %d scenarios, want %d", len(list), len(want))
	}
	for i, c := range list {
		if w := want[i]; c.Calls != w.calls || c.Direct.Turns != w.directTurns || c.Sluice.Turns != w.sluiceTurns {
			t.Errorf("got %+v, want %+v", c, w)
		}
		if single := c.Calls == 1; single && c.Saving() >= 0 || !single && c.Saving() < 0.95 {
			t.Errorf("%s saves %.3f; want 0.95 or more, and a loss for a single call", c.Name, c.Saving())
		}
	}
	checkDoc(t, "tokens.svg", func(string) string { return string(cost.SVG(list)) })
	checkDoc(t, "performance.md", func(page string) string {
		const opening = "```console\n$ sluice cost\n"
		block := regexp.MustCompile("(?s)" + regexp.QuoteMeta(opening) + ".*?```")
		if !block.MatchString(page) {
			t.Error("performance.md has no token table")
		}
		return block.ReplaceAllLiteralString(page, opening+cost.Table(list, cost.Prices{})+"```")
	})
}

func checkDoc(t *testing.T, name string, refresh func(string) string) {
	t.Helper()
	path := "../../docs/" + name
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	stored := strings.ReplaceAll(string(data), "\r\n", "\n")
	switch current := refresh(stored); {
	case current == stored:
	case !*update:
		t.Errorf("docs/%s is out of date; run go test ./agent/cost -update", name)
	default:
		if err := os.WriteFile(path, []byte(current), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
