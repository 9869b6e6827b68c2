package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/demo"
	"github.com/sluice/sluice/tools"
)

func budget(ctx context.Context, department string) (Scenario, error) {
	team, err := callDemo[[]demo.Member](ctx, "get_team_members", `{"department":%q}`, department)
	over := []map[string]any{}
	for _, person := range team {
		lines, errLines := callDemo[[]demo.Expense](ctx, "get_expenses", `{"employee_id":%q,"quarter":"Q3"}`, person.ID)
		allowed, errLimit := callDemo[demo.Budget](ctx, "get_budget_by_level", `{"level":%q}`, person.Level)
		err = errors.Join(err, errLines, errLimit)
		cents := 0
		for _, line := range lines {
			cents += int(math.Round(line.Amount * 100))
		}
		if cents > allowed.TravelLimit*100 {
			over = append(over, map[string]any{"name": person.Name, "spent": float64(cents) / 100, "limit": allowed.TravelLimit})
		}
	}
	return Scenario{
		Name:    fmt.Sprintf("Budget check, %d people", len(team)),
		Prompt:  "Who in " + department + " is over their travel budget in Q3?",
		Tools:   demo.Tools(),
		Scripts: []string{strings.Replace(script("budget"), "engineering", department, 1)},
		Answer:  over,
	}, err
}

func singleCall(ctx context.Context) (Scenario, error) {
	allowed, err := callDemo[demo.Budget](ctx, "get_budget_by_level", `{"level":%q}`, "staff")
	return Scenario{
		Name:    "One small call",
		Prompt:  "What is the travel budget at the staff level?",
		Tools:   demo.Tools(),
		Scripts: []string{script("single")},
		Answer:  allowed,
	}, err
}

func callDemo[Out any](ctx context.Context, name, argsFormat, value string) (out Out, err error) {
	list := demo.Tools()
	tool := list[slices.IndexFunc(list, func(t tools.Tool) bool { return t.Name == name })]
	result, err := tool.Handler(ctx, fmt.Appendf(nil, argsFormat, value))
	if err == nil {
		err = json.Unmarshal(result, &out)
	}
	return out, err
}
