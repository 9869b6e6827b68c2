package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/sluice/sluice/tools"
)

// Bounds on one server's list of tools.
const (
	maxTools     = 10_000
	maxPages     = 1000
	maxListBytes = 64 << 20
)

// list asks the server for its tools, starting it if need be.
func (u *upstream) list(ctx context.Context) ([]tools.Tool, error) {
	list, err := u.listOnce(ctx)
	if errors.Is(err, errSessionOver) {
		return u.listOnce(ctx)
	}
	return list, err
}

func (u *upstream) listOnce(ctx context.Context) ([]tools.Tool, error) {
	l, err := u.connected(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, u.client.config.StartTimeout)
	defer cancel()
	entries, err := u.pages(ctx, l)
	switch {
	case err == nil:
		return u.convert(entries), nil
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("it did not list its tools within %v", u.client.config.StartTimeout)
	case errors.Is(err, errSessionOver):
		return nil, err
	case offersNoTools(l):
		return nil, nil
	}
	return nil, fmt.Errorf("listing its tools: %w", l.explain(err))
}

// offersNoTools is asked only after a listing fails: some servers have tools and do not say so.
func offersNoTools(l *link) bool {
	capabilities := l.session.InitializeResult().Capabilities
	return !l.broken() && (capabilities == nil || capabilities.Tools == nil)
}

// pages gathers the list's entries. A list without end is cut, with a warning.
func (u *upstream) pages(ctx context.Context, l *link) ([]gjson.Result, error) {
	var entries []gjson.Result
	cursor, size, seen := "", 0, map[string]bool{}
	for {
		page, err := l.request(ctx, func(ctx context.Context) (any, error) {
			return l.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		})
		if err != nil {
			return nil, err
		}
		entries = append(entries, page.Get("tools").Array()...)
		size += len(page.Raw)
		cursor = page.Get("nextCursor").String()
		if cursor == "" && len(entries) <= maxTools {
			return entries, nil
		}
		if seen[cursor] || len(seen)+1 >= maxPages || len(entries) >= maxTools || size > maxListBytes {
			entries = entries[:min(len(entries), maxTools)]
			u.client.warn(fmt.Errorf("server %s: its list of tools is endless or too long, and was cut after %d entries", u.server.Name, len(entries)))
			return entries, nil
		}
		seen[cursor] = true
	}
}

// convert makes tools of a list's entries. A bad entry affects only itself.
func (u *upstream) convert(entries []gjson.Result) []tools.Tool {
	var list []tools.Tool
	seen, dropped := map[string]bool{}, 0
	for _, entry := range entries {
		name := entry.Get("name").Str
		if name == "" || seen[name] {
			dropped++
			continue
		}
		seen[name] = true
		list = append(list, u.mend(u.tool(name, entry)))
	}
	if dropped > 0 {
		u.client.warn(fmt.Errorf("server %s: left out %d tools whose name is missing or repeated", u.server.Name, dropped))
	}
	return list
}

func (u *upstream) tool(name string, entry gjson.Result) tools.Tool {
	hints := entry.Get("annotations")
	readOnly := hints.Get("readOnlyHint").Type == gjson.True
	tool := tools.Tool{
		Name:         name,
		Source:       u.server.Name,
		Description:  cmp.Or(entry.Get("description").Str, entry.Get("title").Str, hints.Get("title").Str),
		InputSchema:  schema(entry.Get("inputSchema")),
		OutputSchema: schema(entry.Get("outputSchema")),
		Annotations: tools.Annotations{
			ReadOnly:       readOnly,
			Idempotent:     readOnly || hints.Get("idempotentHint").Type == gjson.True,
			NonDestructive: readOnly || hints.Get("destructiveHint").Type == gjson.False,
			ClosedWorld:    hints.Get("openWorldHint").Type == gjson.False,
		},
		Handler: u.handler(name),
	}
	if access := u.client.config.Access; access != nil {
		tool.Access = access(tool)
	}
	return tool
}

func schema(value gjson.Result) json.RawMessage {
	if value.Type == gjson.Null {
		return nil
	}
	return json.RawMessage(value.Raw)
}

// mend drops the schemas that a catalog would refuse. The tool stays usable,
// since its server checks arguments too.
func (u *upstream) mend(tool tools.Tool) tools.Tool {
	_, err := tools.NewCatalog(tool)
	if err == nil {
		return tool
	}
	u.client.warn(fmt.Errorf("server %s: a bad schema is ignored: %w", u.server.Name, err))
	withoutOutput, withoutInput := tool, tool
	withoutOutput.OutputSchema, withoutInput.InputSchema = nil, nil
	for _, candidate := range []tools.Tool{withoutOutput, withoutInput} {
		if _, err := tools.NewCatalog(candidate); err == nil {
			return candidate
		}
	}
	tool.InputSchema, tool.OutputSchema = nil, nil
	return tool
}
