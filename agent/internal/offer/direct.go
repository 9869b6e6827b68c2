package offer

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

// What the model vendors' APIs all accept in a tool's name.
const maxNameBytes = 64

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// NoTool is the error for a name that is not offered. It wraps a [Mistake].
type NoTool struct{ Mistake }

// Unwrap returns the mistake.
func (e NoTool) Unwrap() error { return e.Mistake }

type directTool struct {
	name string
	tool tools.Tool
}

// directTools names the tools that the model may call itself. Tools whose
// names collide all get a suffix, so that a name never passes from one tool to
// another as the catalog grows.
func directTools(catalog *tools.Catalog) []directTool {
	var list []directTool
	uses := map[string]int{RunCode: 1}
	for _, tool := range catalog.Tools() {
		if tool.Access != tools.FromCode {
			name := notInName.ReplaceAllString(tool.FullName(), "_")
			list = append(list, directTool{name, tool})
			uses[name]++
		}
	}
	for i, d := range list {
		if uses[d.name] > 1 || len(d.name) > maxNameBytes {
			sum := sha256.Sum256([]byte(d.tool.FullName()))
			suffix := fmt.Sprintf("_%x", sum[:4])
			list[i].name = d.name[:min(len(d.name), maxNameBytes-len(suffix))] + suffix
		}
	}
	slices.SortFunc(list, func(a, b directTool) int { return strings.Compare(a.name, b.name) })
	return list
}

// objectSchema gives schema the top-level "type": "object" that the vendors'
// APIs and MCP insist on. Arguments are always an object, so it loses nothing.
func objectSchema(schema json.RawMessage) json.RawMessage {
	var keywords map[string]json.RawMessage
	if json.Unmarshal(schema, &keywords) != nil || keywords == nil {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	if string(keywords["type"]) == `"object"` {
		return slices.Clone(schema)
	}
	keywords["type"] = json.RawMessage(`"object"`)
	typed, _ := json.Marshal(keywords) // every value was JSON a moment ago
	return typed
}

// CallDirect calls the direct tool that is offered under name.
func CallDirect(ctx context.Context, rt *runtime.Runtime, name string, args json.RawMessage, approve bridge.Approver) (*runtime.Result, error) {
	caps, err := rt.Capabilities(ctx)
	if err != nil {
		return nil, err
	}
	if len(args) == 0 || string(args) == "null" {
		args = json.RawMessage("{}")
	}
	for _, d := range directTools(caps.Tools) {
		if d.name == name {
			return rt.Call(ctx, runtime.CallRequest{Tool: d.tool.FullName(), Args: args, Approve: approve})
		}
	}
	if tool, ok := caps.Tools.Lookup(name); ok && tool.Access != tools.Direct {
		return nil, NoTool{Mistake(fmt.Sprintf("%s is called from a script: use run_code", tool.FullName()))}
	}
	return nil, NoTool{Mistake(fmt.Sprintf("no tool %.80q; use run_code", name))}
}
