package offer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/tools"
)

const (
	defaultDeclarationBytes = 4 << 10
	// No declaration is shorter, so a catalog of many tools is known to be too
	// large without declaring it.
	minBytesPerTool = 10
	// Some clients cut a description at about 2 KiB. The model is told ahead of
	// declarations that might be cut how to read them anyway.
	uncutDeclarationBytes = 1400
	// A summary's budgets, one for the names of sources and one for those of tools.
	sourceNameBytes = 300
	toolNameBytes   = 800

	lookupHelp = `searchTools("words") gives [{name, summary}]; describeTool(name) gives the declaration.`
)

// describeCatalog declares a small catalog and summarizes a large one.
func describeCatalog(catalog *tools.Catalog, maxBytes int) string {
	list := catalog.Tools()
	maxBytes = cmp.Or(maxBytes, defaultDeclarationBytes)
	if maxBytes < 0 || len(list)*minBytesPerTool <= maxBytes {
		declarations := strings.TrimSpace(sorted(catalog).TypeScript())
		switch {
		case maxBytes >= 0 && len(declarations) > maxBytes:
		case len(declarations) > uncutDeclarationBytes:
			return lookupHelp + "\n" + declarations
		default:
			return declarations
		}
	}
	return "Look tools up first: " + lookupHelp + "\n" + summarize(list)
}

// sorted makes the text independent of the order in which a source lists its
// tools, which can differ between runs and replicas.
func sorted(catalog *tools.Catalog) *tools.Catalog {
	list := slices.SortedFunc(slices.Values(catalog.Tools()), func(a, b tools.Tool) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Name, b.Name))
	})
	if ordered, err := tools.NewCatalog(list...); err == nil {
		return ordered
	}
	return catalog
}

// summarize gives a line to each source, with its tools' names while they fit.
// Small sources come first, so that one huge source does not crowd them out.
func summarize(list []tools.Tool) string {
	names := map[string][]string{}
	for _, tool := range list {
		names[tool.Source] = append(names[tool.Source], tool.Name)
	}
	sources := slices.SortedFunc(maps.Keys(names), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(names[a]), len(names[b])), cmp.Compare(a, b))
	})
	var lines []string
	sourceRoom, toolRoom, unlisted := sourceNameBytes, toolNameBytes, 0
	for _, source := range sources {
		path := strings.TrimSuffix("tools."+source, ".")
		if len(path) > sourceRoom {
			unlisted += len(names[source])
			continue
		}
		sourceRoom -= len(path)
		content := strings.Join(slices.Sorted(slices.Values(names[source])), ", ")
		if len(content) <= toolRoom {
			toolRoom -= len(content)
		} else {
			content = fmt.Sprintf("%d tools", len(names[source]))
		}
		lines = append(lines, path+": "+content)
	}
	if unlisted > 0 {
		lines = append(lines, fmt.Sprintf("and %d more tools", unlisted))
	}
	return strings.Join(lines, "\n")
}
