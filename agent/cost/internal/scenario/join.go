package scenario

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/sluice/sluice/tools"
)

const pageSize = 200

type customer struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Region string `json:"region"`
	Owner  string `json:"owner"`
}

type invoice struct {
	ID         string `json:"id"`
	CustomerID string `json:"customer_id"`
	Due        string `json:"due"`
	Amount     int    `json:"amount"`
}

type pageQuery struct {
	Cursor string `json:"cursor,omitempty"`
}

type page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty"`
}

// join is 600 customers in one source and 1,000 unpaid invoices in another.
func join() Scenario {
	owners := []string{"Ana", "Boris", "Carmen", "Dev", "Elif", "Farid", "Greta", "Hugo", "Ines", "Jonas", "Keiko", "Liam"}
	d := newDice(2)
	customers := make([]customer, 600)
	for i := range customers {
		name := d.pick([]string{"Alder", "Birch", "Cedar", "Maple", "Rowan"}) + " " + d.pick([]string{"Foods", "Labs", "Freight", "Media"})
		customers[i] = customer{fmt.Sprintf("C%03d", i), name, d.pick([]string{"Americas", "Europe", "Asia"}), d.pick(owners)}
	}
	invoices, owed := make([]invoice, 1000), map[string]int{}
	for i := range invoices {
		debtor := customers[d.below(len(customers))]
		invoices[i] = invoice{fmt.Sprintf("I%04d", i), debtor.ID, fmt.Sprintf("2025-%02d-%02d", 1+d.below(12), 1+d.below(28)), 50 + d.below(9000)}
		owed[debtor.Owner] += invoices[i].Amount
	}
	var top [][]any
	for _, owner := range slices.SortedFunc(maps.Keys(owed), func(a, b string) int { return cmp.Compare(owed[b], owed[a]) })[:5] {
		top = append(top, []any{owner, owed[owner]})
	}
	return Scenario{
		Name:   "Paged join of two sources",
		Prompt: "Which five account owners have the most money in unpaid invoices?",
		Tools: []tools.Tool{
			from("crm", paged("list_customers", "List customers, 200 a page.", customers)),
			from("billing", paged("list_unpaid_invoices", "List unpaid invoices, 200 a page.", invoices)),
		},
		Scripts: []string{script("join")},
		Answer:  top,
	}
}

// paged serves items behind opaque cursors.
func paged[T any](name, description string, items []T) tools.Tool {
	pages, cursor := map[string]page[T]{}, ""
	for chunk := range slices.Chunk(items, pageSize) {
		next := fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(name+cursor)))
		if (len(pages)+1)*pageSize >= len(items) {
			next = ""
		}
		pages[cursor], cursor = page[T]{chunk, next}, next
	}
	return tools.Func(name, description, func(_ context.Context, in pageQuery) (page[T], error) {
		found, ok := pages[in.Cursor]
		if !ok {
			return found, fmt.Errorf("no cursor %q", in.Cursor)
		}
		return found, nil
	})
}
