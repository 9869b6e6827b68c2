package declare

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/names"
)

const pythonIndent = "    "

var (
	// Names that start with two underscores are mangled inside a class.
	pythonIdentifier = regexp.MustCompile(`^(_?[A-Za-z]\w*|_)$`)
	pythonKeywords   = strings.Fields(`False None True and as assert async await break class continue def del elif else
		except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield`)
)

func isPythonName(name string) bool {
	return pythonIdentifier.MatchString(name) && !slices.Contains(pythonKeywords, name)
}

// Python writes a stub file that declares "tools".
func Python(list []Tool) string {
	p := newPythonPrinter(fullDetail)
	for _, t := range list {
		for _, name := range append(names.Spellings(t.Source), names.Spellings(t.Name)...) {
			p.shadowed[name], p.namer[name] = true, 1
		}
	}
	var classes, root strings.Builder
	sources, members := bySource(readTools(list))
	for _, source := range sources {
		if source == "" {
			root.WriteString(p.methods(members[source]))
			continue
		}
		class := p.namer.unique("", source+" tools")
		classes.WriteString(pythonClass(class, p.methods(members[source])))
		first := members[source][0]
		if name := pythonSpelling(source, first.Answers, "", "."+first.Name); name != "" {
			fmt.Fprintf(&root, "%s%s: %s\n", pythonIndent, name, class)
		} else {
			fmt.Fprintf(&root, "%s# getattr(tools, %s): %s\n", pythonIndent, quote(source), class)
		}
	}
	body := p.types() + classes.String() + pythonClass("Tools", root.String()) + "tools: Tools\n"
	return p.importLines() + body
}

// DescribePython declares one tool as a Python cell calls it, within a bounded size.
func DescribePython(t Tool) string {
	f := readTools([]Tool{t})[0]
	p := newPythonPrinter(fit(inputDetails, maxInputBytes, func(d detail) string {
		p := newPythonPrinter(d)
		parameters, docs := p.parameters(f)
		return strings.Join(append(parameters, docs...), pythonIndent) + p.types()
	}))
	parameters, docs := p.parameters(f)
	types := p.types()
	p.detail = fit(outputDetails, maxOutputBytes, func(d detail) string {
		p := newPythonPrinter(d)
		return p.print(f.output, "", 0) + p.types()
	})
	name := pythonSpelling(t.Name, func(string) bool { return true }, "", "")
	if name == "" {
		name = "call"
	}
	description := names.Clip(oneLine(t.Description), maxDescriptionBytes)
	stub := pythonFunction(name, parameters, p.print(f.output, "", 0), description, docs)
	return bounded(fmt.Sprintf("# await %s(...)\n%s%s", attribute(attribute("tools", t.Source), t.Name), stub, types+p.types()))
}

func attribute(object, name string) string {
	switch {
	case name == "":
		return object
	case isPythonName(name):
		return object + "." + name
	}
	return "getattr(" + object + ", " + quote(name) + ")"
}

// pythonSpelling returns a spelling of name that is an identifier and, between
// before and after, reaches the tool; or "".
func pythonSpelling(name string, answers func(string) bool, before, after string) string {
	for _, spelling := range names.Spellings(name) {
		if isPythonName(spelling) && (spelling == name || (answers != nil && answers(before+spelling+after))) {
			return spelling
		}
	}
	return ""
}

func (p *pythonPrinter) methods(functions []function) string {
	var out strings.Builder
	for _, f := range functions {
		parameters, docs := p.parameters(f)
		result := p.print(f.output, "", 0)
		prefix := ""
		if f.Source != "" {
			prefix = f.Source + "."
		}
		if name := pythonSpelling(f.Name, f.Answers, prefix, ""); name != "" {
			stub := pythonFunction(name, append([]string{"self"}, parameters...), result, oneLine(f.Description), docs)
			out.WriteString(indentLines(stub, pythonIndent))
			continue
		}
		call := fmt.Sprintf("await %s(%s) -> %s", attribute(attribute("tools", f.Source), f.Name), strings.Join(parameters, ", "), result)
		if description := oneLine(f.Description); description != "" {
			docs = slices.Insert(docs, 0, description)
		}
		out.WriteString(indentLines(strings.Join(append([]string{call}, docs...), "\n  ")+"\n", pythonIndent+"# "))
	}
	return out.String()
}

// parameters returns a function's parameters, and a line for each that has a description.
func (p *pythonPrinter) parameters(f function) (parameters, docs []string) {
	fields := f.input.allFields()
	input := f.input.resolved()
	if input.kind == kindUnion || slices.ContainsFunc(fields, func(f field) bool { return !isPythonName(f.name) || f.name == "self" }) {
		return []string{"args: " + p.print(f.input, "", 0), "/"}, nil
	}
	shown, optional, keywordOnly := p.detail.shown(fields, 0), false, false
	for _, field := range shown {
		if field.required && optional && !keywordOnly {
			parameters, keywordOnly = append(parameters, "*"), true
		}
		parameter := field.name + ": " + p.print(field.shape, f.Name+" "+field.name, 1)
		if !field.required {
			parameter, optional = parameter+" = ...", true
		}
		parameters = append(parameters, parameter)
		if field.doc != "" && p.detail.doc > 0 {
			docs = append(docs, field.name+": "+names.Clip(field.doc, p.detail.doc))
		}
	}
	if input.rest != nil || input.kind == kindUnknown || len(shown) < len(fields) {
		name := "kwargs"
		for slices.ContainsFunc(fields, func(f field) bool { return f.name == name }) {
			name += "_"
		}
		parameters = append(parameters, "**"+name+": "+p.use("Any"))
	}
	return parameters, docs
}

func pythonFunction(name string, parameters []string, result, description string, docs []string) string {
	head := fmt.Sprintf("async def %s(%s) -> %s:", name, strings.Join(parameters, ", "), result)
	text := strings.TrimSpace(description + "\n" + strings.Join(docs, "\n"))
	if text == "" {
		return head + " ...\n"
	}
	text = strings.NewReplacer(`\`, `\\`, `"""`, `\"\"\"`).Replace(text)
	if strings.HasSuffix(text, `"`) {
		text += " "
	}
	return head + "\n" + indentLines(`"""`+text+`"""`+"\n", pythonIndent)
}

// pythonClass writes a class around indented lines, which may all be comments.
func pythonClass(head, body string) string {
	empty := true
	for line := range strings.Lines(body) {
		empty = empty && strings.HasPrefix(line, pythonIndent+"#")
	}
	if empty {
		body += pythonIndent + "...\n"
	}
	return "class " + head + ":\n" + body
}

func indentLines(text, prefix string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(prefix + line)
	}
	return out.String()
}

func (p *pythonPrinter) importLines() string {
	var lines string
	for _, module := range slices.Sorted(maps.Keys(p.modules)) {
		lines += "import " + module + "\n"
	}
	if len(p.imports) > 0 {
		lines += "from typing import " + strings.Join(slices.Sorted(maps.Keys(p.imports)), ", ") + "\n"
	}
	return lines
}
