package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/sluice/sluice/agent"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

func Example() {
	ctx := context.Background()
	prices := tools.Func("prices", "List all prices.", func(context.Context, struct{}) ([]int, error) {
		return []int{12, 30, 7}, nil
	})
	rt, err := runtime.New(runtime.Config{Tools: []tools.Tool{prices}})
	check(err)
	defer rt.Close()
	kit := agent.New(rt, agent.Options{})

	definitions, err := kit.Definitions(ctx) // these go to the model's API
	check(err)
	fmt.Println(definitions[0].Name)

	// The model answers with a tool call, and the reply goes back to it.
	reply, err := kit.Call(ctx, "run_code", json.RawMessage(`{"code": "Math.max(...await tools.prices())"}`))
	check(err)
	fmt.Println(reply.Text)
	// Output:
	// run_code
	// 30
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
