package cost_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/sluice/sluice/agent/cost"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

func ExampleMeasure() {
	readings := tools.Func("readings", "List the temperatures of a day.", func(context.Context, struct{}) ([]float64, error) {
		return slices.Repeat([]float64{20.5, 21.25}, 5000), nil
	})
	task := cost.Task{
		Prompt: "How warm did it get?",
		Cells:  []runtime.Request{{Code: "(await tools.readings({})).reduce((a, b) => Math.max(a, b))"}},
	}
	c, err := cost.Measure(context.Background(), runtime.Config{Tools: []tools.Tool{readings}}, task, cost.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("calls:", c.Calls, "saves over 95%:", c.Saving() > 0.95)
	// Output: calls: 1 saves over 95%: true
}
