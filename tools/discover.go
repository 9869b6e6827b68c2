package tools

import (
	"github.com/sluice/sluice/internal/declare"
	"github.com/sluice/sluice/internal/search"
)

// Search ranks the tools by how well their names, descriptions and parameters
// match words, and returns the best limit of them; all matches when limit is
// not positive. With no words, every tool matches.
func (c *Catalog) Search(words string, limit int) []Tool {
	if c == nil || c.index == nil {
		return nil
	}
	var found []Tool
	for _, i := range c.index().Rank(words, func(i int) bool { return !c.hidden[i] }) {
		if found = append(found, c.entries[i].Tool); len(found) == limit {
			break
		}
	}
	return found
}

func (c *Catalog) buildIndex() *search.Index {
	documents := make([]search.Document, len(c.entries))
	for i, e := range c.entries {
		documents[i] = search.Document{Source: e.Source, Name: e.Name, Description: e.Description, Schema: e.InputSchema}
	}
	return search.NewIndex(documents)
}

// TypeScript returns the declaration of the global "tools" that a script sees.
func (c *Catalog) TypeScript() string { return declare.TypeScript(c.declarations()) }

// Python returns stubs for the "tools" object that a Python cell sees.
func (c *Catalog) Python() string { return declare.Python(c.declarations()) }

func (c *Catalog) declarations() []declare.Tool {
	var list []declare.Tool
	for _, t := range c.Tools() {
		list = append(list, declare.Tool{
			Source: t.Source, Name: t.Name, Description: t.Description, Input: t.InputSchema, Output: t.OutputSchema,
			Answers: func(spelling string) bool {
				e := c.find(spelling)
				return e != nil && e.Source == t.Source && e.Name == t.Name
			},
		})
	}
	return list
}
