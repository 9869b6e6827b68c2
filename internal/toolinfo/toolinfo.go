// Package toolinfo words what a model is told about one tool or one name.
package toolinfo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/declare"
	"github.com/sluice/sluice/internal/names"
	"github.com/sluice/sluice/tools"
)

const (
	maxSuggestions  = 3
	maxSummaryBytes = 160
)

// Spellings returns name, then its snake_case and camelCase forms where they differ.
func Spellings(name string) []string { return names.Spellings(name) }

// Source resolves a source's name in any spelling that the catalog accepts.
func Source(c *tools.Catalog, spelling string) (own string, ok bool) {
	for _, t := range c.Tools() {
		if t.Source == "" {
			continue
		}
		if found, ok := c.Lookup(spelling + "." + t.Name); ok && found.Source == t.Source && found.Name == t.Name {
			return t.Source, true
		}
	}
	return "", false
}

// Nearest returns up to three full names that name may have meant: it may be
// misspelt, lack its source, have the wrong one, or only share words.
func Nearest(c *tools.Catalog, name string) []string {
	source, bare, dotted := strings.Cut(name, ".")
	if !dotted {
		source, bare = "", name
	}
	var near []string
	gaps := map[string]int{}
	for _, t := range c.Tools() {
		gap, ok := names.Gap(bare, t.Name)
		if whole, same := names.Gap(name, t.FullName()); same && whole == 0 {
			gap, ok = 0, true
		} else if t.Source != source {
			gap++
		}
		if ok {
			near, gaps[t.FullName()] = append(near, t.FullName()), gap
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(gaps[a], gaps[b]) })
	if len(near) == 0 {
		return sharingWords(c, bare)
	}
	return near[:min(len(near), maxSuggestions)]
}

// sharingWords returns the best search results for a guessed name that have one of its words in their own.
func sharingWords(c *tools.Catalog, name string) []string {
	var found []string
	words := names.Words(name)
	for _, t := range c.Search(name, maxSuggestions) {
		if slices.ContainsFunc(names.Words(t.Name), func(word string) bool { return slices.Contains(words, word) }) {
			found = append(found, t.FullName())
		}
	}
	return found
}

// Signature returns one short line that shows a tool's arguments.
func Signature(t tools.Tool) string { return declare.Signature(t.FullName(), t.InputSchema) }

// Describe returns a tool's declaration in "javascript" or "python", with the
// types that it needs. Large types lose detail until they fit.
func Describe(t tools.Tool, lang string) string {
	tool := declare.Tool{Source: t.Source, Name: t.Name, Description: t.Description, Input: t.InputSchema, Output: t.OutputSchema}
	if lang == "python" {
		return declare.DescribePython(tool)
	}
	return declare.DescribeTypeScript(tool)
}

// Summary returns the first sentence of a tool's description, on one short line.
func Summary(t tools.Tool) string {
	return names.Clip(names.FirstSentence(t.Description), maxSummaryBytes)
}

// Parameters returns the names of a tool's arguments in the schema's order.
func Parameters(t tools.Tool) []string {
	var list []string
	for _, parameter := range declare.Parameters(t.InputSchema) {
		list = append(list, parameter.Name)
	}
	return list
}
