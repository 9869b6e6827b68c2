package cost

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

// byteCounter makes the sums easy to check by hand.
type byteCounter struct{ err error }

func (b byteCounter) Count(text string) (int, error) { return len(text), b.err }

// says returns a tool that answers with its "say" argument, or else with fixed JSON.
func says(name, fixed string) tools.Tool {
	return tools.Tool{Name: name, Handler: func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
		var in struct{ Say json.RawMessage }
		if err := json.Unmarshal(args, &in); err != nil || in.Say != nil {
			return in.Say, err
		}
		return json.RawMessage(fixed), nil
	}}
}

func script(code string) Task { return Task{Cells: []runtime.Request{{Code: code}}} }

func mustPerform(t *testing.T, config runtime.Config, code string) *run {
	t.Helper()
	r, err := perform(t.Context(), config, script(code))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestEachTurnReadsAllBeforeIt(t *testing.T) {
	task := script("(await tools.a({})).length")
	task.Prompt = "how many?"
	got, err := Measure(t.Context(), runtime.Config{Tools: []tools.Tool{says("a", "[ 1, 2 ]")}}, task, Options{Tokenizer: byteCounter{}})
	if err != nil {
		t.Fatal(err)
	}
	start := len(`{"name":"a","input_schema":{"type":"object","properties":{}}}`) + len(task.Prompt)
	call := len(`{"name":"a","input":{}}`)
	if want := (Tally{Turns: 2, Input: start + call + len("[1,2]"), Cached: start, Output: call + len("2")}); got.Direct != want {
		t.Errorf("direct: got %+v, want %+v", got.Direct, want)
	}
	call = len(`{"name":"run_code","input":{"code":"(await tools.a({})).length"}}`)
	if s := got.Sluice; s.Turns != 2 || s.Output != call+1 || s.Input != s.Cached+call+1 || s.Cached <= start {
		t.Errorf("Sluice: got %+v for a call of %d", s, call)
	}

	three := conversation{prompt: "12345", answer: "1", turns: [][]exchange{{{"a", []byte("{}"), "123"}}, {{"a", []byte("{}"), "1234567"}}}}
	call = len(`{"name":"a","input":{}}`)
	tally, _ := three.tally(t.Context(), byteCounter{})
	if want := 5 + (5 + call + 3) + (5 + call + 3 + call + 7) + 2*call + 1; tally.Total() != want {
		t.Errorf("three turns: got %d, want %d", tally.Total(), want)
	}
}

func TestDirectCallsShareATurnUnlessTheyNeedAResult(t *testing.T) {
	config := runtime.Config{Tools: []tools.Tool{
		says("list", `{"ids":["x-1","x-2","x-3"],"pages":3,"total":2000,"number":48213,"kind":"draft"}`), says("get", `{"owner":"o-9"}`),
	}}
	for _, c := range []struct {
		name, code string
		want       []int
	}{
		{"awaited one by one", `for (let i = 0; i < 4; i++) await tools.get({id: "k" + i})`, []int{4}},
		{"ids from a list", `for (const id of (await tools.list({})).ids) await tools.get({id})`, []int{1, 3}},
		{"a chain", `const {owner} = await tools.get({id: (await tools.list({})).ids[0]}); await tools.get({id: owner})`, []int{1, 1, 1}},
		{"a numeric id", `await tools.get({id: (await tools.list({})).number})`, []int{1, 1}},
		{"page numbers and offsets", `const r = await tools.list({}); await tools.get({page: r.pages, offset: r.total})`, []int{2}},
		{"a constant that a result repeats", `await tools.list({}); await tools.get({kind: "draft"})`, []int{2}},
		{"an argument that comes back", `await tools.get({id: await tools.get({say: "q" + 1})})`, []int{2}},
		{"a late independent call", `await tools.get({id: (await tools.list({})).ids[0]}); await tools.get({})`, []int{2, 1}},
		{"no calls", `1`, nil},
	} {
		var got []int
		for _, turn := range mustPerform(t, config, c.code).direct().turns {
			got = append(got, len(turn))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got turns of %v calls, want %v", c.name, got, c.want)
		}
	}
}

func TestDirectResultsAreNotPadded(t *testing.T) {
	for raw, want := range map[string]string{
		"{\n \"a\": [1, 12345678901234567890]\n}":  `{"a":[1,12345678901234567890]}`,
		`["\u003cb\u003e caf\u00e9 a\/b", "\\u1"]`: `["<b> café a/b","\\u1"]`,
		`"say \"hi\"\n"`: "say \"hi\"\n",
	} {
		if got := resultText(json.RawMessage(raw)); got != want {
			t.Errorf("%s: got %s, want %s", raw, got, want)
		}
	}
}

func TestOnlyWhatThePolicyAndHooksLetThroughIsCounted(t *testing.T) {
	broken := tools.Tool{Name: "broken", Handler: func(context.Context, json.RawMessage) (json.RawMessage, error) { return nil, errors.New("down") }}
	r := mustPerform(t, runtime.Config{
		Tools:  []tools.Tool{says("a", `"secret"`), says("hidden", "1"), broken},
		Policy: bridge.Policy{Deny: []string{"hidden"}},
		Hooks: bridge.Hooks{After: func(context.Context, bridge.Call, json.RawMessage) (json.RawMessage, error) {
			return json.RawMessage(`"redacted"`), nil
		}},
	}, `await tools.broken({}).catch(() => {}); await tools.a({long: "x".repeat(2000)})`)
	direct := r.direct()
	if calls := direct.turns[0]; len(calls) != 2 || calls[0].result != "down" || calls[1].result != "redacted" || len(calls[1].input) < 2000 {
		t.Errorf("got calls %+v", calls)
	}
	if len(direct.definitions) != 2 || string(r.answer.Value) != `"redacted"` {
		t.Errorf("got %d definitions and the value %s", len(direct.definitions), r.answer.Value)
	}
}

func TestALargeCatalogChargesForLookups(t *testing.T) {
	for size, want := range map[int][]string{
		3:   {"tools.tool_1"},
		30:  {"describeTool", "tools.tool_1"},
		500: {"searchTools", "describeTool", "tools.tool_1"},
	} {
		var config runtime.Config
		for i := range size {
			tool := says(fmt.Sprint("tool_", i), "1")
			tool.Description = strings.Repeat("Does a thing. ", 15)
			config.Tools = append(config.Tools, tool)
		}
		cells := mustPerform(t, config, "await tools.tool_1({})").cells
		if !slices.EqualFunc(cells, want, func(cell exchange, part string) bool { return strings.Contains(string(cell.input), part) }) {
			t.Errorf("%d tools: got %s, want cells with %v", size, cells, want)
		}
	}
}

func TestFailuresAreNotCounted(t *testing.T) {
	_, err := Measure(t.Context(), runtime.Config{}, script(`throw new Error("boom")`), Options{})
	if failure, ok := errors.AsType[*ScriptError](err); !ok || !strings.Contains(failure.Error(), "boom") {
		t.Errorf("a script that throws: got %v", err)
	}
	offline := errors.New("offline")
	if _, err := Measure(t.Context(), runtime.Config{}, script("1"), Options{Tokenizer: byteCounter{offline}}); !errors.Is(err, offline) {
		t.Errorf("a tokenizer that fails: got %v", err)
	}
	if _, err := Measure(t.Context(), runtime.Config{}, Task{}, Options{}); err == nil {
		t.Error("a task without cells was measured")
	}
	if err := mustPerform(t, runtime.Config{}, "[1, 2]").check([]int{1, 3}); err == nil {
		t.Error("a wrong answer passed the check")
	}
}

func TestTableAndChart(t *testing.T) {
	list := []Comparison{
		{Name: "<a & b>", Direct: Tally{2, 1_000_000, 2_000_000, 100_000}, Sluice: Tally{2, 100, 0, 0}},
		{Name: "small", Direct: Tally{Input: 100}, Sluice: Tally{Input: 150}},
	}
	table := Table(list, Prices{Input: 3, CachedInput: 0.3, Output: 15})
	for _, want := range []string{"3,100,000  5.1000  ███", "99.9% fewer tokens", "small: 50.0% more tokens, 50.0% dearer", Caveat} {
		if !strings.Contains(table, want) {
			t.Errorf("no %q in\n%s", want, table)
		}
	}
	var chart struct {
		Text []string `xml:"text"`
	}
	if err := xml.Unmarshal(SVG(list), &chart); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"<a & b>", "3,100,000", "50.0% more", Caveat} {
		if !slices.Contains(chart.Text, want) {
			t.Errorf("no %q among the chart's %q", want, chart.Text)
		}
	}
}
