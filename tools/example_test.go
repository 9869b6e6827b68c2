package tools_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sluice/sluice/tools"
)

func Example() {
	type Query struct {
		Customer string `json:"customer"`
		State    string `json:"state,omitempty" jsonschema:"enum=paid,enum=due"`
	}
	type Invoice struct {
		Total float64 `json:"total"`
	}
	find := tools.Func("find_invoices", "List a customer's invoices.",
		func(context.Context, Query) ([]Invoice, error) { return []Invoice{{Total: 12.5}}, nil })

	catalog, err := tools.NewCatalog(find)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(catalog.TypeScript())
	fmt.Println(catalog.Validate("findInvoices", []byte(`{"customer": "Ada", "state": "open"}`)))
	// Output:
	// declare const tools: {
	//   /** List a customer's invoices. */
	//   find_invoices(args: {customer: string, state?: "paid" | "due"}): Promise<{total: number}[]>;
	// };
	// state: want "paid" | "due", got "open"
}
