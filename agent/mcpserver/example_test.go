package mcpserver_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/agent/mcpserver"
	"github.com/sluice/sluice/runtime"
)

func Example() {
	server, err := mcpserver.New(runtime.Config{}, mcpserver.Options{})
	check(err)
	defer server.Close()
	handler, err := server.Handler(mcpserver.HTTPOptions{})
	check(err)
	web := httptest.NewServer(handler)
	defer web.Close()

	ctx := context.Background()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "example"}, nil).Connect(ctx, &mcp.StreamableClientTransport{Endpoint: web.URL}, nil)
	check(err)
	defer client.Close()
	for _, code := range []string{"let n = 6; n", "n * 7"} {
		result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: "run_code", Arguments: map[string]any{"code": code, "session": "chat"}})
		check(err)
		fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	}
	// Output:
	// 6
	// 42
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
