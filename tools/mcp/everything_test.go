package mcp_test

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/callctx"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/tools/mcp"
)

func TestTheReferenceServer(t *testing.T) {
	script := testenv.NPM(t, "@modelcontextprotocol/server-everything/dist/index.js")
	c := connect(t, mcp.Server{Name: "all", Command: testenv.Node(t), Args: []string{script, "stdio"}})
	c.expect("all.get_sum", `{"a":2,"b":3}`, `"The sum of 2 and 3 is 5."`)

	var call files
	caption, err := c.call(callctx.With(t.Context(), &call), "all.getTinyImage", `{}`)
	if err != nil || len(caption) > 200 || len(call.kept) != 1 || !strings.HasPrefix(call.kept[0], "get-tiny-image.png image/png \x89PNG") {
		t.Errorf("got %.200s, %.50q, %v", caption, call.kept, err)
	}
	if c.warned() != "" {
		t.Error(c.warned())
	}
}
