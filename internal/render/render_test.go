package render

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/tools"
)

func captured(limit int, writes ...string) *Capture {
	c := NewCapture(limit)
	for _, s := range writes {
		fmt.Fprint(c, s)
	}
	return c
}

// repeat joins n copies of format, each given its index.
func repeat(n int, format, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, separator)
}

func rows(n int) string {
	return "[" + repeat(n, `{"id":%[1]d,"name":"customer %[1]d","address":{"city":"Lyon"}}`, ",") + "]"
}

func TestWholeText(t *testing.T) {
	record := bridge.Call{ID: "c1", Tool: "fx.record", Args: []byte(`{"note": "x"}`), Status: bridge.OK}
	failed := bridge.Call{Tool: "fx.fail", Status: bridge.Failed, Error: "quota"}
	never := bridge.Call{Tool: "fx.never", Status: bridge.Cancelled}
	pending := bridge.Call{ID: "c2", Tool: "fx.send", Args: []byte(`{"to":"a"}`), Status: bridge.Pending}
	for name, c := range map[string]struct {
		report Report
		want   string
	}{
		"nothing":      {Report{}, "(no value)"},
		"compact":      {Report{Value: []byte(` {"a b": [1, "c \" d"]} `)}, `{"a b":[1,"c \" d"]}`},
		"lone string":  {Report{Value: []byte(`"a\n\u00e9"`)}, "a\né"},
		"empty string": {Report{Value: []byte(`""`)}, `""`},
		"output alone": {Report{Output: captured(99, "hi\n")}, "hi"},
		"success": {
			Report{Value: []byte("5"), Output: captured(99, "hi\n"), Calls: []bridge.Call{record, never, never}, Notes: []string{"n"}, Shapes: []ToolShape{{"a", "b"}}},
			"hi\n=> 5\nCancelled, may have taken effect: fx.never ×2\nNote: n",
		},
		"failure": {
			Report{
				Failure: &cell.Failure{Kind: "exception", Message: "TypeError: no", Line: 2}, Source: "1;\r\n  null.y\r\n3",
				Output: captured(99, "hi\n"), Calls: []bridge.Call{record, failed}, Shapes: []ToolShape{{"fx.record", "string"}},
			},
			"Error (exception, line 2): TypeError: no\n2 | null.y\nfx.record returned string\nOutput:\nhi\nCalls made:\n- fx.record {\"note\":\"x\"}: ok\n- fx.fail: error (quota)",
		},
		"many calls": {
			Report{Failure: &cell.Failure{Kind: "timeout", Message: "late"}, Calls: []bridge.Call{record, record, failed, record, record, record, {Tool: "fx.pay", Status: bridge.Unknown}}},
			"Error (timeout): late\nCalls made:\n- fx.record: 5 ok\n- fx.fail: 1 error\nOutcome unknown: fx.pay",
		},
		"pause": {
			Report{Pending: []bridge.Call{pending}, Calls: []bridge.Call{record, pending}},
			"Paused until a person approves or rejects:\n- fx.send (id c2) {\"to\":\"a\"}\nCalls made:\n- fx.record {\"note\":\"x\"}: ok",
		},
		"files": {
			Report{Artifacts: []tools.Artifact{
				{Name: "a.csv", MediaType: "text/csv; charset=utf-8", Data: []byte("x,y\n")},
				{Name: "b\n.svg", MediaType: "image/svg+xml", Data: []byte("<svg/>")},
				{Name: "c.txt", MediaType: "text/plain", Data: make([]byte, 5)},
			}},
			"File a.csv (text/csv; charset=utf-8, 4 B):\nx,y\nFile \"b\\n.svg\" (image/svg+xml, 6 B)\nFile c.txt (text/plain, 5 B)",
		},
	} {
		for _, limit := range []int{-1, len(c.want), 8192} {
			if got, truncated := Text(c.report, limit); got != c.want || truncated {
				t.Errorf("%s within %d: truncated %v\n got %q\nwant %q", name, limit, truncated, got, c.want)
			}
		}
	}
}

func TestCutByStructure(t *testing.T) {
	long := strings.Repeat("é", 5000)
	for name, c := range map[string]struct {
		value string
		limit int
		has   []string
	}{
		"keys stay":    {`{"rows":` + rows(9000) + `,"verdict":"kept"}`, 1024, []string{`"verdict":"kept"`, `"customer 0"`, "9000 items"}},
		"tuple":        {`[` + rows(900) + `,"kept",` + rows(800) + `]`, 1024, []string{`"kept"`, "900 items", "800 items"}},
		"every key":    {`{` + repeat(90, `"k%d":`+rows(9), ",") + `}`, 1024, strings.Split(repeat(90, `"k%d":`, " "), " ")},
		"too many":     {`{` + repeat(5000, `"k%d":1`, ",") + `}`, 200, []string{`{"k0":1,`, "5000 keys"}},
		"a huge key":   {`{"` + long + `":1,"b":2}`, 200, []string{`"b":2`, "2 keys"}},
		"string":       {`{"s":"start` + long + `end"}`, 200, []string{`"starté`, `éend"}`, "bytes cut"}},
		"lone string":  {`"start` + long + `end"`, 200, []string{"starté", "éend", "bytes cut"}},
		"escapes":      {`["` + strings.Repeat(`\ud83d\ude00`, 500) + `"]`, 101, []string{`\ude00…`, `…\ud83d`}},
		"huge integer": {strings.Repeat("7", 900), 100, []string{"bytes cut"}},
		"deep":         {strings.Repeat(`{"a":`, 30) + rows(500) + strings.Repeat("}", 30), 1024, []string{"customer 0", "500 items"}},
	} {
		got, truncated := Text(Report{Value: []byte(c.value)}, c.limit)
		if !truncated || len(got) > c.limit {
			t.Errorf("%s: %d bytes, truncated %v", name, len(got), truncated)
		}
		requireAll(t, got, c.has...)
	}
}

func requireAll(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestEverySectionSurvives(t *testing.T) {
	text, _ := Text(Report{
		Failure:   &cell.Failure{Kind: "exception", Message: "first" + strings.Repeat("é", 1e5) + "last", Line: 1},
		Source:    "throw e",
		Value:     []byte(rows(999)),
		Output:    captured(2048, repeat(2e4, "line %d\n", "")),
		Calls:     []bridge.Call{{Tool: "fx.never", Status: bridge.Cancelled}},
		Artifacts: []tools.Artifact{{Name: "a.txt", MediaType: "text/plain", Data: []byte(strings.Repeat("x", 4000))}},
		Notes:     []string{"x was lost"},
	}, 2048)
	requireAll(t, text, "first", "last", "throw e", "customer 0", "999 items", "line 0\n", "line 19999\n", "fx.never", "a.txt", "x was lost")
	if len(text) < 1800 {
		t.Errorf("only %d of 2048 bytes were used", len(text))
	}
}

func randomText(r *rand.Rand) string {
	var s strings.Builder
	for range r.IntN(1 << r.IntN(10)) {
		s.WriteString([]string{"a", "bc ", "é", "😀", "\n", `"`, `\`, "\x01", "<", "\xff", "\xe2\x80"}[r.IntN(11)])
	}
	return s.String()
}

func randomValue(r *rand.Rand, depth int) any {
	switch r.IntN(3 + 2*min(depth, 1)) {
	case 0:
		return randomText(r)
	case 1:
		return r.Int64() >> r.IntN(64)
	case 2:
		return nil
	case 3:
		list := make([]any, r.IntN(1<<r.IntN(6)))
		for i := range list {
			list[i] = randomValue(r, depth-1)
		}
		return list
	}
	object := map[string]any{}
	for range r.IntN(1 << r.IntN(5)) {
		object[prefix(randomText(r), 1<<r.IntN(7))] = randomValue(r, depth-1)
	}
	return object
}

func randomReport(r *rand.Rand, value []byte) Report {
	report := Report{Value: value}
	if r.IntN(2) == 0 {
		return report
	}
	report.Output = captured(r.IntN(600), randomText(r), randomText(r))
	if r.IntN(2) == 0 {
		report.Failure, report.Source = &cell.Failure{Kind: "tool", Message: randomText(r), Line: r.IntN(3)}, randomText(r)
	}
	for range r.IntN(9) {
		status := []bridge.Status{bridge.OK, bridge.Failed, bridge.Cancelled}[r.IntN(3)]
		call := bridge.Call{Tool: randomText(r), Args: value, Status: status, Error: randomText(r)}
		report.Calls = append(report.Calls, call)
		report.Pending = report.Calls[:r.IntN(len(report.Calls))]
		report.Notes = append(report.Notes, randomText(r))
		report.Artifacts = append(report.Artifacts, tools.Artifact{Name: randomText(r), MediaType: "text/plain", Data: []byte(randomText(r))})
	}
	return report
}

func checkWithin(t *testing.T, report Report, limit int) {
	t.Helper()
	whole, _ := Text(report, -1)
	text, truncated := Text(report, limit)
	if len(text) > limit || !utf8.ValidString(text) || text != whole && !truncated || len(whole) <= limit && text != whole {
		t.Fatalf("within %d: %d bytes, truncated %v: %q\nof %q", limit, len(text), truncated, text, whole)
	}
}

func TestAnyReportFitsAnyCap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		value, err := json.Marshal(randomValue(r, 3))
		if err != nil {
			t.Fatal(err)
		}
		checkWithin(t, randomReport(r, value), r.IntN(1<<r.IntN(13)))
	}
}

// FuzzValue covers text that is not JSON too: a value comes from a worker,
// which the host does not trust.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{rows(3), `{"a":"\ud83d\ude00\\\u00`, `[[[[[[`, `{"a"`, `"\é\`, "[\"\xff\",,]", `{"a":,"b"}`} {
		f.Add([]byte(seed), uint8(5))
		f.Add([]byte(strings.Repeat(seed, 20)), uint8(60))
	}
	f.Fuzz(func(t *testing.T, value []byte, limit uint8) {
		checkWithin(t, Report{Value: value}, int(limit))
		if shape := Shape(value); len(shape) > maxShapeBytes || !utf8.ValidString(shape) {
			t.Fatalf("shape %q", shape)
		}
	})
}

func TestCaptureKeepsBothEnds(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		limit, all := r.IntN(60), ""
		c := NewCapture(limit)
		for range r.IntN(12) {
			s := repeat(r.IntN(1<<r.IntN(6)), "%d", "")
			all += s
			_, _ = c.WriteString(s)
		}
		want := all
		if len(all) > limit {
			want = all[:limit/2] + cutMark(int64(len(all)-limit)) + all[len(all)-(limit-limit/2):]
		}
		if c.String() != want || c.Truncated() != (len(all) > limit) || len(c.tail) > limit+1 {
			t.Fatalf("limit %d: got %q, want %q", limit, c, want)
		}
	}
}

func TestCaptureSplitsNoCharacter(t *testing.T) {
	for _, c := range [][2]string{
		{captured(6, "éé", "\xc3", "\xa9").String(), "ééé"},
		{captured(6, "éééé").String(), "é…[4 bytes cut]…é"},
		{captured(-1, "a\xffb").String(), "a\uFFFDb"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestCaptureConcurrently(t *testing.T) {
	c := NewCapture(4)
	var writers sync.WaitGroup
	for range 100 {
		writers.Go(func() { fmt.Fprint(c, "ab") })
	}
	writers.Wait()
	if got := c.String(); got != "ab…[196 bytes cut]…ab" {
		t.Error(got)
	}
}

func TestShape(t *testing.T) {
	for value, want := range map[string]string{
		`{"items":` + rows(5000) + `,"next":"secret"}`:      "{items: {id: number, name: string, address: {city: string}}[], next: string}",
		`[{"a":1,"b":null},{"a":"x"}]`:                      "{a: number | string, b?: null}[]",
		`[1,"a",[]]`:                                        "([] | number | string)[]",
		`{"id":1234567890123456789,"content-type":true}`:    `{id: bigint, "content-type": boolean}`,
		`{"ann":{"n":1},"bo":{"n":2,"m":3},"cy":{"n":3}}`:   "{[key: string]: {n: number, m?: number}}",
		`{"total":2,"2024-01-02":1,"ann@example.com":1}`:    "{total: number, [key: string]: number}",
		`{"USD":1,"EUR":2,"GBP":3}`:                         "{[key: string]: number}",
		`{"name":"a","city":"b","line1":"c","sha256":"d"}`:  "{name: string, city: string, line1: string, sha256: string}",
		`{` + repeat(9000, `"user_%d":"x"`, ",") + `}`:      "{[key: string]: string}",
		strings.Repeat("[", 900) + strings.Repeat("]", 900): "unknown[][][][][][][]",
		`"text"`: "string",
	} {
		if got := Shape([]byte(value)); got != want {
			t.Errorf("%.60s:\n got %s\nwant %s", value, got, want)
		}
	}
}

// BenchmarkText shows linear cost: MB/s stays level as the value grows.
func BenchmarkText(b *testing.B) {
	nested := func(s string) string { return strings.Repeat("[", 999) + s + strings.Repeat("]", 999) }
	for _, c := range []struct{ name, value string }{
		{"small", `{"over":["E1","E2"]}`},
		{"rows-1.6MB", rows(26_000)}, {"rows-16MB", rows(260_000)},
		{"nested-1.6MB", nested(rows(26_000))}, {"nested-16MB", nested(rows(260_000))},
	} {
		b.Run(c.name, func(b *testing.B) {
			report := Report{Value: []byte(c.value)}
			b.SetBytes(int64(len(c.value)))
			for b.Loop() {
				Text(report, 8192)
			}
		})
	}
}
