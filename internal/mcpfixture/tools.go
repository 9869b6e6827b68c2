package mcpfixture

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

type tool struct {
	name, listing string
	run           func(arguments) string // returns the call's result; nil makes a protocol error
}

type arguments struct {
	raw           json.RawMessage
	N, Ms, Cursor int
	Note, Name    string
	Parts         []string
	Result        json.RawMessage
}

const (
	anything = `{"type":"object"}`
	readOnly = `,"annotations":{"readOnlyHint":true,"openWorldHint":false}`
)

func newTool(name, description, schema string, run func(arguments) string) tool {
	return tool{name, fmt.Sprintf(`{"name":%q,"description":%q,"inputSchema":%s}`, name, description, schema), run}
}

func takes(properties string, required ...string) string {
	return fmt.Sprintf(`{"type":"object","properties":{%s},"required":%s,"additionalProperties":false}`, properties, encode(append([]string{}, required...)))
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func text(parts ...string) string {
	blocks := make([]string, len(parts))
	for i, part := range parts {
		blocks[i] = `{"type":"text","text":` + encode(part) + `}`
	}
	return `{"content":[` + strings.Join(blocks, ",") + `]}`
}

func structured(format string, args ...any) string {
	return `{"content":[{"type":"text","text":"not this"}],"structuredContent":` + fmt.Sprintf(format, args...) + `}`
}

func echo(a arguments) string { return structured("%s", a.raw) }

func constant(result string) func(arguments) string { return func(arguments) string { return result } }

func rows(from, count int) string {
	list := make([]string, count)
	for i := range list {
		id := from + i
		list[i] = fmt.Sprintf(`{"id":%d,"name":"client %d","status":%q,"amount":%d,"note":"BULK that the model must not read","address":{"city":%q}}`,
			id, id, []string{"open", "closed", "held", "void"}[id%4], id*13%500, []string{"Malmö", "서울"}[id%2])
	}
	return "[" + strings.Join(list, ",") + "]"
}

func (s *server) usualTools() []tool {
	const tree = `{"type":"object","properties":{"root":{"$ref":"#/$defs/Branch"}},` +
		`"$defs":{"Branch":{"type":"object","properties":{"label":{"type":"string"},"kids":{"type":"array","items":{"$ref":"#/$defs/Branch"}}}}}}`
	note := takes(`"note":{"type":"string"}`, "note")
	list := []tool{
		{"echo", `{"name":"echo","description":"Give the arguments back.","inputSchema":` + anything + readOnly + `}`, echo},
		newTool("wire", "Quote the bytes of the arguments.", anything, func(a arguments) string { return text("got " + string(a.raw)) }),
		newTool("verbatim", "Answer with the given result.", anything, func(a arguments) string { return string(a.Result) }),
		newTool("say", "Give one text block for each part.", takes(`"parts":{"type":"array"}`, "parts"), func(a arguments) string { return text(a.Parts...) }),
		newTool("rows", "Give n clients.", takes(`"n":{"type":"integer"}`, "n"), func(a arguments) string { return text(rows(0, a.N)) }),
		newTool("page", "Give ten of thirty clients.", takes(`"cursor":{"type":"integer"}`), page),
		newTool("find", "Search invoices.", takes(`"query":{"type":"string"},"limit":{"type":"integer"},"state":{"enum":["paid","due"]}`, "query"), echo),
		newTool("tree", "Keep the files under **/*.go */ as a tree.", tree, echo),
		newTool("sleep", "Wait, and tell the most that ever waited together.", takes(`"ms":{"type":"integer"}`, "ms"), s.sleep),
		newTool("gather", "Wait until n calls wait together.", takes(`"n":{"type":"integer"}`, "n"), s.gather),
		newTool("record", "Write a note down.", note, s.record),
		newTool("send", "Mail a note.", note, s.record),
		newTool("fail", "Report an error.", anything, constant(`{"isError":true,"content":[{"type":"text","text":"out of credit"}]}`)),
		newTool("refuse", "Answer with a protocol error.", anything, nil),
		newTool("garble", "Answer with bad JSON.", anything, constant(structured(`{"mean":NaN}`))),
		newTool("big_id", "Give an id that a double cannot hold.", anything, constant(structured(`{"id":9007199254740993123}`))),
		newTool("screenshot", "Take a picture.", anything, constant(`{"content":[{"type":"image","mimeType":"image/png","data":"iVBORw0KGgoAAAAA"}]}`)),
		newTool("nonce", "Give something new.", anything, func(arguments) string { return structured(`{"nonce":%q}`, rand.Text()) }),
		newTool("env", "Give a variable and the working directory.", anything, environment),
		newTool("never", "Keep the caller waiting.", anything, func(a arguments) string { s.record(a); time.Sleep(time.Hour); return "" }),
		newTool("crash", "Die.", anything, s.crash),
		newTool("grow", "Add a tool.", anything, s.grow),
	}
	for _, name := range []string{"pdf-to-text", "delete", "user.get", "user_get", "3d_render", "constructor"} {
		list = append(list, selfNaming(name))
	}
	return list
}

func selfNaming(name string) tool {
	return newTool(name, "Tell its own name.", anything, constant(structured(`{"tool":%q}`, name)))
}

func oddTools() []tool {
	return []tool{
		newTool("bad_input", "", `{"type":"object","properties":{"a":{"$ref":"#/nowhere"}}}`, echo),
		{"bad_output", `{"name":"bad_output","inputSchema":` + takes("") + `,"outputSchema":"text"}`, echo},
		{"bad_fields", `{"name":"bad_fields","description":7,"annotations":{"readOnlyHint":"true"}}`, echo},
		{"", `{"description":"nameless"}`, nil},
		{"", `null`, nil},
		newTool("echo", "A second of that name.", anything, nil),
	}
}

func page(a arguments) string {
	next := "null"
	if a.Cursor < 20 {
		next = encode(a.Cursor + 10)
	}
	return text(fmt.Sprintf(`{"items":%s,"next":%s}`, rows(a.Cursor, 10), next))
}

func environment(a arguments) string {
	dir, _ := os.Getwd()
	return structured("%s", encode(map[string]string{"value": os.Getenv(a.Name), "dir": dir}))
}

// waiting changes the number of calls that wait, and returns the most that there have been.
func (s *server) waiting(change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sleeping += change
	s.peak = max(s.peak, s.sleeping)
	return s.peak
}

func (s *server) sleep(a arguments) string {
	s.waiting(1)
	time.Sleep(time.Duration(a.Ms) * time.Millisecond)
	return structured(`{"peak":%d}`, s.waiting(-1))
}

func (s *server) gather(a arguments) string {
	for peak := s.waiting(1); peak < a.N; peak = s.waiting(0) {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(20 * time.Millisecond) // time for one too many to arrive
	return structured(`{"peak":%d}`, s.waiting(-1))
}

func (s *server) record(a arguments) string {
	if a.Note != "" {
		appendLine(s.ledger, a.Note)
	}
	return structured(`{"done":%s}`, encode(a.Note))
}

func (s *server) crash(a arguments) string {
	s.record(a)
	fmt.Fprintln(os.Stderr, "dying with token=hunter2")
	os.Exit(3)
	return ""
}

func (s *server) grow(a arguments) string {
	s.mu.Lock()
	s.tools = append(s.tools, selfNaming(a.Name))
	s.mu.Unlock()
	s.write(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
	return text("grown")
}
