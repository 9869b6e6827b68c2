package runtime_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	type query struct {
		Employee string `json:"employee"`
	}
	expenses := tools.Func("get_expenses", "List an employee's expenses.", func(_ context.Context, q query) ([]int, error) {
		return []int{100 * len(q.Employee), 25}, nil
	})
	rt := must(runtime.New(runtime.Config{Tools: []tools.Tool{expenses}}))
	defer rt.Close()

	result := must(rt.Eval(context.Background(), `
		const lists = await Promise.all(["Ada", "Grace"].map(employee => tools.get_expenses({employee})))
		lists.flat().reduce((sum, amount) => sum + amount)`))
	fmt.Println(result.Text(), "after", len(result.Calls), "calls")
	// Output: 850 after 2 calls
}

func ExampleSession_Resume() {
	ctx := context.Background()
	type payment struct {
		Amount int `json:"amount"`
	}
	pay := tools.Func("pay", "Pay an invoice.", func(_ context.Context, p payment) (string, error) { return fmt.Sprint("paid ", p.Amount), nil })
	rt := must(runtime.New(runtime.Config{Tools: []tools.Tool{pay}, Policy: bridge.Policy{Ask: []string{"pay"}}}))
	defer rt.Close()
	s := must(rt.Session(ctx, "thread-42"))
	defer s.Close()

	must(s.Eval(ctx, "const amount = 120"))
	paused := must(s.Eval(ctx, "await tools.pay({amount})"))
	call := paused.Pending[0]
	fmt.Println(paused.Status, call.Tool, string(call.Args))
	fmt.Println(must(s.Resume(ctx, runtime.ResumeRequest{Approve: []string{call.ID}})).Text())
	// Output:
	// paused pay {"amount":120}
	// paid 120
}
