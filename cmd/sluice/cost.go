package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice/sluice/agent/cost"
	"github.com/sluice/sluice/runtime"
)

type costFlags struct {
	*options
	code, prompt, svg string
	prices            cost.Prices
}

func costCommand(o *options) *cobra.Command {
	f := &costFlags{options: o}
	cmd := &cobra.Command{
		Use:   "cost [FILE | - | -e CODE]",
		Short: "Count the tokens that a script takes, against making its calls directly",
		Long: `Count the tokens that a script takes, against making its calls directly.

The script runs once, and its tools are really called. With no script, the built-in scenarios run.
Tokens are those of o200k_base. No model is in the loop.`,
		Example: `  sluice cost
  sluice cost report.js --config mcp.json --price-input 3 --price-cached 0.3 --price-output 15`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.code, "eval", "e", "", "measure `CODE`")
	flags.StringVar(&f.prompt, "prompt", "", "count `TEXT` as the user's request, on both sides")
	flags.Var(textOf(&f.svg), "svg", "also write a chart to `FILE`")
	flags.Var((*price)(&f.prices.Input), "price-input", "price of a million input tokens")
	flags.Var((*price)(&f.prices.CachedInput), "price-cached", "price of a million input tokens that are read again (default --price-input)")
	flags.Var((*price)(&f.prices.Output), "price-output", "price of a million output tokens")
	return cmd
}

func (f *costFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd.Flags()); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	comparisons, err := f.measure(ctx, cmd, args)
	if failure, ok := errors.AsType[*cost.ScriptError](err); ok {
		f.console.say("the script failed, so there is nothing to compare\n%s", printable(failure.Result.Text()))
		return exitFailed
	}
	if err != nil {
		return err
	}
	err = f.print(comparisons)
	if f.svg != "" {
		err = errors.Join(err, os.WriteFile(f.svg, cost.SVG(comparisons), 0o666))
	}
	return err
}

// check finds what it can before any tool is called.
func (f *costFlags) check(flags *pflag.FlagSet) error {
	input, cached, output := flags.Changed("price-input"), flags.Changed("price-cached"), flags.Changed("price-output")
	if (input || cached || output) && (!input || !output) {
		return errors.New("prices need both --price-input and --price-output")
	}
	if !cached {
		f.prices.CachedInput = f.prices.Input
	}
	for _, name := range []string{"session", "artifacts", "trace"} {
		if flags.Changed(name) {
			return fmt.Errorf("--%s does not apply to cost, which only counts a fresh run", name)
		}
	}
	if _, err := os.Stat(filepath.Dir(f.svg)); err != nil {
		return fmt.Errorf("--svg: %w", err)
	}
	return nil
}

func (f *costFlags) measure(ctx context.Context, cmd *cobra.Command, args []string) (_ []cost.Comparison, err error) {
	name := "script"
	switch inline := cmd.Flags().Changed("eval"); {
	case inline && len(args) > 0:
		return nil, fmt.Errorf("give either -e or a file, not both (got %q)", args[0])
	case inline:
	case len(args) == 0 && (len(f.configs) > 0 || f.prompt != ""):
		return nil, errors.New("--config and --prompt need a script to measure; the built-in scenarios have their own tools and prompts")
	case len(args) == 0:
		return cost.MeasureBuiltIn(ctx, cost.Options{})
	default:
		if f.code, err = f.readScript(args[0]); err != nil {
			return nil, err
		}
		if args[0] != "-" {
			name = filepath.Base(args[0])
		}
	}
	comparison, err := f.measureScript(ctx, name)
	return []cost.Comparison{comparison}, err
}

func (f *costFlags) measureScript(ctx context.Context, name string) (cost.Comparison, error) {
	request, err := f.request(f.code)
	if err != nil {
		return cost.Comparison{}, err
	}
	h, err := f.prepare(ctx)
	if err != nil {
		return cost.Comparison{}, err
	}
	defer h.close()
	if err := f.connect(ctx, h); err != nil {
		return cost.Comparison{}, err
	}
	if isTerminal(os.Stdin) && isTerminal(os.Stderr) {
		request.Approve = f.console.approver(readAnswers())
	}
	comparison, err := cost.Measure(ctx, h.config, cost.Task{Name: name, Prompt: f.prompt, Cells: []runtime.Request{request}}, cost.Options{})
	if err == nil && comparison.Calls == 0 {
		f.console.say("the script called no tool, so the direct side is only the definitions and the answer")
	}
	return comparison, err
}

type costRecord struct {
	Scenario     string   `json:"scenario"`
	DirectTokens int      `json:"direct_tokens"`
	SluiceTokens int      `json:"sluice_tokens"`
	DirectPrice  *float64 `json:"direct_price,omitempty"`
	SluicePrice  *float64 `json:"sluice_price,omitempty"`
}

func (f *costFlags) print(comparisons []cost.Comparison) error {
	if !f.json {
		return printText(strings.TrimSuffix(cost.Table(comparisons, f.prices), "\n"))
	}
	records := make([]costRecord, len(comparisons))
	for i, c := range comparisons {
		records[i] = costRecord{Scenario: c.Name, DirectTokens: c.Direct.Total(), SluiceTokens: c.Sluice.Total()}
		if f.prices != (cost.Prices{}) {
			records[i].DirectPrice, records[i].SluicePrice = new(f.prices.Of(c.Direct)), new(f.prices.Of(c.Sluice))
		}
	}
	f.console.say("%s", cost.Caveat)
	return printJSON(records)
}

// price is the value of a --price flag.
type price float64

func (p *price) Type() string   { return "PRICE" }
func (p *price) String() string { return strconv.FormatFloat(float64(*p), 'f', -1, 64) }

func (p *price) Set(text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || value < 0 || math.IsNaN(value) || math.IsInf(value, 0) {
		return errors.New("want a number that is not negative, such as 0.3")
	}
	*p = price(value)
	return nil
}
