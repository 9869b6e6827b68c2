package gate

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/jsontext"
	"github.com/sluice/sluice/internal/pattern"
	"github.com/sluice/sluice/internal/toolinfo"
	"github.com/sluice/sluice/tools"
)

const (
	searchHits    = 8
	maxSearchText = 1 << 10
	listedNames   = 8
)

// Permits reports whether the policy's lists let the tool exist.
func Permits(policy bridge.Policy, tool tools.Tool, catalog *tools.Catalog) bool {
	return (len(policy.Allow) == 0 || pattern.Grants(policy.Allow, tool, catalog)) && !pattern.Restricts(policy.Deny, tool, catalog)
}

// MayAsk reports whether the policy can require approval for some call.
func MayAsk(policy bridge.Policy) bool {
	return len(policy.Ask) > 0 || policy.AskUnlessReadOnly || policy.Decide != nil
}

func (g *Gate) sees(tool tools.Tool) bool {
	reachable := tool.Access == tools.Both || (tool.Access == tools.Direct) == g.cfg.Direct
	return reachable && Permits(g.cfg.Policy, tool, g.cfg.Catalog)
}

// Tools returns the tools that exist for this cell.
func (g *Gate) Tools() *tools.Catalog { return g.visible() }

// Lookup finds one of the cell's tools by its full name in any spelling.
func (g *Gate) Lookup(name string) (tools.Tool, bool) {
	tool, ok := g.cfg.Catalog.Lookup(name)
	if !ok || !g.sees(tool) {
		return tools.Tool{}, false
	}
	return tool, true
}

// Members returns the own names under a source, or with "" the sources and the tools that have none.
func (g *Gate) Members(source string) []string {
	var names []string
	for _, tool := range g.Tools().Tools() {
		if tool.Source == source {
			names = append(names, tool.Name)
		} else if source == "" && !slices.Contains(names, tool.Source) {
			names = append(names, tool.Source)
		}
	}
	return names
}

// Unknown returns the message for a name that is no tool of this cell. It
// reads the same for a hidden tool as for one that never existed.
func (g *Gate) Unknown(name string) string {
	name = clip(name, maxToolName)
	message := "no tool " + name
	if nearest := toolinfo.Nearest(g.Tools(), name); len(nearest) > 0 {
		return message + "; did you mean " + strings.Join(nearest, ", ") + "?"
	}
	all := g.Tools().Tools()
	switch {
	case len(all) == 0:
		return message + "; there are no tools"
	case len(all) > listedNames:
		return message + "; find one with searchTools(words)"
	}
	var names []string
	for _, tool := range all {
		names = append(names, tool.FullName())
	}
	return message + "; there are: " + strings.Join(names, ", ")
}

// Search returns [{name, summary}] for the tools that best fit the words.
func (g *Gate) Search(words string) json.RawMessage {
	out := []byte{'['}
	for i, tool := range g.Tools().Search(clip(words, maxSearchText), searchHits) {
		if i > 0 {
			out = append(out, ',')
		}
		out = jsontext.AppendString(append(out, `{"name":`...), tool.FullName())
		out = jsontext.AppendString(append(out, `,"summary":`...), toolinfo.Summary(tool))
		out = append(out, '}')
	}
	return append(out, ']')
}

// Describe returns a tool's declaration, and the shape that it was seen to
// return when it declares none.
func (g *Gate) Describe(name, lang string) (string, error) {
	tool, ok := g.Lookup(name)
	if !ok {
		tool, ok = g.Lookup(strings.TrimPrefix(name, "tools."))
	}
	if !ok {
		return "", errors.New(g.Unknown(name))
	}
	text := toolinfo.Describe(tool, lang)
	for _, shape := range g.Shapes() {
		if shape.Tool == tool.FullName() {
			comment := "// "
			if lang == "python" {
				comment = "# "
			}
			text = strings.TrimRight(text, "\n") + "\n" + comment + "has returned " + shape.Shape
		}
	}
	return text, nil
}
