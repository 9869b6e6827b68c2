package cost

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/sluice/sluice/agent/cost/internal/scenario"
	"github.com/sluice/sluice/runtime"
)

// MeasureBuiltIn measures the built-in scenarios, on invented data. It fails
// if a script's answer differs from the one that Go code works out.
func MeasureBuiltIn(ctx context.Context, opts Options) ([]Comparison, error) {
	scenarios, err := scenario.All(ctx)
	if err != nil {
		return nil, err
	}
	comparisons := make([]Comparison, len(scenarios))
	for i, s := range scenarios {
		if comparisons[i], err = measureScenario(ctx, s, opts); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		}
	}
	return comparisons, nil
}

func measureScenario(ctx context.Context, s scenario.Scenario, opts Options) (Comparison, error) {
	task := Task{Name: s.Name, Prompt: s.Prompt}
	for _, script := range s.Scripts {
		task.Cells = append(task.Cells, runtime.Request{Code: script})
	}
	r, err := perform(ctx, runtime.Config{Tools: s.Tools, Clock: true}, task)
	if err == nil {
		err = r.check(s.Answer)
	}
	if err != nil {
		return Comparison{}, err
	}
	return r.compare(ctx, opts)
}

// check makes sure that the model would read the right answer, all of it, and
// that its first search, if it needed one, found every tool that it used.
func (r *run) check(answer any) error {
	wanted, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	var got, want any
	if json.Unmarshal(r.answer.Value, &got) != nil || json.Unmarshal(wanted, &want) != nil || !reflect.DeepEqual(got, want) || r.answer.Truncated {
		return fmt.Errorf("wrong answer: got %s, want %s", r.answer.Text(), wanted)
	}
	for _, tool := range r.toolsCalled() {
		if len(r.cells) > 1 && !strings.Contains(r.cells[0].result, quoted(tool)) {
			return fmt.Errorf("the search did not find %s", tool)
		}
	}
	return nil
}
