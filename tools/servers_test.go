package tools_test

import (
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/typecheck"
	"github.com/sluice/sluice/tools/mcp"
)

func TestDeclarationsOfRealServersCompile(t *testing.T) {
	node := testenv.Node(t)
	client, err := mcp.Connect(t.Context(), mcp.Config{Servers: []mcp.Server{
		{Name: "everything", Command: node, Args: []string{testenv.NPM(t, "@modelcontextprotocol/server-everything/dist/index.js")}},
		{Name: "files", Command: node, Args: []string{testenv.NPM(t, "@modelcontextprotocol/server-filesystem/dist/index.js"), t.TempDir()}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	catalog := catalogOf(t, client.Tools()...)
	typecheck.TypeScript(t, catalog.TypeScript(), `
		const text: string = (await tools.files.read_text_file({path: "a.txt", head: 3})).content;
		await tools.files.edit_file({path: "a.txt", edits: [{oldText: "a", newText: "b"}]});
		await tools.everything["get-sum"]({a: 1, b: 2});
		// @ts-expect-error: the message is required
		await tools.everything.echo({});`)
	typecheck.Python(t, catalog.Python())
}
