package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/agent/internal/offer"
	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/runtime"
)

const (
	errBadTicket = offer.Mistake("This approval does not belong to this request. Nothing ran.")
	errSettled   = offer.Mistake("This approval is no longer pending: it was answered elsewhere, or the session was reset. Nothing ran now.")

	maxListedIDs  = 8
	scratchPrefix = "scratch-"
	earlierNote   = "Your script was not run, because an earlier one was waiting for approval. The earlier one's result:\n"
)

// ticket is the request state that a client carries from a question to its
// answer. It needs no signature because it grants nothing: Session is looked up
// among the caller's own, and answers are matched against that session's stored
// pending calls. So replicas need share no key.
type ticket struct {
	// Session is the name that the model knows; empty over stdio.
	Session string `json:"session,omitempty"`
	// Scratch says that the request named no session, and Session was made for it.
	Scratch bool `json:"scratch,omitempty"`
	// Earlier says that the paused cell is not the one in this request.
	Earlier bool `json:"earlier,omitempty"`
	// Live is the id of a sandboxed cell that waits in this process instead.
	Live string `json:"live,omitempty"`
}

func (t ticket) ask(ctx context.Context, calls []bridge.Call) *mcp.CallToolResult {
	state, _ := json.Marshal(t) // strings and booleans always encode
	return &mcp.CallToolResult{InputRequests: questions(ctx, calls), RequestState: string(state)}
}

// continueCell answers a request that is repeated with the person's answers.
func (x *exchange) continueCell(ctx context.Context, in offer.Input) (*mcp.CallToolResult, error) {
	var t ticket
	if x.asking() != byInputRequest || json.Unmarshal([]byte(x.req.Params.RequestState), &t) != nil {
		return nil, errBadTicket
	}
	if t.Live != "" {
		return x.continueLive(ctx, in, t.Live)
	}
	scratch := x.scope.state == offer.Named && in.Session == "" && strings.HasPrefix(t.Session, scratchPrefix)
	if t.Scratch != scratch || !scratch && t.Session != in.Session {
		return nil, errBadTicket
	}
	return x.settle(ctx, t, nil, x.req.Params.InputResponses)
}

// settle takes a paused session as far as the person's answers allow. Paused is
// the result of the cell if it paused in this request, and answers are those
// that came with the request.
func (x *exchange) settle(ctx context.Context, t ticket, paused *runtime.Result, answers mcp.InputResponseMap) (*mcp.CallToolResult, error) {
	session, err := x.open(ctx, t.Session)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	for {
		pending, err := session.Pending(ctx)
		if err != nil {
			return nil, err
		}
		if len(pending) == 0 {
			return nil, errSettled
		}
		// A call that was cut off after its approval needs no answer: any resume fails it.
		pending = slices.DeleteFunc(pending, func(call bridge.Call) bool { return call.Status == bridge.Unknown })
		if len(pending) > 0 && len(answers) == 0 && x.asking() == byInputRequest {
			return t.ask(ctx, pending), nil
		}
		if x.asking() == byElicitation {
			answers = x.elicitAll(ctx, pending)
		}
		request, dismissed := x.resumeRequest(ctx, pending, answers)
		if len(pending) > 0 && len(request.Approve)+len(request.Reject) == 0 {
			return x.waiting(t, session, paused, pending), nil
		}
		result, err := session.Resume(ctx, request)
		switch {
		case errors.Is(err, runtime.ErrNotPaused):
			return nil, errSettled
		case errors.Is(err, runtime.ErrBusy) && len(pending) > 0:
			return x.waiting(t, session, paused, pending), nil
		case err != nil:
			return nil, err
		case result.Status != runtime.StatusPaused:
			return x.finish(ctx, t, session, result), nil
		case dismissed:
			return x.waiting(t, session, result, result.Pending), nil
		}
		paused, answers = result, nil
	}
}

// elicitAll asks about each call in turn, until the person stops answering.
func (x *exchange) elicitAll(ctx context.Context, pending []bridge.Call) mcp.InputResponseMap {
	answers := mcp.InputResponseMap{}
	for _, call := range pending {
		answer := x.elicit(ctx, call)
		if decision(answer) == bridge.Ask {
			break
		}
		answers[questionKey(ctx, call)] = answer
	}
	return answers
}

// resumeRequest also reports whether the person left any call unanswered.
func (x *exchange) resumeRequest(ctx context.Context, pending []bridge.Call, answers mcp.InputResponseMap) (request runtime.ResumeRequest, dismissed bool) {
	request = runtime.ResumeRequest{OnEvent: x.progress.event}
	for _, call := range pending {
		switch decision(answers[questionKey(ctx, call)]) {
		case bridge.Allow:
			request.Approve = append(request.Approve, call.ID)
		case bridge.Deny:
			request.Reject = append(request.Reject, call.ID)
		default:
			dismissed = true
		}
	}
	return request, dismissed
}

func (x *exchange) finish(ctx context.Context, t ticket, session *runtime.Session, result *runtime.Result) *mcp.CallToolResult {
	if t.Scratch {
		x.discard(ctx, session)
	}
	if !t.Earlier {
		return reply(result)
	}
	out := replyWith(result, earlierNote+result.Text())
	out.IsError = true
	return out
}

// waiting tells the model how the person can answer, and how to go on afterwards.
func (x *exchange) waiting(t ticket, session *runtime.Session, paused *runtime.Result, pending []bridge.Call) *mcp.CallToolResult {
	command := "sluice resume --session " + session.Name()
	if x.opts.ResumeCommand != nil {
		command = x.opts.ResumeCommand(session.Name())
	}
	x.logger.Info("waiting for approval", "session", session.Name(), "calls", len(pending))
	where := ""
	if t.Scratch {
		where = fmt.Sprintf(" in session %q", t.Session)
	}
	help := fmt.Sprintf("Only the user may answer, by running `%s --approve%s` (or --reject). That finishes the script, so do not repeat it. Ask how it ended: only if it succeeded is its value _%s.", command, idList(pending), where)
	switch {
	case t.Earlier:
		return failure(offer.StillPaused + "\n" + help)
	case paused == nil:
		return &mcp.CallToolResult{Content: text(fmt.Sprintf("Paused: %s waits for approval.\n%s", pending[0].Tool, help))}
	}
	return replyWith(paused, paused.Text()+"\n"+help)
}

// idList pins the command to the calls that the person was told about. A long
// list is left out, which stands for all of them.
func idList(calls []bridge.Call) string {
	var list strings.Builder
	if len(calls) <= maxListedIDs {
		for _, call := range calls {
			list.WriteString(" " + call.ID)
		}
	}
	return list.String()
}
