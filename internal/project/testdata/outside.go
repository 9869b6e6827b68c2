// A program of a module outside the checkout.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

type input struct {
	N int `json:"n"`
}

func main() {
	double := tools.Func("double", "Double a number.", func(_ context.Context, in input) (int, error) { return 2 * in.N, nil })
	rt, err := runtime.New(runtime.Config{Tools: []tools.Tool{double}})
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()
	res, err := rt.Eval(context.Background(), `Promise.all([1, 2, 3].map(n => tools.double({n})))`)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Text())
}
