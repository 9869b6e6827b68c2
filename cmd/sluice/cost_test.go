package main

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/agent/cost"
	"github.com/sluice/sluice/internal/testenv"
)

func sluiceCost(t *testing.T, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errOut strings.Builder
	cmd := exec.CommandContext(t.Context(), testenv.Sluice(t), append([]string{"cost"}, args...)...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

func TestCostOfTheBuiltInScenarios(t *testing.T) {
	chart := filepath.Join(t.TempDir(), "chart.svg")
	stdout, stderr, code := sluiceCost(t, "--json", "--svg", chart)
	var records []map[string]any
	if err := json.Unmarshal([]byte(stdout), &records); err != nil || code != 0 || len(records) != 6 {
		t.Fatalf("exit %d, %v\n%s%s", code, err, stdout, stderr)
	}
	for _, r := range records {
		if len(r) != 3 || r["scenario"] == nil || r["direct_tokens"] == nil || r["sluice_tokens"] == nil {
			t.Errorf("got the record %v", r)
		}
	}
	if svg, _ := os.ReadFile(chart); !strings.Contains(string(svg), cost.Caveat) || !strings.Contains(stderr, cost.Caveat) {
		t.Errorf("the chart or standard error lacks the caveat:\n%s\n%s", svg, stderr)
	}
}

func TestCostOfAScript(t *testing.T) {
	args := []string{"../../examples/budget/budget.js", "--demo"}
	if stdout, stderr, _ := sluiceCost(t, args...); !regexp.MustCompile(`budget.js: 9\d\.\d% fewer tokens\n +direct +3 .*█`).MatchString(stdout) {
		t.Errorf("got\n%s%s", stdout, stderr)
	}
	priced := func(more ...string) costRecord {
		stdout, stderr, _ := sluiceCost(t, append(append(more, "--json", "--price-input=2", "--price-output=2"), args...)...)
		var records []costRecord
		if err := json.Unmarshal([]byte(stdout), &records); err != nil {
			t.Fatalf("%v\n%s", err, stderr)
		}
		return records[0]
	}
	flat, cached := priced(), priced("--price-cached=0")
	if want := float64(flat.DirectTokens) * 2 / 1e6; math.Abs(*flat.DirectPrice-want) > 1e-9 || *cached.DirectPrice >= want {
		t.Errorf("got %v, and %v with a free cache; want %v, and less", *flat.DirectPrice, *cached.DirectPrice, want)
	}
}

func TestCostSaysWhyItCannotCount(t *testing.T) {
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"-e", "null.x"}, 1, "nothing to compare"},
		{[]string{"--demo", "--ask", "*", "-e", `await tools.get_budget_by_level({level: "mid"})`}, 1, "needs approval"},
		{[]string{"--config", "mcp.json"}, 2, "need a script"},
		{[]string{"--price-input", "3"}, 2, "--price-output"},
		{[]string{"--price-input", "NaN"}, 2, "want a number"},
		{[]string{"--session", "s", "-e", "1"}, 2, "--session"},
		{[]string{"--svg", "nowhere/chart.svg"}, 2, "nowhere"},
		{[]string{"missing.js"}, 2, "missing.js"},
	} {
		if stdout, stderr, code := sluiceCost(t, c.args...); code != c.code || stdout != "" || !strings.Contains(stderr, c.want) {
			t.Errorf("%v: exit %d, want %d and %q\n%s%s", c.args, code, c.code, c.want, stdout, stderr)
		}
	}
}

// The command is also the worker, so a vocabulary of megabytes must not load at start.
func TestTokenizerLoadsNothingAtStart(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), testenv.Sluice(t), "--version")
	cmd.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	inits := regexp.MustCompile(`init \S+(?:tiktoken|agent/cost)\S* .* (\d+) bytes`).FindAllSubmatch(trace, -1)
	if err != nil || len(inits) == 0 {
		t.Fatalf("%v\n%s", err, trace)
	}
	for _, line := range inits {
		if allocated, _ := strconv.Atoi(string(line[1])); allocated > 32<<10 {
			t.Errorf("%s", line[0])
		}
	}
}
