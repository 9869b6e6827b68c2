package declare

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/names"
)

const (
	// typePrefix keeps our names apart from global ones, such as Event and Record.
	typePrefix = "T"
	// maxInlined bounds how many definitions are printed inside each other.
	maxInlined = 8
)

var jsIdentifier = regexp.MustCompile(`^[A-Za-z_$][\w$]*$`)

// TypeScript declares the global "tools" and the types that it needs.
func TypeScript(list []Tool) string {
	if len(list) == 0 {
		return "declare const tools: {};\n"
	}
	p := newScriptPrinter(fullDetail)
	var out strings.Builder
	out.WriteString("declare const tools: {\n")
	sources, members := bySource(readTools(list))
	for _, source := range sources {
		if source == "" {
			out.WriteString(p.methods(members[source], "  "))
		} else {
			out.WriteString("  " + propertyKey(source) + ": {\n" + p.methods(members[source], "    ") + "  };\n")
		}
	}
	return out.String() + "};\n" + p.types()
}

// DescribeTypeScript declares one tool as a script calls it, within a bounded size.
func DescribeTypeScript(t Tool) string {
	f := readTools([]Tool{t})[0]
	p := newScriptPrinter(fit(inputDetails, maxInputBytes, func(d detail) string { return measureScript(d, f.input) }))
	arguments := p.arguments(f.input, "")
	types := p.types()
	p.detail = fit(outputDetails, maxOutputBytes, func(d detail) string { return measureScript(d, f.output) })
	result := p.print(f.output, place{})
	path := "tools" + accessor(t.Source) + accessor(t.Name)
	description := docComment(names.Clip(oneLine(t.Description), maxDescriptionBytes), "")
	return bounded(fmt.Sprintf("%s%s(%s): Promise<%s>\n%s", description, path, arguments, result, types+p.types()))
}

// Signature shows a tool's arguments on one short line.
func Signature(fullName string, schema []byte) string {
	input := library{}.read(schema, "args", true)
	if input.takesNothing() {
		return fullName + "()"
	}
	line := func(d detail) string {
		p := newScriptPrinter(d)
		p.expand = true
		return p.print(input, place{})
	}
	if input.resolved().kind == kindUnknown {
		return fullName + "({…})"
	}
	return fullName + "(" + names.Clip(line(fit(lineDetails, maxSignatureBytes, line)), maxSignatureBytes) + ")"
}

func measureScript(d detail, s *shape) string {
	p := newScriptPrinter(d)
	return p.print(s, place{}) + p.types()
}

type scriptPrinter struct {
	detail  detail
	expand  bool // print a definition in place at its first use, since no types will follow
	namer   namer
	named   map[*definition]string
	depths  map[*definition]int // of each name's shallowest use
	pending []*definition       // named, and not yet declared
}

// place says where a shape is printed.
type place struct {
	indent  string
	depth   int // objects around it
	inlined int // definitions around it
}

func newScriptPrinter(d detail) *scriptPrinter {
	return &scriptPrinter{detail: d, namer: namer{}, named: map[*definition]string{}, depths: map[*definition]int{}}
}

func (p *scriptPrinter) methods(functions []function, indent string) string {
	var out strings.Builder
	for _, f := range functions {
		fmt.Fprintf(&out, "%s%s%s(%s): Promise<%s>;\n", docComment(oneLine(f.Description), indent),
			indent, methodKey(f.Name), p.arguments(f.input, indent), p.print(f.output, place{indent: indent}))
	}
	return out.String()
}

func (p *scriptPrinter) arguments(input *shape, indent string) string {
	switch {
	case input.takesNothing():
		return ""
	case input.resolved().kind == kindUnknown:
		return "args?: Record<string, unknown>"
	case input.resolved().kind == kindUnion || slices.ContainsFunc(input.allFields(), func(f field) bool { return f.required }):
		return "args: " + p.print(input, place{indent: indent})
	}
	return "args?: " + p.print(input, place{indent: indent})
}

// types declares the names used since it was last called.
func (p *scriptPrinter) types() string {
	var out strings.Builder
	for len(p.pending) > 0 {
		next := p.pending[0]
		p.pending = p.pending[1:]
		fmt.Fprintf(&out, "type %s = %s;\n", p.named[next], p.print(next.shape, place{depth: p.depths[next]}))
	}
	return out.String()
}

var scriptScalars = map[kind]string{
	kindUnknown: "unknown", kindNever: "never", kindNull: "null", kindBoolean: "boolean",
	kindInteger: "number", kindNumber: "number", kindString: "string",
}

func (p *scriptPrinter) print(s *shape, at place) string {
	text, _ := p.expression(s, at)
	return text
}

// operand prints s so that it can stand before "[]" or beside "&".
func (p *scriptPrinter) operand(s *shape, at place) string {
	text, compound := p.expression(s, at)
	if compound {
		return "(" + text + ")"
	}
	return text
}

func (p *scriptPrinter) expression(s *shape, at place) (text string, compound bool) {
	switch s.kind {
	case kindLiteral:
		return s.literal, s.literal[0] == '-'
	case kindArray:
		return p.operand(s.rest, at) + "[]", false
	case kindTuple:
		return p.tuple(s, at), false
	case kindObject:
		return p.object(s, at), false
	case kindUnion:
		members := joinSome(s.members, p.detail.choices, func(m *shape) string { return p.print(m, at) })
		return strings.Join(members, " | "), len(members) > 1
	case kindIntersection:
		return strings.Join(joinSome(s.members, unbounded, func(m *shape) string { return p.operand(m, at) }), " & "), true
	case kindReference:
		return p.reference(s.target, at)
	default:
		return scriptScalars[s.kind], false
	}
}

// joinSome prints up to limit members, each text once, and marks the rest.
func joinSome(members []*shape, limit int, show func(*shape) string) []string {
	var texts []string
	seen := map[string]bool{}
	for i, member := range members {
		if i == limit {
			return append(texts, "...")
		}
		if text := show(member); !seen[text] {
			texts, seen[text] = append(texts, text), true
		}
	}
	return texts
}

func (p *scriptPrinter) reference(def *definition, at place) (string, bool) {
	if name, ok := p.named[def]; ok {
		p.depths[def] = min(p.depths[def], at.depth)
		return name, false
	}
	short := def.shape.isScalar() && len(def.shape.literal) < maxHintBytes
	elided := def.shape.isObjectOrNull() && at.depth >= p.detail.depth
	if !short && !elided && (def.uses > 1 || at.inlined >= maxInlined) {
		p.named[def] = p.namer.unique(typePrefix, def.name)
		if !p.expand || at.inlined >= maxInlined {
			p.pending, p.depths[def] = append(p.pending, def), at.depth
			return p.named[def], false
		}
	}
	at.inlined++
	return p.expression(def.shape, at)
}

func (p *scriptPrinter) tuple(s *shape, at place) string {
	var items []string
	for i, member := range s.members {
		if i < s.required {
			items = append(items, p.print(member, at))
		} else {
			items = append(items, p.operand(member, at)+"?")
		}
	}
	if s.rest != nil {
		items = append(items, "..."+p.operand(s.rest, at)+"[]")
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func (p *scriptPrinter) object(s *shape, at place) string {
	if len(s.fields) == 0 && s.rest != nil && s.rest.isScalar() {
		return "Record<string, " + p.print(s.rest, at) + ">"
	}
	if at.depth >= p.detail.depth {
		return "object"
	}
	fields := p.detail.shown(s.fields, at.depth)
	commented := p.detail.doc > 0 && slices.ContainsFunc(fields, func(f field) bool { return f.doc != "" })
	inner := place{at.indent, at.depth + 1, at.inlined}
	if commented {
		inner.indent += "  "
	}
	var entries []string
	for _, f := range fields {
		entries = append(entries, p.field(f, inner))
	}
	if extra := len(s.fields) - len(fields); extra > 0 {
		entries = append(entries, fmt.Sprintf("/* %d more */", extra))
	} else if s.rest != nil {
		entries = append(entries, "[key: string]: "+p.print(indexed(s), inner))
	}
	if commented {
		return "{\n" + inner.indent + strings.Join(entries, ",\n"+inner.indent) + "\n" + at.indent + "}"
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// indexed returns the type of an object's index signature, which its fields must have too.
func indexed(s *shape) *shape {
	members := []*shape{s.rest}
	for _, f := range s.fields {
		if !f.shape.isScalar() {
			return unknown
		}
		if members = append(members, f.shape); !f.required {
			members = append(members, &shape{kind: kindLiteral, literal: "undefined"})
		}
	}
	if len(members) > 1 && !s.rest.isScalar() {
		return unknown
	}
	return union(members...)
}

func (p *scriptPrinter) field(f field, at place) string {
	entry := propertyKey(f.name)
	if !f.required {
		entry += "?"
	}
	entry += ": " + p.print(f.shape, at)
	if f.doc == "" || p.detail.doc == 0 {
		return entry
	}
	return strings.TrimSpace(docComment(names.Clip(f.doc, p.detail.doc), "")) + " " + entry
}

func docComment(text, indent string) string {
	if text == "" {
		return ""
	}
	return indent + "/** " + strings.ReplaceAll(text, "*/", `*\/`) + " */\n"
}

func propertyKey(name string) string {
	if jsIdentifier.MatchString(name) {
		return name
	}
	return quote(name)
}

func methodKey(name string) string {
	if name == "new" { // unquoted, it would declare a constructor
		return quote(name)
	}
	return propertyKey(name)
}

func accessor(name string) string {
	switch {
	case name == "":
		return ""
	case jsIdentifier.MatchString(name):
		return "." + name
	}
	return "[" + quote(name) + "]"
}
