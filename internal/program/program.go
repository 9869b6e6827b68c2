// Package program turns a cell's source, as a model writes it, into a goja program.
//
// The cell becomes the body of an async function that starts on line 1, so
// lines keep their numbers. Everything after that changes the syntax tree, not
// the text, because goja's positions leave out parentheses.
package program

import (
	"errors"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"

	"github.com/sluice/sluice/internal/cell"
)

// Program is a compiled cell.
type Program struct {
	// Code evaluates to an async function that runs the cell. In a session its
	// one argument is the declarer: an object on which the cell sets
	// "const x", "let x" or "var x" to declare the top-level name x.
	Code *goja.Program
	// Functions tells, by source text, how each function of a session's cell can be made again.
	Functions map[string]Form
	// Opaque says that the cell may make functions that Functions does not list.
	Opaque bool
	// Note is a remark for the model, or "".
	Note string
	// ThrowLine returns the line of the cell's only statement that can throw
	// something other than a new object, or 0. Such a value carries no stack.
	ThrowLine func() int
}

// Compile compiles a cell. Stack frames in it have name as their file. With
// session set, top-level declarations go through the declarer and outlive the cell.
func Compile(name, source string, session bool) (*Program, *cell.Failure) {
	source = unfence(source)
	tree, failure := parseCell(name, source, false)
	if failure != nil {
		return nil, failure
	}
	compiled, failure := compile(tree, session)
	if failure != nil && !tree.lowered {
		// goja parses some things that it cannot compile, such as async generators.
		if tree, failure = parseCell(name, source, true); failure == nil {
			compiled, failure = compile(tree, session)
		}
	}
	return compiled, failure
}

func compile(t *tree, session bool) (*Program, *cell.Failure) {
	compiled := &Program{ThrowLine: t.throwLine}
	body := t.function.Body
	if session {
		compiled.Functions, compiled.Opaque = classify(t)
	}
	compiled.Note = callEntryPoint(t, session)
	returnLast(body.List)
	if session {
		declareGlobally(t.function)
	}
	code, err := goja.CompileAST(t.script(), false)
	if err != nil {
		failure := &cell.Failure{Kind: cell.Syntax, Message: strings.TrimPrefix(err.Error(), "SyntaxError: ")}
		if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok {
			failure.Message, failure.Line = syntax.Message, t.line(syntax.Offset)
		}
		return nil, failure
	}
	compiled.Code = code
	return compiled, nil
}

// callEntryPoint makes the cell call the function that its author expects to be called.
func callEntryPoint(t *tree, session bool) (note string) {
	body := t.function.Body
	last := lastStatement(body.List, false)
	if last < 0 {
		return ""
	}
	if statement, ok := body.List[last].(*ast.ExpressionStatement); ok && isFunction(statement.Expression) {
		statement.Expression = callEntry(statement.Expression, statement.Expression)
		return ""
	}
	entry, function := uncalledMain(t)
	if session {
		if entry != nil {
			return "main() was defined but not called"
		}
		return ""
	}
	if only, ok := body.List[last].(*ast.FunctionDeclaration); ok && last == 0 && len(only.Function.ParameterList.List) == 0 {
		entry, function = only.Function.Name, only.Function
	}
	if entry != nil {
		body.List = append(body.List, &ast.ExpressionStatement{Expression: callEntry(entry, function)})
	}
	return ""
}

// callEntry calls a function, with what it expects if it takes tools or {tools}.
func callEntry(callee, function ast.Expression) ast.Expression {
	var parameters []*ast.Binding
	switch f := function.(type) {
	case *ast.FunctionLiteral:
		parameters = f.ParameterList.List
	case *ast.ArrowFunctionLiteral:
		parameters = f.ParameterList.List
	}
	entry := call(callee)
	if len(parameters) > 0 {
		boundNames(parameters[0].Target, func(name *ast.Identifier) {
			if _, whole := parameters[0].Target.(*ast.Identifier); name.Name == "tools" && whole {
				entry.ArgumentList = []ast.Expression{&ast.Identifier{Name: "tools", Idx: name.Idx}}
			} else if name.Name == "tools" {
				entry.ArgumentList = []ast.Expression{&ast.Identifier{Name: "globalThis", Idx: name.Idx}}
			}
		})
	}
	return entry
}

// uncalledMain returns a top-level main function that nothing mentions again, and its name.
func uncalledMain(t *tree) (main *ast.Identifier, function ast.Expression) {
	consider := func(target ast.Expression, value ast.Expression) {
		if name, ok := target.(*ast.Identifier); ok && name.Name == "main" && isFunction(value) {
			main, function = name, value
		}
	}
	for _, statement := range t.function.Body.List {
		switch s := statement.(type) {
		case *ast.FunctionDeclaration:
			consider(s.Function.Name, s.Function)
		case *ast.LexicalDeclaration:
			consider(s.List[0].Target, s.List[0].Initializer)
		case *ast.VariableStatement:
			consider(s.List[0].Target, s.List[0].Initializer)
		}
	}
	mentioned := main != nil && contains(t.function.Body, func(node any) bool {
		name, ok := node.(*ast.Identifier)
		return ok && name != main && name.Name == "main"
	})
	if mentioned {
		return nil, nil
	}
	return main, function
}

func (t *tree) throwLine() (line int) {
	several := contains(t.function, func(node any) bool {
		throw, ok := node.(*ast.ThrowStatement)
		if !ok {
			return false
		}
		if _, isNew := throw.Argument.(*ast.NewExpression); isNew || line != 0 {
			return !isNew
		}
		line = t.line(int(throw.Throw) - t.file.Base())
		return false
	})
	if several {
		return 0
	}
	return line
}

// lastStatement returns the index of the last statement that does something, or -1.
func lastStatement(list []ast.Statement, skipFunctions bool) int {
	for i := len(list) - 1; i >= 0; i-- {
		_, empty := list[i].(*ast.EmptyStatement)
		_, function := list[i].(*ast.FunctionDeclaration)
		if !empty && (!function || !skipFunctions) {
			return i
		}
	}
	return -1
}

// returnLast makes the last statement of a list return its value.
func returnLast(list []ast.Statement) {
	if last := lastStatement(list, true); last >= 0 {
		list[last] = returning(list[last])
	}
}

func returning(statement ast.Statement) ast.Statement {
	switch s := statement.(type) {
	case *ast.ExpressionStatement:
		return &ast.ReturnStatement{Return: s.Idx0(), Argument: s.Expression}
	case *ast.BlockStatement:
		returnLast(s.List)
	case *ast.IfStatement:
		s.Consequent, s.Alternate = returning(s.Consequent), returning(s.Alternate)
	case *ast.TryStatement:
		returnLast(s.Body.List)
		if s.Catch != nil {
			returnLast(s.Catch.Body.List)
		}
	case *ast.SwitchStatement:
		for i, clause := range s.Body {
			returnBeforeBreak(clause.Consequent, i == len(s.Body)-1)
		}
	}
	return statement
}

// returnBeforeBreak makes a switch's clause return its value, unless it falls through.
func returnBeforeBreak(list []ast.Statement, final bool) {
	last := lastStatement(list, true)
	if last < 0 {
		return
	}
	switch s := list[last].(type) {
	case *ast.BranchStatement:
		returnLast(list[:last])
	case *ast.BlockStatement:
		returnBeforeBreak(s.List, final)
	default:
		if final {
			returnLast(list)
		}
	}
}

func isFunction(expression ast.Expression) bool {
	switch expression.(type) {
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
		return true
	}
	return false
}

func call(callee ast.Expression) *ast.CallExpression {
	return &ast.CallExpression{Callee: callee, LeftParenthesis: callee.Idx0(), RightParenthesis: callee.Idx0()}
}
