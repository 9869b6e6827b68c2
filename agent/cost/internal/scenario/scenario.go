// Package scenario holds the built-in tasks of package cost: tools over
// invented data, the scripts that a model would write, and the right answers,
// which Go works out from the data without running a script.
package scenario

import (
	"context"
	"embed"
	"errors"
	"math/rand/v2"
	"strings"

	"github.com/sluice/sluice/tools"
)

// The scripts have no comments, since each of their tokens is counted.
//
//go:embed scripts/*.js
var scripts embed.FS

// Scenario is one task.
type Scenario struct {
	Name   string
	Prompt string
	Tools  []tools.Tool
	// Scripts run one a turn.
	Scripts []string
	// Answer is the last script's value, before it is made JSON.
	Answer any
}

// All returns the scenarios, which are the same on every run.
func All(ctx context.Context) ([]Scenario, error) {
	twenty, errTwenty := budget(ctx, "engineering")
	eight, errEight := budget(ctx, "sales")
	one, errOne := singleCall(ctx)
	return []Scenario{twenty, eight, documents(), join(), largeCatalog(), one}, errors.Join(errTwenty, errEight, errOne)
}

func script(name string) string {
	code, err := scripts.ReadFile("scripts/" + name + ".js")
	if err != nil {
		panic(err) // the name is a constant of this package
	}
	return strings.TrimSpace(strings.ReplaceAll(string(code), "\r\n", "\n"))
}

func from(source string, tool tools.Tool) tools.Tool {
	tool.Source = source
	return tool
}

// dice reads PCG directly, whose sequence is the same in every Go release.
type dice struct{ *rand.PCG }

func newDice(seed uint64) dice { return dice{rand.NewPCG(seed, seed)} }

func (d dice) below(n int) int { return int(d.Uint64()>>33) % n }

func (d dice) pick(words []string) string { return words[d.below(len(words))] }
