package cost

import (
	"strconv"
	"strings"

	"github.com/sluice/sluice/agent"
	"github.com/sluice/sluice/agent/internal/offer"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

// direct returns the conversation of a model that is offered the tools
// themselves, and makes the calls that the scripts made.
func (r *run) direct() conversation {
	c := conversation{definitions: r.directDefinitions, prompt: r.task.Prompt, answer: r.answer.Text()}
	given := []string{r.task.Prompt}
	for _, cell := range r.task.Cells {
		given = append(given, cell.Code)
	}
	for _, d := range c.definitions {
		given = append(given, d.Description, string(d.InputSchema))
	}
	c.turns = schedule(r.calls, strings.Join(given, "\n"))
	return c
}

// offerDirectly defines every tool as [agent.Toolkit] defines a direct one: without its output schema.
func offerDirectly(caps runtime.Capabilities) (definitions []agent.Definition, err error) {
	var list []tools.Tool
	for _, tool := range caps.Tools.Tools() {
		tool.Access = tools.Direct
		list = append(list, tool)
	}
	if caps.Tools, err = tools.NewCatalog(list...); err != nil {
		return nil, err
	}
	for _, d := range offer.Definitions(caps, offer.Fresh, 0) {
		if d.Name != agent.RunCode {
			definitions = append(definitions, agent.Definition(d))
		}
	}
	return definitions, nil
}

// schedule puts each call in the earliest turn in which a model could know its
// arguments, whatever the order in which the script awaited it. A call waits
// only for a value that an earlier result held, and that is neither in the text
// given at the start nor countable. Every doubt thus favours the direct side.
func schedule(calls []*call, given string) (turns [][]exchange) {
	known := map[string]int{} // the first turn that can use each value that some call needs
	const unknown = -1
	for _, c := range calls {
		for value := range scalars(c.args) {
			if _, seen := known[value]; !seen && !countable(value) && !strings.Contains(given, value) {
				known[value] = unknown
			}
		}
	}
	learn := func(text []byte, turn int) {
		for value := range scalars(text) {
			if first, needed := known[value]; needed && (first == unknown || turn < first) {
				known[value] = turn
			}
		}
	}
	turnOf := map[*call]int{}
	for _, c := range calls {
		for _, earlier := range c.follows {
			learn(earlier.result, turnOf[earlier]+1)
		}
		turn := 0
		for value := range scalars(c.args) {
			turn = max(turn, known[value])
		}
		learn(c.args, turn)
		if turnOf[c] = turn; turn == len(turns) {
			turns = append(turns, nil)
		}
		turns[turn] = append(turns[turn], exchange{strings.ReplaceAll(c.tool, ".", "_"), c.args, resultText(c.result)})
	}
	return turns
}

// countable reports whether a value could be a page number or an offset, which a model need not be told.
func countable(value string) bool {
	n, err := strconv.Atoi(value)
	return err == nil && (n < 1000 || n%10 == 0)
}
