// Package cost counts the tokens that a task takes with Sluice, against those
// that the same tool calls would take if a model made them directly.
//
// The scripts really run, but no model is in the loop. Each side is the
// conversation of a model that makes no mistake and does not think aloud, so
// the figures are not those of a live run.
package cost

import (
	"context"
	"errors"
	"fmt"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/sluice/sluice/runtime"
)

// Tokenizer counts the tokens of a text.
type Tokenizer interface {
	Count(text string) (int, error)
}

// Options configures a measurement. The zero value is ready to use.
type Options struct {
	// Tokenizer counts both sides. Nil means o200k_base, which is loaded at its first use.
	Tokenizer Tokenizer
}

// Task is some work, and the scripts that a model would write for it.
type Task struct {
	// Name labels the comparison.
	Name string
	// Prompt is what the user asks. It may be empty.
	Prompt string
	// Cells are the scripts, one a turn, each run from a fresh state. What the
	// last one shows is the answer on both sides. When there is only one and the
	// catalog is too large to declare, turns that look its tools up are added.
	Cells []runtime.Request
}

// Comparison is one task's tokens on both sides.
type Comparison struct {
	Name   string
	Direct Tally
	Sluice Tally
	// Calls is how many tool calls were sent.
	Calls int
}

// Saving returns the share of the direct side's tokens that Sluice saves. It is negative for a loss.
func (c Comparison) Saving() float64 {
	return 1 - float64(c.Sluice.Total())/float64(max(1, c.Direct.Total()))
}

// Tally is the tokens of one conversation, in which each turn reads all that came before it.
type Tally struct {
	// Turns is how often the model is asked, the final answer included.
	Turns int
	// Input is read for the first time: the definitions, the prompt, the
	// results, and the model's own calls when they come back as history.
	Input int
	// Cached is read again on a later turn, so a prompt cache could serve it.
	Cached int
	// Output is written by the model: calls, code and the answer.
	Output int
}

// Total returns all the tokens read and written.
func (t Tally) Total() int { return t.Input + t.Cached + t.Output }

// Prices are for a million tokens, in any one currency.
type Prices struct {
	Input, CachedInput, Output float64
}

// Of returns the price of a conversation whose cache never misses.
func (p Prices) Of(t Tally) float64 {
	return (float64(t.Input)*p.Input + float64(t.Cached)*p.CachedInput + float64(t.Output)*p.Output) / 1e6
}

// ScriptError says that a cell failed, so that there is nothing to compare.
type ScriptError struct {
	Result *runtime.Result
}

// Error returns what the model would have read.
func (e *ScriptError) Error() string { return "the script failed: " + e.Result.Text() }

// Measure runs the task once, on a runtime that it makes from config, and
// counts both sides. The tools are really called, effects included. A cell
// cannot pause: a call that needs approval needs an approver.
func Measure(ctx context.Context, config runtime.Config, task Task, opts Options) (Comparison, error) {
	if len(task.Cells) == 0 {
		return Comparison{}, errors.New("cost: the task has no cells")
	}
	run, err := perform(ctx, config, task)
	if err != nil {
		return Comparison{}, err
	}
	return run.compare(ctx, opts)
}

func (r *run) compare(ctx context.Context, opts Options) (c Comparison, err error) {
	if opts.Tokenizer == nil {
		opts.Tokenizer = codec.NewO200kBase()
	}
	c.Name, c.Calls = r.task.Name, len(r.calls)
	if c.Direct, err = r.direct().tally(ctx, opts.Tokenizer); err == nil {
		c.Sluice, err = r.sluice().tally(ctx, opts.Tokenizer)
	}
	if err != nil {
		return Comparison{}, fmt.Errorf("counting tokens: %w", err)
	}
	return c, nil
}
