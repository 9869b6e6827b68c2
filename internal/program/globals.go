package program

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// declarer is the name of the cell function's parameter. No source can spell it.
const declarer = " declarer"

// declareGlobally turns the cell's top-level declarations into assignments to the declarer.
func declareGlobally(function *ast.FunctionLiteral) {
	function.ParameterList.List = []*ast.Binding{{Target: &ast.Identifier{Name: declarer, Idx: function.Idx0()}}}
	// Once the function no longer declares them, its var statements assign to globals.
	var hoisted, rest []ast.Statement
	for _, declaration := range function.DeclarationList {
		for _, binding := range declaration.List {
			boundNames(binding.Target, func(name *ast.Identifier) {
				if name.Name != defaultExport {
					hoisted = append(hoisted, declare("var", name, nil))
				}
			})
		}
	}
	function.DeclarationList = []*ast.VariableDeclaration{{List: []*ast.Binding{{Target: &ast.Identifier{Name: defaultExport, Idx: function.Idx0()}}}}}
	directives := prologue(function.Body.List)
	for _, statement := range function.Body.List[len(directives):] {
		switch s := statement.(type) {
		case *ast.FunctionDeclaration:
			name := s.Function.Name
			s.Function.Name = nil // so that its own name, inside it, is the global
			hoisted = append(hoisted, declare("let", name, s.Function))
		case *ast.ClassDeclaration:
			rest = append(rest, declare("let", s.Class.Name, s.Class))
		case *ast.LexicalDeclaration:
			for _, binding := range s.List {
				rest = append(rest, declare(s.Token.String(), binding.Target, binding.Initializer))
			}
		default:
			rest = append(rest, statement)
		}
	}
	function.Body.List = slices.Concat(directives, hoisted, rest)
}

func declare(keyword string, target, value ast.Expression) ast.Statement {
	if value == nil {
		value = &ast.UnaryExpression{Operator: token.VOID, Idx: target.Idx0(), Operand: &ast.NullLiteral{Idx: target.Idx0()}}
	}
	_, isClass := value.(*ast.ClassLiteral)
	if name, ok := target.(*ast.Identifier); ok && (isClass || isFunction(value)) {
		// ({f: () => {}}).f names the function, as the declaration would have.
		holder := &ast.ObjectLiteral{LeftBrace: name.Idx, RightBrace: name.Idx, Value: []ast.Property{keyed(name, value)}}
		value = &ast.DotExpression{Left: holder, Identifier: *name}
	}
	target = mapTargets(target, func(name *ast.Identifier) ast.Expression {
		return &ast.DotExpression{
			Left:       &ast.Identifier{Name: declarer, Idx: name.Idx},
			Identifier: ast.Identifier{Name: unistring.NewFromString(keyword + " " + name.Name.String()), Idx: name.Idx},
		}
	})
	return &ast.ExpressionStatement{Expression: assign(target, value)}
}

func assign(target, value ast.Expression) ast.Expression {
	return &ast.AssignExpression{Operator: token.ASSIGN, Left: target, Right: value}
}

func keyed(name *ast.Identifier, value ast.Expression) *ast.PropertyKeyed {
	key := &ast.StringLiteral{Idx: name.Idx, Literal: name.Name.String(), Value: name.Name}
	return &ast.PropertyKeyed{Key: key, Kind: ast.PropertyKindValue, Value: value}
}

// prologue returns the directives, such as "use strict", that open a body.
func prologue(list []ast.Statement) []ast.Statement {
	for i, statement := range list {
		expression, ok := statement.(*ast.ExpressionStatement)
		if !ok {
			return list[:i]
		}
		if _, ok := expression.Expression.(*ast.StringLiteral); !ok {
			return list[:i]
		}
	}
	return list
}
