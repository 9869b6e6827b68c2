package declare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/names"
)

type pythonPrinter struct {
	detail   detail
	namer    namer
	named    map[*shape]string
	pending  []pendingClass
	fields   fieldCache
	inlined  int             // definitions being printed in place
	shadowed map[string]bool // names that a tool or a source hides inside its class
	imports  map[string]bool // from typing
	modules  map[string]bool
}

// pendingClass is a TypedDict or an alias that has been used and is not yet declared.
type pendingClass struct {
	shape *shape
	depth int
}

func newPythonPrinter(d detail) *pythonPrinter {
	taken := namer{}
	for name := range strings.FieldsSeq("Any False Literal NoReturn None NotRequired Tools True TypeAlias TypedDict") {
		taken[name] = 1
	}
	return &pythonPrinter{
		detail: d, namer: taken, named: map[*shape]string{}, fields: fieldCache{},
		shadowed: map[string]bool{}, imports: map[string]bool{}, modules: map[string]bool{},
	}
}

// use returns how to write a built-in, which is in lower case, or a name from typing.
func (p *pythonPrinter) use(name string) string {
	module := "typing"
	if name == strings.ToLower(name) {
		module = "builtins"
	}
	if p.shadowed[name] {
		p.modules[module] = true
		return module + "." + name
	}
	if module == "typing" {
		p.imports[name] = true
	}
	return name
}

var pythonScalars = map[kind]string{
	kindUnknown: "Any", kindNever: "NoReturn", kindBoolean: "bool", kindInteger: "int", kindNumber: "float", kindString: "str",
}

// print writes s as an annotation. Objects become classes, named after hint.
func (p *pythonPrinter) print(s *shape, hint string, depth int) string {
	switch s.kind {
	case kindNull:
		return "None"
	case kindLiteral:
		return p.union([]*shape{s}, hint, depth)
	case kindUnion:
		return p.union(s.members, hint, depth)
	case kindArray:
		return p.use("list") + "[" + p.print(s.rest, hint+" item", depth) + "]"
	case kindTuple:
		return p.tuple(s, hint, depth)
	case kindObject, kindIntersection:
		return p.object(s, hint, depth)
	case kindReference:
		return p.reference(s.target, depth)
	default:
		return p.use(pythonScalars[s.kind])
	}
}

func (p *pythonPrinter) reference(def *definition, depth int) string {
	short := def.shape.isScalar() && len(def.shape.literal) < maxHintBytes
	if short || p.isClass(def.shape) || (def.uses == 1 && p.inlined < maxInlined) {
		p.inlined++
		defer func() { p.inlined-- }()
		return p.print(def.shape, def.name, depth)
	}
	return p.declare(def.shape, def.name, depth)
}

func (p *pythonPrinter) isClass(s *shape) bool {
	return (s.kind == kindObject || s.kind == kindIntersection) && len(p.fields.of(s)) > 0
}

func (p *pythonPrinter) declare(s *shape, hint string, depth int) string {
	if p.named[s] == "" {
		p.named[s] = p.namer.unique("", hint)
		p.pending = append(p.pending, pendingClass{s, depth})
	}
	return p.named[s]
}

func (p *pythonPrinter) object(s *shape, hint string, depth int) string {
	value := unknown
	switch {
	case p.isClass(s):
		if depth < p.detail.depth || p.named[s] != "" {
			return p.declare(s, hint, depth)
		}
	case s.kind == kindIntersection: // Python has none, and the first member is a true if wider type
		return p.print(s.members[0], hint, depth)
	case s.rest != nil:
		value = s.rest
	}
	return p.use("dict") + "[" + p.use("str") + ", " + p.print(value, hint+" value", depth) + "]"
}

func (p *pythonPrinter) tuple(s *shape, hint string, depth int) string {
	if s.rest != nil || s.required < len(s.members) {
		return p.use("list") + "[" + p.use("Any") + "]"
	}
	items := make([]string, len(s.members))
	for i, member := range s.members {
		items[i] = p.print(member, hint+" item", depth)
	}
	return p.use("tuple") + "[" + strings.Join(items, ", ") + "]"
}

func (p *pythonPrinter) union(members []*shape, hint string, depth int) string {
	var literals []string
	var others []*shape
	for _, m := range members {
		switch {
		case m.kind != kindLiteral:
			others = append(others, m)
		case m.literal == "true" || m.literal == "false":
			literals = append(literals, names.Pascal(m.literal))
		case m.literal[0] != '"' && strings.ContainsAny(m.literal, ".eE"): // Literal takes no floats
			others = append(others, &shape{kind: kindNumber})
		default:
			literals = append(literals, m.literal)
		}
	}
	texts := joinSome(others, p.detail.choices, func(m *shape) string { return p.print(m, hint, depth) })
	if len(literals) > p.detail.choices {
		literals = append(literals[:p.detail.choices], "...")
	}
	if literals != nil {
		texts = slices.Insert(texts, 0, p.use("Literal")+"["+strings.Join(literals, ", ")+"]")
	}
	return strings.Join(texts, " | ")
}

// types declares the names used since it was last called.
func (p *pythonPrinter) types() string {
	var out strings.Builder
	for len(p.pending) > 0 {
		next := p.pending[0]
		p.pending = p.pending[1:]
		if name := p.named[next.shape]; p.isClass(next.shape) {
			out.WriteString(p.typedDict(name, p.fields.of(next.shape), next.depth+1))
		} else {
			fmt.Fprintf(&out, "%s: %s = %s\n", name, p.use("TypeAlias"), p.print(next.shape, name, next.depth))
		}
	}
	return out.String()
}

func (p *pythonPrinter) typedDict(name string, all []field, depth int) string {
	fields := p.detail.shown(all, depth-1)
	asClass := !slices.ContainsFunc(fields, func(f field) bool { return !isPythonName(f.name) })
	var body strings.Builder
	for _, f := range fields {
		annotation := p.print(f.shape, name+" "+f.name, depth)
		if !f.required {
			annotation = p.use("NotRequired") + "[" + annotation + "]"
		}
		if asClass {
			body.WriteString(pythonIndent + f.name + ": " + annotation)
		} else {
			body.WriteString(pythonIndent + quote(f.name) + ": " + annotation + ",")
		}
		if f.doc != "" && p.detail.doc > 0 {
			body.WriteString("  # " + names.Clip(f.doc, p.detail.doc))
		}
		body.WriteString("\n")
	}
	if extra := len(all) - len(fields); extra > 0 {
		fmt.Fprintf(&body, "%s# %d more\n", pythonIndent, extra)
	}
	if asClass {
		return pythonClass(name+"("+p.use("TypedDict")+")", body.String())
	}
	return fmt.Sprintf("%s = %s(%q, {\n%s})\n", name, p.use("TypedDict"), name, body.String())
}
