// Package pattern matches a policy's globs against tools.
package pattern

import (
	"slices"

	"github.com/tidwall/match"

	"github.com/sluice/sluice/internal/toolinfo"
	"github.com/sluice/sluice/tools"
)

// Grants reports whether a glob names the tool in a spelling that it answers
// to. An ambiguous spelling grants nothing.
func Grants(globs []string, tool tools.Tool, catalog *tools.Catalog) bool {
	return Matches(globs, tool, func(spelling string) bool {
		owner, ok := catalog.Lookup(spelling)
		return ok && owner.FullName() == tool.FullName()
	})
}

// Restricts reports whether a glob names the tool in a spelling that no other
// tool answers to. An ambiguous spelling restricts every tool that it could mean.
func Restricts(globs []string, tool tools.Tool, catalog *tools.Catalog) bool {
	return Matches(globs, tool, func(spelling string) bool {
		owner, ok := catalog.Lookup(spelling)
		return !ok || owner.FullName() == tool.FullName()
	})
}

// Matches reports whether a glob fits the tool's own name, or another of its
// spellings that counts.
func Matches(globs []string, tool tools.Tool, counts func(spelling string) bool) bool {
	if len(globs) == 0 {
		return false
	}
	fits := func(name string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { return glob == name || match.Match(name, glob) })
	}
	if fits(tool.FullName()) {
		return true
	}
	sources := []string{""}
	if tool.Source != "" {
		sources = toolinfo.Spellings(tool.Source)
	}
	for _, name := range toolinfo.Spellings(tool.Name) {
		for _, source := range sources {
			if spelling := (tools.Tool{Source: source, Name: name}).FullName(); fits(spelling) && counts(spelling) {
				return true
			}
		}
	}
	return false
}
