package offer

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/runtime"
)

const (
	javaScript      = "javascript"
	maxSessionBytes = 128
)

// Input is the arguments of run_code.
type Input struct {
	Code     string
	Language string // in lower case; empty for JavaScript
	Session  string
	Reset    bool
}

func inputSchema(languages []string, state State) json.RawMessage {
	properties := `"code":{"type":"string"}`
	if len(languages) > 1 {
		properties += `,"language":{"type":"string","enum":["` + strings.Join(languages, `","`) + `"]}`
	}
	if state == Named {
		properties += `,"session":{"type":"string"}`
	}
	if state != Fresh {
		properties += `,"reset":{"type":"boolean"}`
	}
	return json.RawMessage(`{"type":"object","properties":{` + properties + `},"required":["code"]}`)
}

// Parse reads run_code's arguments. An argument that is not offered is a
// [Mistake]: ignoring a session or a misspelt reset would give the script
// other variables than the model expects.
func Parse(arguments json.RawMessage, state State) (Input, error) {
	var fields map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &fields) != nil {
		return Input{}, Mistake(`run_code takes a JSON object: {"code": "..."}`)
	}
	var in Input
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if err := in.set(name, fields[name], state); err != nil {
			return Input{}, err
		}
	}
	if strings.TrimSpace(in.Code) == "" && !in.Reset {
		return Input{}, Mistake(`run_code needs "code"`)
	}
	if len(in.Session) > maxSessionBytes {
		return Input{}, Mistake(fmt.Sprintf(`"session" is longer than %d bytes`, maxSessionBytes))
	}
	switch in.Language = strings.ToLower(in.Language); in.Language {
	case javaScript, "js", "typescript", "ts":
		in.Language = ""
	}
	return in, nil
}

func (in *Input) set(name string, value json.RawMessage, state State) error {
	var target any
	kind := "a string"
	switch {
	case name == "code":
		target = &in.Code
	case name == "language":
		target = &in.Language
	case name == "session" && state == Named:
		target = &in.Session
	case name == "reset":
		target, kind = &in.Reset, "true or false"
	default:
		return Mistake(fmt.Sprintf(`run_code has no argument %.40q. Nothing ran: leave it out, and give the script as "code"`, name))
	}
	if json.Unmarshal(value, target) != nil {
		return Mistake(fmt.Sprintf("%q must be %s", name, kind))
	}
	return nil
}

// Run runs the script in session, or with fresh state when that is nil.
func (in Input) Run(ctx context.Context, rt *runtime.Runtime, session *runtime.Session, approve bridge.Approver, onEvent func(runtime.Event)) (*runtime.Result, error) {
	if err := in.checkLanguage(ctx, rt); err != nil {
		return nil, err
	}
	request := runtime.Request{Code: in.Code, Lang: in.Language, Approve: approve, OnEvent: onEvent}
	if session == nil {
		return rt.Run(ctx, request)
	}
	if in.Reset {
		if err := session.Reset(ctx); err != nil {
			return nil, err
		}
	}
	return session.Run(ctx, request)
}

func (in Input) checkLanguage(ctx context.Context, rt *runtime.Runtime) error {
	if in.Language == "" {
		return nil
	}
	caps, err := rt.Capabilities(ctx)
	if err != nil {
		return err
	}
	if offered := languages(caps); !slices.Contains(offered, in.Language) {
		return Mistake(fmt.Sprintf("language %.40q does not run here; use %s", in.Language, strings.Join(offered, " or ")))
	}
	return nil
}
