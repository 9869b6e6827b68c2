// Embed registers a Go function as a tool and runs a script that calls it.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

type query struct {
	Item string `json:"item"`
}

const script = `
const items = ["bolt", "nut", "washer"];
const counts = await Promise.all(items.map(item => tools.in_stock({item})));
items.filter((item, i) => counts[i] < 10)`

func main() {
	stock := map[string]int{"bolt": 120, "nut": 4, "washer": 0}
	inStock := tools.Func("in_stock", "Count an item in the warehouse.",
		func(_ context.Context, in query) (int, error) { return stock[in.Item], nil })

	rt, err := runtime.New(runtime.Config{Tools: []tools.Tool{inStock}})
	if err != nil {
		log.Fatal(err)
	}
	res, err := rt.Eval(context.Background(), script)
	_ = rt.Close()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Text()) // ["nut","washer"]
}
