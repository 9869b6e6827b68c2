package mcp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sluice/sluice/internal/mcpfixture"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools/mcp"
)

func Example() {
	ctx := context.Background()
	program, args := mcpfixture.Command() // any MCP server's command line

	servers, err := mcp.Connect(ctx, mcp.Config{Servers: []mcp.Server{{Name: "crm", Command: program, Args: args}}})
	if err != nil {
		log.Fatal(err)
	}
	defer servers.Close()

	rt, err := runtime.New(runtime.Config{CatalogFor: servers.Catalog})
	if err != nil {
		log.Panic(err)
	}
	defer rt.Close()

	res, err := rt.Eval(ctx, `(await tools.crm.rows({n: 1000})).filter(row => row.status === "open").length`)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(res.Text())
	// Output: 250
}
