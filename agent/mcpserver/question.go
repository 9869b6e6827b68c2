package mcpserver

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/bridge"
)

// firstModernVersion has no connections: a server asks by answering with input
// requests, and the client repeats its request with the responses.
const firstModernVersion = "2026-07-28"

const maxShownArgumentBytes = 16 << 10

// The form has a box to tick because some clients accept an empty form unseen.
var approvalForm = json.RawMessage(`{"type":"object","properties":{"approve":{"type":"boolean","title":"Approve this call"}},"required":["approve"]}`)

// channel is the way to the person at the client. Answers arrive in parts of
// the protocol that the client fills in, never in a tool's arguments, which are
// all that the model writes.
type channel int

const (
	noChannel channel = iota
	byElicitation
	byInputRequest
)

func (x *exchange) asking() channel {
	caps := x.req.ClientCapabilities()
	switch {
	case x.opts.NoElicitation || caps == nil || caps.Elicitation == nil:
		return noChannel
	case caps.Elicitation.Form == nil && caps.Elicitation.URL != nil:
		return noChannel
	case x.req.ProtocolVersion() >= firstModernVersion:
		return byInputRequest
	case x.scope.replicated:
		return noChannel
	}
	return byElicitation
}

// questionKey binds an answer to the caller and to one call's id, tool and
// argument bytes. Keys are always computed from the server's own record of the
// call, so an answer to anything else matches nothing.
func questionKey(ctx context.Context, call bridge.Call) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", Caller(ctx), call.ID, call.Tool, call.Args))
	return fmt.Sprintf("approve-%x", sum[:16])
}

func questions(ctx context.Context, calls []bridge.Call) mcp.InputRequestMap {
	requests := mcp.InputRequestMap{}
	for _, call := range calls {
		requests[questionKey(ctx, call)] = question(call)
	}
	return requests
}

func question(call bridge.Call) *mcp.ElicitParams {
	var args bytes.Buffer
	if json.Compact(&args, call.Args) != nil {
		args.Write(call.Args)
	}
	shown, warning := args.String(), ""
	if hidden := len(shown) - maxShownArgumentBytes; hidden > 0 {
		shown = strings.ToValidUTF8(shown[:maxShownArgumentBytes], "")
		warning = fmt.Sprintf(" The last %d bytes of them are NOT shown.", hidden)
	}
	return &mcp.ElicitParams{
		Message:         fmt.Sprintf("Call %s with these arguments?%s\n%s", visible(call.Tool), warning, visible(shown)),
		RequestedSchema: approvalForm,
	}
}

// visible escapes what could hide or reorder text on the person's screen.
func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// decision reads an answer. A question that was dismissed, or never answered, stays open.
func decision(response mcp.InputResponse) bridge.Decision {
	answer, _ := response.(*mcp.ElicitResult)
	switch {
	case answer == nil:
		return bridge.Ask
	case answer.Action == "accept" && answer.Content["approve"] == true:
		return bridge.Allow
	case answer.Action == "accept" && answer.Content["approve"] == false, answer.Action == "decline":
		return bridge.Deny
	}
	return bridge.Ask
}

// elicit asks over an older protocol's connection, and returns nil when no answer came.
func (x *exchange) elicit(ctx context.Context, call bridge.Call) mcp.InputResponse {
	ctx, stop := x.draining.bound(ctx)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, x.patience)
	defer cancel()
	answer, err := x.req.Session.Elicit(ctx, question(call))
	if err != nil {
		x.logger.WarnContext(ctx, "the client gave no answer to an approval", "caller", Caller(ctx), "tool", call.Tool)
		return nil
	}
	return answer
}

// elicitingApprover serves what cannot pause, one question at a time. It asks
// within request, the context that ties a question to its HTTP stream.
func (x *exchange) elicitingApprover(request context.Context) bridge.Approver {
	var turn sync.Mutex
	return func(callCtx context.Context, call bridge.Call) (bridge.Decision, error) {
		turn.Lock()
		defer turn.Unlock()
		if err := callCtx.Err(); err != nil {
			return bridge.Deny, err
		}
		ctx, cancel := context.WithCancel(request)
		defer cancel()
		defer context.AfterFunc(callCtx, cancel)()
		return decision(x.elicit(ctx, call)), nil
	}
}
