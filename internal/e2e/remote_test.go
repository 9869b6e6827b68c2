//go:build linux

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const petsSpec = `
openapi: 3.1.0
info: {title: Pets, version: "1"}
paths:
  /pets/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: getPet, responses: {"200": {description: The pet.}}}
    put: {operationId: putPet, responses: {"200": {description: The pet.}}}
    delete: {operationId: dropPet, responses: {"204": {description: Gone.}}}
`

func TestRemoteServersAndAPIsInTheConfigFile(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "remote", Version: "1"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "ping"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "pong"}}}, nil, nil
	})
	mux := http.NewServeMux()
	mux.Handle("/mcp", sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	mux.Handle("/sse", sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil))
	mux.HandleFunc("/v1/pets/{id}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id":%q}`, r.PathValue("id"))
	})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open-sesame" {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	defer site.Close()

	cmd := command(t, nil, "run", "--config", "conf/remote.json", "-e",
		`[await tools.web.ping(), await tools.old.ping(), Object.keys(tools.pets), (await tools.pets.getPet({id: "7"})).id]`)
	cmd.Env, cmd.Stderr = append(cmd.Env, "SITE="+site.URL, "KEY=open-sesame"), t.Output()
	const headers = `"headers": {"Authorization": "Bearer ${KEY}"}`
	for name, content := range map[string]string{"pets.yaml": petsSpec, "remote.json": `{
		"mcpServers": {"web": {"url": "${SITE}/mcp", ` + headers + `}, "old": {"type": "sse", "url": "${SITE}/sse", ` + headers + `}},
		"openapi": {"pets": {"spec": "pets.yaml", "baseUrl": "${SITE}/v1", "methods": ["PUT"], ` + headers + `}}}`,
	} {
		_ = os.Mkdir(filepath.Join(cmd.Dir, "conf"), 0o700)
		if err := os.WriteFile(filepath.Join(cmd.Dir, "conf", name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const want = `["pong","pong",["getPet","putPet"],"7"]` + "\n"
	if out, err := cmd.Output(); err != nil || string(out) != want {
		t.Errorf("got %s, %v; want %s", out, err, want)
	}
}
