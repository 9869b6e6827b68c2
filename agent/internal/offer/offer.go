// Package offer is the one definition of what a model is offered, shared by
// the Go toolkit and the MCP server: descriptions, schemas, and their parsing.
//
// A model reads all of it again on every turn, so each word has to earn its place.
package offer

import (
	"encoding/json"

	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

// RunCode is the name of the tool that runs a script.
const RunCode = "run_code"

// StillPaused answers a script that is sent to a paused session.
const StillPaused = "Not run: an earlier script still waits for the user's approval. To abandon it and all variables, pass reset: true."

// State says what a script inherits from earlier ones.
type State int

// The ways in which state is kept.
const (
	Fresh State = iota // it is not
	Kept               // in one session, which the host chose
	Named              // in the session that the model names, if it names one
)

// Definition is one tool as the model sees it.
type Definition struct {
	Name        string
	Description string
	InputSchema json.RawMessage
	Annotations tools.Annotations
}

// Mistake is an error that the model made and can put right. Nothing has run.
type Mistake string

// Error returns the text for the model.
func (m Mistake) Error() string { return string(m) }

// Definitions returns run_code and then the direct tools. The catalog is
// declared if that takes at most maxDeclarations bytes; zero is the default.
func Definitions(caps runtime.Capabilities, state State, maxDeclarations int) []Definition {
	definitions := []Definition{{
		Name:        RunCode,
		Description: describe(caps, state, maxDeclarations),
		InputSchema: inputSchema(languages(caps), state),
	}}
	for _, d := range directTools(caps.Tools) {
		definitions = append(definitions, Definition{
			Name:        d.name,
			Description: d.tool.Description,
			InputSchema: objectSchema(d.tool.InputSchema),
			Annotations: d.tool.Annotations,
		})
	}
	return definitions
}
