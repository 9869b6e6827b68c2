// Package declare writes tools as TypeScript declarations and Python stubs.
package declare

import "fmt"

// Tool is what a declaration is made from.
type Tool struct {
	Source, Name, Description string
	Input, Output             []byte
	Answers                   func(fullName string) bool
}

// TypeScript declares the tools.
func TypeScript(list []Tool) (text string) {
	for _, t := range list {
		text += fmt.Sprintf("%s.%s(%s)\n", t.Source, t.Name, t.Input)
	}
	return text
}

// Python declares the tools.
func Python(list []Tool) string { return TypeScript(list) }
