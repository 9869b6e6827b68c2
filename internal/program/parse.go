package program

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"
	"github.com/dop251/goja/token"

	"github.com/sluice/sluice/internal/cell"
)

// The wrapper is a call so that esbuild keeps it.
const (
	wrapperCallee = "$sluice"
	wrapperOpen   = wrapperCallee + "(async function(){"
	wrapperClose  = "\n})"
)

// tree is a parsed cell.
type tree struct {
	name     string
	file     *file.File
	function *ast.FunctionLiteral
	helpers  []ast.Statement // esbuild's, declared outside function
	lowered  bool            // it went through esbuild
}

// lazyPattern delays compiling, which every worker would pay for at its start.
func lazyPattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	openingFence  = lazyPattern("^\\s*(```+|~~~+)(?:[ \t]*[\\w+#.-]+[^\r\n`]*\r?\n|(?:js|javascript|ts|typescript) )?")
	typeArguments = lazyPattern("[\\w$]<[^;]*[^=; ]>[(`]")
	objectStart   = lazyPattern(`(?m)(?:^|;[ \t]*)\{|\A\s*(?:\{|(?:async\s+)?function\s*\*?\s*\()`)
)

// unfence drops a byte-order mark, a shebang and a code fence around the whole cell, keeping every line's number.
func unfence(source string) string {
	source = strings.TrimPrefix(source, "\uFEFF")
	if strings.HasPrefix(source, "#!") {
		return "//" + source
	}
	if start := strings.TrimSpace(source); !strings.HasPrefix(start, "```") && !strings.HasPrefix(start, "~~~") {
		return source
	}
	fence := openingFence().FindStringSubmatch(source)
	if fence == nil {
		return source
	}
	inside := strings.TrimSuffix(strings.TrimRight(source[len(fence[0]):], " \t\r\n"), fence[1])
	return newlines(fence[0]) + inside
}

func newlines(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }

// parseCell parses source, reading a final object literal or nameless function
// as the value that its author meant, where JavaScript sees a block or an error.
func parseCell(name, source string, lower bool) (*tree, *cell.Failure) {
	t, failure := parseAny(name, source, lower)
	if failure == nil && !t.endsInBlock() {
		return t, nil
	}
	const attempts = 4
	starts := objectStart().FindAllStringIndex(source, -1)
	for _, start := range slices.Backward(starts[max(0, len(starts)-attempts):]) {
		at := start[1] - 1
		if source[at] != '{' {
			at = len(source) - len(strings.TrimLeft(source, " \t\r\n"))
		}
		keyword := "return "
		if source[at] != '{' {
			keyword = "return ("
		}
		candidate := source[:at] + keyword + source[at:]
		if source[at] != '{' {
			candidate = strings.TrimRight(candidate, "; \t\r\n") + "\n)()"
		}
		if retried, again := parseAny(name, candidate, lower); again == nil && retried.endsInOnlyReturn(t) {
			return retried, nil
		}
	}
	return t, failure
}

func (t *tree) last() ast.Statement {
	if i := lastStatement(t.function.Body.List, false); i >= 0 {
		return t.function.Body.List[i]
	}
	return nil
}

func (t *tree) endsInBlock() bool {
	_, ok := t.last().(*ast.BlockStatement)
	return ok
}

// endsInOnlyReturn reports whether the "return" that was put in landed before
// the last statement, and changed nothing else of the original, if that parsed.
func (t *tree) endsInOnlyReturn(original *tree) bool {
	_, ok := t.last().(*ast.ReturnStatement)
	return ok && (original == nil || lastStatement(original.function.Body.List, false) == lastStatement(t.function.Body.List, false))
}

// parseAny tries goja first, because esbuild is slower and rewrites what it reads.
func parseAny(name, source string, lower bool) (*tree, *cell.Failure) {
	if !lower {
		if t, _ := parseWrapped(name, wrapperOpen+source+wrapperClose); t != nil && len(t.helpers) == 0 && !t.mayHoldTypeArguments(source) {
			return t, nil
		}
	}
	return parseLowered(name, source)
}

// mayHoldTypeArguments spots f<T>(x), which also parses as two comparisons.
// Spaced out, as in [a < b, c > (d)], it is taken for comparisons.
func (t *tree) mayHoldTypeArguments(source string) bool {
	return strings.Contains(source, "<") && typeArguments().MatchString(source) && contains(t.function, func(node any) bool {
		binary, ok := node.(*ast.BinaryExpression)
		return ok && binary.Operator == token.LESS
	})
}

// parseWrapped parses a wrapped cell, and checks that it did not close the wrapper itself.
func parseWrapped(name, text string) (*tree, *parser.Error) {
	script, err := parser.ParseFile(nil, name, text, 0, parser.WithDisableSourceMaps)
	if list, ok := errors.AsType[parser.ErrorList](err); ok && len(list) > 0 {
		return nil, list[0]
	} else if err != nil {
		return nil, &parser.Error{Message: err.Error()}
	}
	unbalanced := &parser.Error{Message: `Unexpected "}"`}
	if len(script.Body) == 0 {
		return nil, unbalanced
	}
	helpers := script.Body[:len(script.Body)-1]
	for _, helper := range helpers {
		if _, ok := helper.(*ast.VariableStatement); !ok {
			return nil, unbalanced
		}
	}
	function := wrappedFunction(script.Body[len(helpers)])
	if function == nil {
		return nil, unbalanced
	}
	return &tree{name: name, file: script.File, function: function, helpers: helpers}, nil
}

func wrappedFunction(statement ast.Statement) *ast.FunctionLiteral {
	expression, ok := statement.(*ast.ExpressionStatement)
	if !ok {
		return nil
	}
	wrapper, ok := expression.Expression.(*ast.CallExpression)
	if !ok || len(wrapper.ArgumentList) != 1 {
		return nil
	}
	if _, ok := wrapper.Callee.(*ast.Identifier); !ok {
		return nil
	}
	function, _ := wrapper.ArgumentList[0].(*ast.FunctionLiteral)
	return function
}

// script returns a program whose value is the cell's function, with the helpers in a scope around it.
func (t *tree) script() *ast.Program {
	var value ast.Expression = t.function
	if len(t.helpers) > 0 {
		scope := &ast.FunctionLiteral{Function: 1, ParameterList: &ast.ParameterList{}, Body: &ast.BlockStatement{}}
		for _, helper := range t.helpers {
			scope.DeclarationList = append(scope.DeclarationList, &ast.VariableDeclaration{List: helper.(*ast.VariableStatement).List})
		}
		scope.Body.List = append(slices.Clip(t.helpers), &ast.ReturnStatement{Return: 1, Argument: value})
		value = call(scope)
	}
	return &ast.Program{File: t.file, Body: []ast.Statement{&ast.ExpressionStatement{Expression: value}}}
}

// line returns the line of the cell that an offset in the parsed text came from, or 0.
func (t *tree) line(offset int) int {
	if position := t.file.Position(offset); position.Filename == t.name {
		return position.Line
	}
	return 0
}

// Incomplete reports whether source stops in the middle of a statement.
func Incomplete(source string) bool {
	_, failure := parseCell("cell", source, false)
	return failure != nil && failure.Message == unexpectedEnd
}
