package program

import (
	"reflect"

	"github.com/dop251/goja/ast"
)

// children calls visit on each node directly below node. It goes by
// reflection, so that syntax which a later goja adds is not passed over.
func children(node any, visit func(any)) {
	switch n := node.(type) {
	case *ast.DotExpression:
		visit(n.Left) // the property's name is no variable
	case *ast.Identifier, *ast.StringLiteral, *ast.NumberLiteral:
	default:
		fields(reflect.ValueOf(node).Elem(), visit)
	}
}

func fields(node reflect.Value, visit func(any)) {
	for i := range node.NumField() {
		// A declaration list repeats nodes of the body.
		if field := node.Field(i); field.CanInterface() && field.Type() != reflect.TypeFor[[]*ast.VariableDeclaration]() {
			descend(field, visit)
		}
	}
}

func descend(value reflect.Value, visit func(any)) {
	switch value.Kind() {
	case reflect.Interface:
		descend(value.Elem(), visit)
	case reflect.Pointer:
		if !value.IsNil() && value.Elem().Kind() == reflect.Struct {
			visit(value.Interface())
		}
	case reflect.Struct:
		if value.CanAddr() {
			visit(value.Addr().Interface())
		}
	case reflect.Slice:
		for i := range value.Len() {
			descend(value.Index(i), visit)
		}
	default:
	}
}

// contains reports whether any node below root passes the test.
func contains(root any, test func(any) bool) bool {
	found := false
	var visit func(any)
	visit = func(node any) {
		if found = found || test(node); !found {
			children(node, visit)
		}
	}
	visit(root)
	return found
}

// mapTargets replaces each name that a binding pattern declares with what replace returns.
func mapTargets(target ast.Expression, replace func(*ast.Identifier) ast.Expression) ast.Expression {
	switch t := target.(type) {
	case *ast.Identifier:
		return replace(t)
	case *ast.AssignExpression:
		t.Left = mapTargets(t.Left, replace)
	case *ast.ArrayPattern:
		for i, element := range t.Elements {
			t.Elements[i] = mapTargets(element, replace)
		}
		t.Rest = mapTargets(t.Rest, replace)
	case *ast.ObjectPattern:
		for i, property := range t.Properties {
			t.Properties[i] = mapProperty(property, replace)
		}
		t.Rest = mapTargets(t.Rest, replace)
	}
	return target
}

func mapProperty(property ast.Property, replace func(*ast.Identifier) ast.Expression) ast.Property {
	switch p := property.(type) {
	case *ast.PropertyKeyed:
		p.Value = mapTargets(p.Value, replace)
	case *ast.PropertyShort:
		value := replace(&p.Name)
		if value == ast.Expression(&p.Name) {
			return p
		}
		if p.Initializer != nil {
			value = assign(value, p.Initializer)
		}
		return keyed(&p.Name, value)
	}
	return property
}

// boundNames calls each for every name that a binding pattern declares.
func boundNames(target ast.Expression, each func(*ast.Identifier)) {
	mapTargets(target, func(name *ast.Identifier) ast.Expression {
		each(name)
		return name
	})
}
