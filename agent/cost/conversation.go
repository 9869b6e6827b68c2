package cost

import (
	"context"
	"encoding/json"

	"github.com/sluice/sluice/agent"
	"github.com/sluice/sluice/internal/jsontext"
)

// conversation is all that a model reads and writes for a task. Both sides are
// counted from one, so neither can be counted by other rules.
type conversation struct {
	definitions []agent.Definition
	prompt      string
	turns       [][]exchange // the calls that are made together
	answer      string
}

// exchange is a tool call and the text that answers it.
type exchange struct {
	tool   string
	input  json.RawMessage
	result string
}

func (c conversation) tally(ctx context.Context, tokenizer Tokenizer) (t Tally, err error) {
	count := func(text string) (n int) {
		if err == nil {
			err = ctx.Err()
		}
		if err == nil {
			n, err = tokenizer.Count(text)
		}
		return n
	}
	unread := count(c.prompt)
	for _, d := range c.definitions {
		unread += count(definitionText(d))
	}
	turn := func(output int) {
		t.Turns++
		t.Cached += t.Input
		t.Input += unread
		t.Output += output
		unread = output
	}
	for _, exchanges := range c.turns {
		calls, results := 0, 0
		for _, e := range exchanges {
			calls += count(`{"name":` + quoted(e.tool) + `,"input":` + compact(e.input) + `}`)
			results += count(e.result)
		}
		turn(calls)
		unread += results
	}
	turn(count(c.answer))
	return t, err
}

func definitionText(d agent.Definition) string {
	text := `{"name":` + quoted(d.Name)
	if d.Description != "" {
		text += `,"description":` + quoted(d.Description)
	}
	return text + `,"input_schema":` + compact(d.InputSchema) + `}`
}

func quoted(text string) string { return string(jsontext.AppendString(nil, text)) }
