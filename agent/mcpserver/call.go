package mcpserver

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/agent/internal/offer"
	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/runtime"
)

// exchange is one tools/call request while it is being answered.
type exchange struct {
	*Server
	scope    scope
	req      *mcp.CallToolRequest
	progress *progress
}

func (s *Server) callTool(ctx context.Context, req *mcp.CallToolRequest, sc scope) (mcp.Result, error) {
	s.calls.begin()
	defer s.calls.end()
	if s.draining.fired() {
		return failure("busy: the server is shutting down. Nothing ran; try again."), nil
	}
	ctx, cancel := s.aborted.bound(ctx)
	defer cancel()
	x := &exchange{Server: s, scope: sc, req: req, progress: startProgress(ctx, req, s.heartbeat)}
	defer x.progress.stop()

	answer := x.callDirect
	if req.Params.Name == offer.RunCode {
		answer = x.runCode
	}
	result, err := answer(ctx)
	if err != nil {
		return x.explain(ctx, err)
	}
	return result, nil
}

// explain turns an error into a reply. The host's own failures can name its
// files and databases, so their text goes to the log and not to the client.
func (x *exchange) explain(ctx context.Context, err error) (mcp.Result, error) {
	if unknown, ok := errors.AsType[offer.NoTool](err); ok {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: unknown.Error()}
	}
	if mistake, ok := errors.AsType[offer.Mistake](err); ok {
		return failure(string(mistake)), nil
	}
	switch {
	case errors.Is(err, runtime.ErrBusy):
		x.logger.WarnContext(ctx, "busy", "caller", Caller(ctx))
		return failure("busy: too many scripts are running. Nothing ran; try again shortly."), nil
	case x.aborted.fired():
		return failure("The server shut down during this call. Tools may have been called."), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	x.logger.ErrorContext(ctx, "call failed", "caller", Caller(ctx), "tool", x.req.Params.Name, "error", err)
	return failure("The server failed, and its log says why. Tools may have been called, and this script's variables may be lost."), nil
}

func (x *exchange) runCode(ctx context.Context) (*mcp.CallToolResult, error) {
	in, err := offer.Parse(x.req.Params.Arguments, x.scope.state)
	if err != nil {
		return nil, err
	}
	if x.req.Params.RequestState != "" {
		return x.continueCell(ctx, in)
	}
	if in.Reset {
		x.abandonLive(Caller(ctx), x.scope, in.Session)
	} else if len(x.waitingLive(Caller(ctx), x.scope, in.Session)) > 0 {
		return failure(offer.StillPaused), nil
	}
	if in.Language != "" && x.asking() == byInputRequest {
		return x.startLive(ctx, in)
	}
	// JavaScript gets no approver: it pauses, so that no worker or lock is held
	// while the person thinks, and the question outlives this process.
	var approve bridge.Approver
	if in.Language != "" && x.asking() == byElicitation {
		approve = x.elicitingApprover(ctx)
	}
	if in.Language == "" && x.scope.state == offer.Named && in.Session == "" && x.mayAsk {
		return x.runScratch(ctx, in)
	}
	result, err := x.runCell(ctx, in, approve, x.progress.event)
	return x.conclude(ctx, in, result, err)
}

// runScratch gives a cell that names no session one of its own, in case it
// pauses: there only its caller can resume it, and the model can read its value
// after "sluice resume".
func (x *exchange) runScratch(ctx context.Context, in offer.Input) (*mcp.CallToolResult, error) {
	t := ticket{Session: scratchPrefix + randomName(), Scratch: true}
	session, err := x.open(ctx, t.Session)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	result, err := in.Run(ctx, x.rt, session, nil, x.progress.event)
	if err == nil && result.Status == runtime.StatusPaused {
		return x.settle(ctx, t, result, nil)
	}
	x.discard(ctx, session)
	return x.conclude(ctx, in, result, err)
}

// discard deletes a session that nobody will ask for, unless a person may still resume it.
func (s *Server) discard(ctx context.Context, session *runtime.Session) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	pending, err := session.Pending(ctx)
	if err == nil && len(pending) == 0 {
		err = session.Reset(ctx)
	}
	if err != nil {
		s.logger.WarnContext(ctx, "a finished session was not deleted", "session", session.Name(), "error", err)
	}
}

func randomName() string { return strings.ToLower(rand.Text()[:16]) }

func (x *exchange) runCell(ctx context.Context, in offer.Input, approve bridge.Approver, onEvent func(runtime.Event)) (*runtime.Result, error) {
	if x.scope.state == offer.Named && in.Session == "" {
		return in.Run(ctx, x.rt, nil, approve, onEvent)
	}
	session, err := x.open(ctx, in.Session)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return in.Run(ctx, x.rt, session, approve, onEvent)
}

// conclude answers for a cell that ended, paused, or found its session paused.
func (x *exchange) conclude(ctx context.Context, in offer.Input, result *runtime.Result, err error) (*mcp.CallToolResult, error) {
	switch {
	case errors.Is(err, runtime.ErrPaused):
		return x.settle(ctx, ticket{Session: in.Session, Earlier: true}, nil, nil)
	case err != nil:
		return nil, err
	case result.Status != runtime.StatusPaused:
		return reply(result), nil
	}
	return x.settle(ctx, ticket{Session: in.Session}, result, nil)
}

// open returns a handle of the session that the model knows by name.
func (x *exchange) open(ctx context.Context, name string) (*runtime.Session, error) {
	if x.scope.state == offer.Kept {
		return x.rt.Session(ctx, x.scope.session.Name())
	}
	return x.rt.Session(ctx, storedName(Caller(ctx), name))
}

// storedName is the only way from a client's text to a stored session. Neither
// escaped part can hold a slash, so two callers never share a name, and none
// reaches a session of stdio or of the command line. It is also safe in a shell.
func storedName(caller, session string) string {
	return "http/" + url.QueryEscape(caller) + "/" + url.QueryEscape(session)
}

func (x *exchange) callDirect(ctx context.Context) (*mcp.CallToolResult, error) {
	var approve bridge.Approver
	var unanswered []bridge.Call
	switch x.asking() {
	case byElicitation:
		approve = x.elicitingApprover(ctx)
	case byInputRequest:
		// Nothing precedes a direct call, so the retry simply makes it again,
		// under a new id, and any replica can check the answer against it.
		approve = func(_ context.Context, call bridge.Call) (bridge.Decision, error) {
			call.ID = ""
			response, answered := x.req.Params.InputResponses[questionKey(ctx, call)]
			if !answered {
				unanswered = []bridge.Call{call}
			}
			return decision(response), nil
		}
	}
	result, err := offer.CallDirect(ctx, x.rt, x.req.Params.Name, x.req.Params.Arguments, approve)
	if err != nil {
		return nil, err
	}
	if unanswered != nil {
		return &mcp.CallToolResult{InputRequests: questions(ctx, unanswered)}, nil
	}
	return reply(result), nil
}
