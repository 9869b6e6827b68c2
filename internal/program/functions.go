package program

import (
	"errors"
	"slices"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"
	"github.com/dop251/goja/unistring"
)

// Form says how a function can be made again from its source text alone.
// Snapshots hold these numbers.
type Form byte

// The forms. Strict is a flag on the others.
const (
	Closure     Form = 0 // it captures something, so it cannot
	Expression  Form = 1
	Declaration Form = 2 // top-level: its name, inside it, is the global
	Method      Form = 3 // of an object literal; also a getter or a setter
	Strict      Form = 4
)

// Merge adds a function's form to known. Functions that print alike cannot be
// told apart, so where their forms differ all count as closures.
func Merge(known map[string]Form, source string, form Form) {
	if old, ok := known[source]; ok && old != form {
		form = Closure
	}
	known[source] = form
}

// CompileFunction compiles a program whose value is the function, or for a
// method an object that holds it as its only property.
func CompileFunction(source string, form Form) (*goja.Program, error) {
	text := "(" + source + "\n)"
	if form&^Strict == Method {
		text = "({" + source + "\n})"
	}
	script, err := parser.ParseFile(nil, "earlier", text, 0, parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	if len(script.Body) == 1 {
		if statement, ok := script.Body[0].(*ast.ExpressionStatement); ok && holdsOneFunction(statement.Expression) {
			if function, ok := statement.Expression.(*ast.FunctionLiteral); ok && form&^Strict == Declaration {
				function.Name = nil
			}
			return goja.CompileAST(script, form&Strict != 0)
		}
	}
	return nil, errors.New("not a function")
}

func holdsOneFunction(expression ast.Expression) bool {
	if object, ok := expression.(*ast.ObjectLiteral); ok && len(object.Value) == 1 {
		method, ok := object.Value[0].(*ast.PropertyKeyed)
		return ok && !method.Computed && isFunction(method.Value)
	}
	return isFunction(expression)
}

// classifier finds the functions that capture nothing but top-level names. In doubt, a function is a closure.
type classifier struct {
	forms    map[string]Form
	opaque   bool
	open     []*openFunction            // the functions around the node being visited
	declared map[unistring.String][]int // for each local name in scope, how many functions were open where it was declared
	strict   bool
}

type openFunction struct{ arrow, captures bool }

func classify(t *tree) (forms map[string]Form, opaque bool) {
	c := &classifier{forms: map[string]Form{}, declared: map[unistring.String][]int{}, strict: isStrict(t.function.Body)}
	c.declared[defaultExport] = []int{0}
	for _, helper := range t.helpers {
		for _, binding := range helper.(*ast.VariableStatement).List {
			boundNames(binding.Target, func(name *ast.Identifier) { c.declared[name.Name] = []int{0} })
		}
	}
	for _, helper := range t.helpers {
		c.visit(helper)
	}
	for _, statement := range t.function.Body.List {
		if declaration, ok := statement.(*ast.FunctionDeclaration); ok {
			c.function(declaration.Function, Declaration)
		} else {
			c.visit(statement)
		}
	}
	return c.forms, c.opaque
}

func (c *classifier) visit(node any) {
	switch n := node.(type) {
	case *ast.Identifier:
		c.mention(n.Name)
	case *ast.ThisExpression, *ast.MetaProperty:
		c.captureByArrows()
	case *ast.SuperExpression, *ast.PrivateIdentifier:
		c.capture(0)
	case *ast.WithStatement:
		c.opaque = true
	case *ast.FunctionDeclaration:
		c.function(n.Function, Declaration)
	case *ast.FunctionLiteral:
		c.scope(nameOf(n.Name), len(c.open)+1, func() { c.function(n, Expression) })
	case *ast.ArrowFunctionLiteral:
		c.body(n.Source, Expression, true, n.ParameterList, n.DeclarationList, n.Body)
	case *ast.PropertyKeyed:
		c.property(n)
	case *ast.ClassLiteral:
		c.class(n)
	default:
		c.scope(scopeTargets(node), len(c.open), func() { children(node, c.visit) })
	}
}

func (c *classifier) property(n *ast.PropertyKeyed) {
	c.visit(n.Key)
	if method, ok := n.Value.(*ast.FunctionLiteral); ok && n.Kind != ast.PropertyKindValue {
		c.function(method, Method)
	} else {
		c.visit(n.Value)
	}
}

// class counts every function in a class as a closure: no checkpoint holds a class.
func (c *classifier) class(n *ast.ClassLiteral) {
	outer := c.forms
	c.forms = map[string]Form{}
	c.scope(nameOf(n.Name), len(c.open), func() { children(n, c.visit) })
	for source := range c.forms {
		outer[source] = Closure
	}
	c.forms = outer
}

func (c *classifier) function(n *ast.FunctionLiteral, form Form) {
	c.body(n.Source, form, false, n.ParameterList, n.DeclarationList, n.Body)
}

func (c *classifier) body(source string, form Form, arrow bool, parameters *ast.ParameterList, vars []*ast.VariableDeclaration, body any) {
	function, wasStrict := &openFunction{arrow: arrow}, c.strict
	if block, ok := body.(*ast.BlockStatement); ok {
		c.strict = c.strict || isStrict(block)
	}
	c.open = append(c.open, function)
	c.scope(append(targets(parameters.List), parameters.Rest), len(c.open), func() {
		children(parameters, c.visit)
		var locals []ast.Expression
		for _, declaration := range vars {
			locals = append(locals, targets(declaration.List)...)
		}
		c.scope(locals, len(c.open), func() { c.visit(body) })
	})
	c.open, c.strict = c.open[:len(c.open)-1], wasStrict
	if wasStrict {
		form |= Strict
	}
	if function.captures {
		form = Closure
	}
	Merge(c.forms, source, form)
}

// scope declares the names in the patterns, at a depth, while inside runs.
func (c *classifier) scope(patterns []ast.Expression, depth int, inside func()) {
	var names []unistring.String
	for _, pattern := range patterns {
		boundNames(pattern, func(name *ast.Identifier) { names = append(names, name.Name) })
	}
	for _, name := range names {
		c.declared[name] = append(c.declared[name], depth)
	}
	inside()
	for _, name := range names {
		c.declared[name] = c.declared[name][:len(c.declared[name])-1]
	}
}

func (c *classifier) mention(name unistring.String) {
	if depths := c.declared[name]; len(depths) > 0 {
		c.capture(depths[len(depths)-1])
	}
	switch name {
	case "arguments":
		c.captureByArrows()
	case "eval":
		c.opaque = true
	}
}

// capture marks the functions that were opened after depth of them were open.
func (c *classifier) capture(depth int) {
	for _, function := range c.open[min(depth, len(c.open)):] {
		function.captures = true
	}
}

func (c *classifier) captureByArrows() {
	for i := len(c.open) - 1; i >= 0 && c.open[i].arrow; i-- {
		c.open[i].captures = true
	}
}

// scopeTargets returns the patterns that a statement declares for its own extent.
func scopeTargets(node any) []ast.Expression {
	switch n := node.(type) {
	case *ast.BlockStatement:
		return lexicalTargets(n.List)
	case *ast.ClassStaticBlock:
		var locals []ast.Expression
		for _, declaration := range n.DeclarationList {
			locals = append(locals, targets(declaration.List)...)
		}
		return locals
	case *ast.SwitchStatement:
		var locals []ast.Expression
		for _, clause := range n.Body {
			locals = append(locals, lexicalTargets(clause.Consequent)...)
		}
		return locals
	case *ast.CatchStatement:
		return []ast.Expression{n.Parameter}
	case *ast.ForStatement:
		if head, ok := n.Initializer.(*ast.ForLoopInitializerLexicalDecl); ok {
			return targets(head.LexicalDeclaration.List)
		}
	case *ast.ForInStatement:
		return loopTarget(n.Into)
	case *ast.ForOfStatement:
		return loopTarget(n.Into)
	}
	return nil
}

func lexicalTargets(list []ast.Statement) (locals []ast.Expression) {
	for _, statement := range list {
		switch s := statement.(type) {
		case *ast.LexicalDeclaration:
			locals = append(locals, targets(s.List)...)
		case *ast.FunctionDeclaration:
			locals = append(locals, nameOf(s.Function.Name)...)
		case *ast.ClassDeclaration:
			locals = append(locals, nameOf(s.Class.Name)...)
		}
	}
	return locals
}

func loopTarget(into ast.ForInto) []ast.Expression {
	if declaration, ok := into.(*ast.ForDeclaration); ok {
		return []ast.Expression{declaration.Target}
	}
	return nil
}

func targets(bindings []*ast.Binding) (patterns []ast.Expression) {
	for _, binding := range bindings {
		patterns = append(patterns, binding.Target)
	}
	return patterns
}

func nameOf(name *ast.Identifier) []ast.Expression {
	if name == nil {
		return nil
	}
	return []ast.Expression{name}
}

func isStrict(body *ast.BlockStatement) bool {
	return slices.ContainsFunc(prologue(body.List), func(statement ast.Statement) bool {
		return statement.(*ast.ExpressionStatement).Expression.(*ast.StringLiteral).Value == "use strict"
	})
}
