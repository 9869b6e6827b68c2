package config

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/sluice/sluice/internal/textfile"
)

// maxBrackets bounds nesting, which hujson follows by recursion without a limit.
const maxBrackets = 100_000

var position = regexp.MustCompile(`(?s)^hujson: line (\d+), column (\d+): (.*)`)

func (p *parser) syntax(data []byte) (node, error) {
	// The newline ends a comment on the last line.
	p.text = append(bytes.TrimRight(textfile.Normalize(data), " \t\n\x1a"), '\n')
	fault := func(offset int, message string) (node, error) {
		return node{}, &Error{p.path, p.lineAt(offset), message}
	}
	if len(p.text) == 1 {
		return fault(0, `the file is empty; it should look like {"mcpServers": {...}}`)
	}
	if bytes.Count(p.text, []byte("["))+bytes.Count(p.text, []byte("{")) > maxBrackets {
		return fault(0, fmt.Sprintf("the file has more than %d objects and arrays", maxBrackets))
	}
	if offset := textfile.Invalid(p.text); offset >= 0 {
		return fault(offset, "the text is neither UTF-8 nor UTF-16; save the file as UTF-8")
	}
	root, err := hujson.Parse(p.text)
	if err != nil {
		return node{}, p.syntaxError(err)
	}
	return node{value: &root}, nil
}

func (p *parser) syntaxError(err error) error {
	parts := position.FindStringSubmatch(err.Error())
	if parts == nil {
		return &Error{p.path, 1, err.Error()}
	}
	lines := strings.Split(strings.TrimSuffix(string(p.text), "\n"), "\n")
	line, _ := strconv.Atoi(parts[1])
	column, _ := strconv.Atoi(parts[2])
	if line > len(lines) || strings.HasSuffix(parts[3], "unexpected EOF") {
		return &Error{p.path, min(line, len(lines)), "the file ends too early; a closing bracket, quote or */ is missing"}
	}
	rest := lines[line-1][min(max(column-1, 0), len(lines[line-1])):]
	return &Error{p.path, line, cause(parts[3], rest) + fmt.Sprintf(" (column %d)", column)}
}

// cause explains hujson's message, given the rest of the line. It quotes no value, since that may be a key.
func cause(message, rest string) string {
	switch first, _ := utf8.DecodeRuneInString(rest); {
	case strings.ContainsRune("'“”‘’", first):
		return `text must stand in straight double quotes (")`
	case first == '\u00a0':
		return "a no-break space stands where a plain one should"
	case first == '`':
		return "remove the Markdown fence around the JSON"
	case first == '#':
		return "comments begin with // and not with #"
	case strings.HasPrefix(message, "invalid literal") && first == '"':
		return `a string is not closed on its line, or holds a tab or a lone backslash (write \\ in paths)`
	case strings.HasPrefix(message, "invalid literal"):
		return "this is not a JSON value; text and keys need double quotes"
	case first == '"' && strings.Contains(message, "expecting ','"):
		return "a comma is missing before this"
	}
	return message
}

func (p *parser) lineAt(offset int) int {
	return 1 + bytes.Count(p.text[:offset], []byte("\n"))
}

// node is a value in the file. The zero node stands for one that is absent.
type node struct {
	value *hujson.Value
	key   string
	path  string // such as mcpServers.github.args
}

func (n node) kind() hujson.Kind {
	if n.value == nil {
		return 'n'
	}
	return n.value.Value.Kind()
}

func (n node) absent() bool { return n.kind() == 'n' }

func (p *parser) at(n node, format string, args ...any) error {
	return &Error{p.path, p.lineAt(n.value.StartOffset), fmt.Sprintf(format, args...)}
}

// fail records a fault of the file.
func (p *parser) fail(n node, format string, args ...any) {
	if p.err == nil {
		p.err = p.at(n, format, args...)
	}
}

// skip records that the current entry cannot be used.
func (p *parser) skip(n node, format string, args ...any) {
	if p.obstacle == nil {
		p.obstacle = p.at(n, format+"; the entry is left out", args...)
	}
}

func (p *parser) mismatch(n node, want string) {
	kinds := map[hujson.Kind]string{'{': "an object", '[': "an array", '"': "a string", '0': "a number", 't': "true", 'f': "false"}
	path := n.path
	if path == "" {
		path = "the file"
	}
	p.fail(n, "%s must be %s, not %s", path, want, kinds[n.kind()])
}

func (p *parser) members(n node) []node {
	if n.absent() {
		return nil
	}
	object, ok := n.value.Value.(*hujson.Object)
	if !ok {
		p.mismatch(n, "an object")
		return nil
	}
	members := make([]node, len(object.Members))
	for i := range object.Members {
		member := &object.Members[i]
		key := p.literal(node{value: &member.Name})
		members[i] = node{value: &member.Value, key: key, path: strings.TrimPrefix(n.path+"."+key, ".")}
	}
	return members
}

// fields returns the members that are not null. Of two with one key the last counts, as in the editors.
func (p *parser) fields(n node) map[string]node {
	fields := map[string]node{}
	for _, member := range slices.DeleteFunc(p.members(n), node.absent) {
		fields[member.key] = member
	}
	return fields
}

// literal returns a string's text. A number or a boolean counts as it is written: "PORT": 8080.
func (p *parser) literal(n node) string {
	if n.absent() {
		return ""
	}
	literal, ok := n.value.Value.(hujson.Literal)
	if !ok {
		p.mismatch(n, "a string")
		return ""
	}
	return literal.String()
}

func (p *parser) boolean(n node, fallback bool) bool {
	if n.absent() {
		return fallback
	}
	if literal, ok := n.value.Value.(hujson.Literal); ok {
		if value, err := strconv.ParseBool(literal.String()); err == nil {
			return value
		}
	}
	p.mismatch(n, "true or false")
	return fallback
}

func (p *parser) list(n node, read func(node) string) []string {
	if n.absent() {
		return nil
	}
	array, ok := n.value.Value.(*hujson.Array)
	if !ok {
		p.mismatch(n, "an array of strings")
		return nil
	}
	var list []string
	for i := range array.Elements {
		item := node{value: &array.Elements[i], path: fmt.Sprintf("%s[%d]", n.path, i)}
		if item.absent() {
			p.fail(item, "%s must be a string, not null", item.path)
		}
		list = append(list, read(item))
	}
	return list
}

func (p *parser) table(n node) map[string]string {
	table := map[string]string{}
	for _, member := range p.members(n) {
		if !member.absent() {
			table[member.key] = p.expanded(member)
		}
	}
	return table
}
