package bridge

import (
	"context"
	"slices"

	"github.com/sluice/sluice/internal/pattern"
	"github.com/sluice/sluice/tools"
)

// Policy says which tools a cell sees and which calls need approval. The zero
// value allows every tool that was registered.
//
// The lists hold globs (* and ?) over "source.tool", in its own, snake_case or
// camelCase spelling.
type Policy struct {
	// Allow lists the only tools that exist for the cell. Empty means all.
	Allow []string
	// Deny hides tools, even allowed ones.
	Deny []string
	// Ask lists the tools whose calls need approval.
	Ask []string
	// AskUnlessReadOnly needs approval for every tool that is not annotated as read-only.
	AskUnlessReadOnly bool
	// Decide sees each call that the lists let through, with its validated
	// arguments. It can only tighten what they say. An error refuses the call
	// and is shown to the script. It is called from many goroutines at once.
	Decide func(ctx context.Context, tool tools.Tool, call Call) (Decision, error)
	// Approve answers for the calls that need approval. When it is nil, a
	// JavaScript cell that can be stored pauses, and any other call is refused.
	Approve Approver
}

// Approver answers for one call that needs approval: Allow, Deny, or Ask to
// pause the cell. An error refuses the call. A cell asks one question at a
// time, and the wait is not charged to its timeout.
type Approver func(ctx context.Context, call Call) (Decision, error)

// Decision is the answer for one call.
type Decision int

// The answers. The zero value refuses.
const (
	Deny Decision = iota
	Allow
	Ask
)

// Unmatched returns the policy's globs that match no tool of the catalog.
// Such a glob is usually misspelt, and protects nothing.
func (p Policy) Unmatched(catalog *tools.Catalog) []string {
	all := catalog.Tools()
	var unmatched []string
	check := func(globs []string, matches func([]string, tools.Tool, *tools.Catalog) bool) {
		for _, glob := range globs {
			if !slices.ContainsFunc(all, func(tool tools.Tool) bool { return matches([]string{glob}, tool, catalog) }) {
				unmatched = append(unmatched, glob)
			}
		}
	}
	check(p.Allow, pattern.Grants)
	check(slices.Concat(p.Deny, p.Ask), pattern.Restricts)
	return unmatched
}

// Match reports whether a glob, as a [Policy] writes them, fits any spelling
// of the tool's full name.
func Match(glob string, tool tools.Tool) bool {
	return pattern.Matches([]string{glob}, tool, func(string) bool { return true })
}
