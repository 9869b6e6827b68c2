package main

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/peterh/liner"

	"github.com/sluice/sluice/internal/toolinfo"
	"github.com/sluice/sluice/tools"
)

var (
	wordBeforeCursor = regexp.MustCompile(`(?:tools[\w$.]*\[(?:"[^"]*)?|[\w$.]*)$`)
	identifier       = regexp.MustCompile(`^[A-Za-z_$][\w$]*$`)
)

// completer completes the REPL's commands, tools and variables.
func (r *repl) completer(ctx context.Context) liner.WordCompleter {
	return func(line string, cursor int) (head string, matches []string, tail string) {
		runes := []rune(line)
		before := string(runes[:cursor])
		word := wordBeforeCursor.FindString(before)
		head, tail = strings.TrimSuffix(before, word), string(runes[cursor:])
		if word == "" {
			return head, []string{"  "}, tail // a tab that indents, as in pasted code
		}
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		return head, completions(word, r.candidates(ctx, head, word)), tail
	}
}

func (r *repl) candidates(ctx context.Context, head, word string) []string {
	var names []string
	switch {
	case head == "" && word[0] == '.':
		names = []string{".approve", ".exit", ".help", ".reject", ".reset", ".tools", ".vars"}
	case strings.HasPrefix(word, "tools.") || strings.HasPrefix(word, "tools["):
		catalog, _ := r.host.scriptTools(ctx) // a nil catalog is empty
		for _, tool := range catalog.Tools() {
			names = append(names, toolExpression(catalog, tool))
		}
	default:
		names = []string{"tools.", "searchTools(", "describeTool("}
		vars, _ := r.current.Vars(ctx)
		for _, v := range vars {
			names = append(names, v.Name)
		}
	}
	return names
}

// toolExpression writes a tool as a script reaches it, with dots where a spelling allows them.
func toolExpression(catalog *tools.Catalog, tool tools.Tool) string {
	step := func(own string, spelled func(string) tools.Tool) string {
		for _, spelling := range toolinfo.Spellings(own) {
			found, _ := catalog.Lookup(spelled(spelling).FullName())
			if identifier.MatchString(spelling) && found.FullName() == tool.FullName() {
				return "." + spelling
			}
		}
		return "[" + strconv.Quote(own) + "]"
	}
	expression := "tools"
	if tool.Source != "" {
		expression += step(tool.Source, func(source string) tools.Tool { return tools.Tool{Source: source, Name: tool.Name} })
	}
	return expression + step(tool.Name, func(name string) tools.Tool { return tools.Tool{Source: tool.Source, Name: name} })
}

// completions returns the candidates that continue word, each up to its next dot.
// One in brackets waits until the bracket is typed.
func completions(word string, candidates []string) []string {
	var matches []string
	for _, candidate := range candidates {
		rest, ok := strings.CutPrefix(candidate, word)
		next := strings.IndexAny(rest, ".[")
		switch {
		case !ok, next >= 0 && rest[next] == '[':
			continue
		case next >= 0 && !strings.Contains(word, "["):
			rest = rest[:next+1]
		}
		matches = append(matches, word+rest)
	}
	slices.Sort(matches)
	return slices.Compact(matches)
}
