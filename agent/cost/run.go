package cost

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/sluice/sluice/agent"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/runtime"
)

// run is what happened when a task was performed.
type run struct {
	task              Task
	definitions       []agent.Definition
	directDefinitions []agent.Definition
	cells             []exchange
	calls             []*call
	answer            *runtime.Result
}

func perform(ctx context.Context, config runtime.Config, task Task) (*run, error) {
	recording := &recorder{running: map[string]*call{}}
	config.Hooks = recording.around(config.Hooks)
	config.Store, config.AutoSave, config.SessionTTL = nil, false, 0 // a measurement leaves stored sessions alone
	rt, err := runtime.New(config)
	if err != nil {
		return nil, err
	}
	defer rt.Close()
	r := &run{task: task}
	if err := r.define(ctx, rt); err != nil {
		return nil, err
	}
	for _, cell := range task.Cells {
		if r.answer, err = runCell(ctx, rt, cell); err != nil {
			return nil, err
		}
		r.cells = append(r.cells, cellExchange(cell, r.answer))
	}
	r.calls = recording.finish()
	if len(task.Cells) == 1 && len(r.calls) > 0 {
		return r, r.addLookups(ctx, rt)
	}
	return r, nil
}

func (r *run) define(ctx context.Context, rt *runtime.Runtime) error {
	caps, err := rt.Capabilities(ctx)
	if err != nil {
		return err
	}
	if r.directDefinitions, err = offerDirectly(caps); err != nil {
		return err
	}
	r.definitions, err = agent.New(rt, agent.Options{}).Definitions(ctx)
	return err
}

func runCell(ctx context.Context, rt *runtime.Runtime, cell runtime.Request) (*runtime.Result, error) {
	result, err := rt.Run(ctx, cell)
	if err == nil && result.Status != runtime.StatusOK {
		return nil, &ScriptError{result}
	}
	return result, err
}

func cellExchange(cell runtime.Request, result *runtime.Result) exchange {
	input := `{"code":` + quoted(cell.Code)
	if !slices.Contains([]string{"", "javascript", "js", "typescript", "ts"}, strings.ToLower(cell.Lang)) {
		input += `,"language":` + quoted(cell.Lang)
	}
	return exchange{agent.RunCode, json.RawMessage(input + "}"), result.Text()}
}

// addLookups charges a script for what its author knew and a model would not.
// Unless the catalog is declared, the model searches for each tool that the
// description does not name, and then reads the declarations.
func (r *run) addLookups(ctx context.Context, rt *runtime.Runtime) error {
	offered := r.definitions[0].Description
	declared, err := agent.New(rt, agent.Options{MaxDeclarationBytes: limits.Unlimited}).Definitions(ctx)
	if err != nil || declared[0].Description == offered {
		return err
	}
	var searches, descriptions []string
	for _, tool := range r.toolsCalled() {
		if !strings.Contains(offered, tool[strings.LastIndex(tool, ".")+1:]) {
			searches = append(searches, "searchTools("+quoted(strings.NewReplacer(".", " ", "_", " ").Replace(tool))+")")
		}
		descriptions = append(descriptions, "describeTool("+quoted(tool)+")")
	}
	var lookups []exchange
	for _, questions := range [][]string{searches, descriptions} {
		if len(questions) == 0 {
			continue
		}
		cell := runtime.Request{Code: "await Promise.all([" + strings.Join(questions, ", ") + "])"}
		cell.Limits.MaxResultBytes = limits.Unlimited // what is cut off would take the model further turns to read
		result, err := runCell(ctx, rt, cell)
		if err != nil {
			return err
		}
		lookups = append(lookups, cellExchange(cell, result))
	}
	r.cells = append(lookups, r.cells...)
	return nil
}

func (r *run) toolsCalled() (names []string) {
	for _, c := range r.calls {
		names = append(names, c.tool)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// sluice returns the conversation of a model that is offered run_code.
func (r *run) sluice() conversation {
	c := conversation{definitions: r.definitions, prompt: r.task.Prompt, answer: r.answer.Text()}
	for _, cell := range r.cells {
		c.turns = append(c.turns, []exchange{cell})
	}
	return c
}
