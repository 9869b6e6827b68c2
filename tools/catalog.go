package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sluice/sluice/internal/names"
	"github.com/sluice/sluice/internal/search"
	"github.com/sluice/sluice/internal/validate"
)

// Catalog is a checked, immutable set of tools, safe for concurrent use. A nil
// or zero Catalog is empty.
type Catalog struct {
	// A filtered catalog shares everything but hidden with the one it came from.
	entries []entry
	byName  map[string]int // every accepted spelling of a full name
	index   func() *search.Index
	hidden  []bool
}

type entry struct {
	Tool
	input *validate.Schema
}

// NewCatalog checks the tools and gathers them. It fails on a tool with no name
// or handler, a bad schema, a duplicate name, and a tool named like a source.
func NewCatalog(list ...Tool) (*Catalog, error) {
	c := &Catalog{entries: make([]entry, len(list)), byName: map[string]int{}, hidden: make([]bool, len(list))}
	sources := map[string]bool{}
	for i, tool := range list {
		input, err := tool.check()
		if err != nil {
			return nil, fmt.Errorf("tool %q: %w", tool.FullName(), err)
		}
		if _, taken := c.byName[tool.FullName()]; taken {
			return nil, fmt.Errorf("tool %q: duplicate name", tool.FullName())
		}
		c.entries[i], c.byName[tool.FullName()], sources[tool.Source] = entry{tool, input}, i, true
	}
	for _, tool := range list {
		if tool.Source == "" && sources[tool.Name] {
			return nil, fmt.Errorf("tool %q: a source has the same name", tool.Name)
		}
	}
	c.addSpellings()
	c.index = sync.OnceValue(c.buildIndex)
	return c, nil
}

func (t Tool) check() (*validate.Schema, error) {
	switch {
	case t.err != nil:
		return nil, t.err
	case t.Name == "":
		return nil, errors.New("no name")
	case t.Handler == nil:
		return nil, errors.New("no handler")
	case t.Access < FromCode || t.Access > Both:
		return nil, fmt.Errorf("unknown Access %d", t.Access)
	case len(t.OutputSchema) > 0 && !isSchema(t.OutputSchema):
		return nil, errors.New("bad output schema: not a JSON object")
	}
	input, err := validate.Compile(t.InputSchema)
	if err != nil {
		return nil, fmt.Errorf("bad input schema: %w", err)
	}
	return input, nil
}

func isSchema(text []byte) bool {
	return json.Valid(text) && bytes.ContainsAny(bytes.TrimSpace(text)[:1], "{tf")
}

// addSpellings adds the other spellings of each full name that can mean only one tool.
func (c *Catalog) addSpellings() {
	members := map[string][]string{} // by source; the top level, "", holds the sources too
	for _, e := range c.entries {
		if e.Source != "" && members[e.Source] == nil {
			members[""] = append(members[""], e.Source)
		}
		members[e.Source] = append(members[e.Source], e.Name)
	}
	accepted := map[string]map[string][]string{}
	for source, list := range members {
		accepted[source] = names.Accepted(list)
	}
	claims := map[string][]int{}
	for i, e := range c.entries {
		sources := []string{""}
		if e.Source != "" {
			sources = accepted[""][e.Source]
		}
		for _, source := range sources {
			for _, name := range accepted[e.Source][e.Name] {
				full := Tool{Source: source, Name: name}.FullName()
				claims[full] = append(claims[full], i)
			}
		}
	}
	for full, owners := range claims {
		if len(owners) == 1 {
			c.byName[full] = owners[0]
		}
	}
}

// Tools returns the tools in the order in which they were given.
func (c *Catalog) Tools() []Tool {
	if c == nil {
		return nil
	}
	list := make([]Tool, 0, len(c.entries))
	for i := range c.entries {
		if !c.hidden[i] {
			list = append(list, c.entries[i].Tool)
		}
	}
	return list
}

// Lookup finds a tool by its full name. The source and the name may each be in
// snake_case or camelCase too, where that can mean nothing else.
func (c *Catalog) Lookup(name string) (Tool, bool) {
	if e := c.find(name); e != nil {
		return e.Tool, true
	}
	return Tool{}, false
}

func (c *Catalog) find(name string) *entry {
	if c == nil {
		return nil
	}
	if i, ok := c.byName[name]; ok && !c.hidden[i] {
		return &c.entries[i]
	}
	return nil
}

// Filter returns a catalog of the tools that keep accepts. Hiding a tool never
// hands one of its spellings to another.
func (c *Catalog) Filter(keep func(Tool) bool) *Catalog {
	if c == nil {
		return &Catalog{}
	}
	filtered := *c
	filtered.hidden = slices.Clone(c.hidden)
	for i := range c.entries {
		filtered.hidden[i] = c.hidden[i] || !keep(c.entries[i].Tool)
	}
	return &filtered
}

// Validate checks args against the input schema of the named tool. The error
// names each wrong field and what was wanted there, and leaves out the tool's name.
func (c *Catalog) Validate(name string, args json.RawMessage) error {
	e := c.find(name)
	if e == nil {
		return fmt.Errorf("no tool %s", name)
	}
	return e.input.Check(args)
}
