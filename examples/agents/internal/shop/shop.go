// Package shop is the application behind both example agents: a thousand
// orders, which would crowd a model's context if it had to read them.
package shop

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/tools"
)

// Question is what the agents ask when they are given nothing else.
const Question = "Which region has the highest revenue, and how much is it?"

const ordersPerRegion = 250

var basePrices = map[string]int{"north": 10, "south": 40, "east": 20, "west": 30}

type query struct {
	Region string `json:"region" jsonschema:"enum=north,enum=south,enum=east,enum=west"`
}

type order struct {
	ID      string `json:"id"`
	Dollars int    `json:"dollars"`
}

// Tools returns what the agents' scripts can call.
func Tools() []tools.Tool {
	return []tools.Tool{tools.Func("list_orders", "List a region's orders.", listOrders)}
}

func listOrders(_ context.Context, q query) ([]order, error) {
	orders := make([]order, ordersPerRegion)
	for i := range orders {
		orders[i] = order{ID: fmt.Sprintf("%s-%d", q.Region, i), Dollars: basePrices[q.Region] + i%5}
	}
	return orders, nil
}
