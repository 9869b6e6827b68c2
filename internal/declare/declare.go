// Package declare writes tools as TypeScript declarations and Python stubs.
//
// Schemas are first read into shapes, which both languages print. Whatever a
// schema holds that cannot be read becomes unknown, and only that part does.
package declare

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/sluice/sluice/internal/jsontext"
	"github.com/sluice/sluice/internal/names"
)

// Tool is what a declaration is made from.
type Tool struct {
	Source, Name, Description string
	Input, Output             []byte
	// Answers reports whether a spelling of the full name reaches this tool. Nil: only its own does.
	Answers func(fullName string) bool
}

// function is a tool with its schemas read.
type function struct {
	Tool
	input, output *shape
}

func readTools(list []Tool) []function {
	shared := library{}
	functions := make([]function, len(list))
	for i, t := range list {
		functions[i] = function{t, shared.read(t.Input, t.Name+" args", true), shared.read(t.Output, t.Name+" result", false)}
	}
	return functions
}

// bySource groups functions in order of first appearance.
func bySource(functions []function) (sources []string, members map[string][]function) {
	members = map[string][]function{}
	for _, f := range functions {
		if members[f.Source] == nil {
			sources = append(sources, f.Source)
		}
		members[f.Source] = append(members[f.Source], f)
	}
	return sources, members
}

// Parameter is one of a tool's arguments.
type Parameter struct {
	Name, Description string
	Choices           []string // the values of an enum, as JSON
}

// Parameters returns the top-level properties of an input schema, in its order.
func Parameters(schema []byte) []Parameter {
	var list []Parameter
	for _, f := range (library{}).read(schema, "", true).allFields() {
		parameter := Parameter{Name: f.name, Description: f.doc}
		for _, member := range flatten([]*shape{f.shape.resolved()}, kindUnion) {
			if member.kind == kindLiteral {
				parameter.Choices = append(parameter.Choices, member.literal)
			}
		}
		list = append(list, parameter)
	}
	return list
}

// detail says how much of a shape is printed.
type detail struct {
	doc     int // bytes of each field's comment
	depth   int // levels of objects
	fields  int // of each object at the last of those levels
	choices int // of each union
}

// shown returns the fields that are printed of an object inside depth others.
func (d detail) shown(fields []field, depth int) []field {
	if depth+1 < d.depth {
		return fields
	}
	return fields[:min(len(fields), d.fields)]
}

const unbounded = 1 << 30

var (
	fullDetail = detail{unbounded, unbounded, unbounded, unbounded}

	// One tool's description takes the first level of detail that fits its budget.
	inputDetails  = []detail{fullDetail, {240, 6, 200, 60}, {120, 4, 200, 30}, {60, 3, 200, 20}, {0, 3, 200, 20}, {0, 1, 100, 8}, {0, 1, 20, 3}}
	outputDetails = []detail{
		{80, 6, 200, 30}, {0, 4, 200, 12}, {0, 3, 200, 12}, {0, 3, 6, 12}, {0, 2, 200, 12}, {0, 2, 70, 8}, {0, 2, 25, 8},
		{0, 2, 8, 8}, {0, 2, 4, 6}, {0, 1, 200, 8}, {0, 1, 70, 4}, {0, 1, 20, 2},
	}
	lineDetails = []detail{{0, 3, 40, 12}, {0, 2, 40, 8}, {0, 1, 40, 6}, {0, 1, 12, 3}}
)

// With these budgets, a description fits the default limit on a result.
const (
	maxDescriptionBytes = 1500
	maxInputBytes       = 3200
	maxOutputBytes      = 3000
	maxSignatureBytes   = 500
)

// bounded cuts a description that even the least detail leaves too long.
func bounded(description string) string {
	const maxBytes = 8000
	return names.Clip(strings.TrimSpace(description), maxBytes)
}

// fit returns the first level of detail whose text is within budget, else the last.
func fit(levels []detail, budget int, text func(detail) string) detail {
	for _, level := range levels {
		if len(text(level)) <= budget {
			return level
		}
	}
	return levels[len(levels)-1]
}

// namer hands out type names, each once.
type namer map[string]int

var notIdentifier = regexp.MustCompile(`[^A-Za-z0-9]+`)

func (n namer) unique(prefix, hint string) string {
	base := notIdentifier.ReplaceAllString(names.Pascal(hint), "")
	if base = prefix + base[:min(len(base), 60)]; base == prefix || unicode.IsDigit(rune(base[0])) {
		base = "Type" + strings.TrimPrefix(base, prefix)
	}
	name := base
	for n[name] > 0 {
		n[base]++
		name = base + strconv.Itoa(n[base])
	}
	n[name] = 1
	return name
}

// oneLine folds text into a single line of printable characters.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}

// quote returns a string literal that TypeScript and Python read alike.
func quote(text string) string {
	literal, _ := jsontext.Marshal(text) // a string always encodes
	return strings.ReplaceAll(string(literal), "\u0085", `\u0085`)
}
