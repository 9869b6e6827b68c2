package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/callctx"
	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/jsontext"
	"github.com/sluice/sluice/internal/pattern"
	"github.com/sluice/sluice/internal/toolinfo"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/tools"
)

// maxMessage bounds the error text that a tool can hand to a script.
const maxMessage = 64 << 10

var errPending = errors.New("waiting for approval")

// run takes one call through every check, and then to its tool.
func (g *Gate) run(c *call) Reply {
	g.mu.Lock()
	record := c.Call
	g.mu.Unlock()
	tool, ok := g.Lookup(record.Tool)
	if !ok {
		reply := g.finish(c, record, bridge.Refused, errors.New("no such tool"))
		reply.Message = g.Unknown(record.Tool)
		return reply
	}
	record.Tool, record.Status = tool.FullName(), bridge.Pending
	ctx := callctx.With(g.ctx, handle{g, record.ID})
	switch err := protect(func() error { return g.admit(ctx, tool, record, c.approved) }); {
	case errors.Is(err, errPending):
		g.update(c, func() { c.Call = record })
		return Reply{Tool: record.Tool, Pending: true}
	case err != nil:
		return g.finish(c, record, bridge.Refused, err)
	}
	record.Status, record.Start = bridge.Running, g.Elapsed()
	if !g.update(c, func() { c.Call = record }) {
		return Reply{}
	}
	g.observe(record)
	result, err := g.invoke(ctx, tool, &record)
	if err != nil {
		reply := g.finish(c, record, bridge.Failed, err)
		if limit, ok := errors.AsType[*limits.Error](err); ok && limit.Kind == limits.Size {
			g.Stop(limit)
		}
		return reply
	}
	if tool.OutputSchema == nil {
		g.keepSample(record.Tool, result)
	}
	reply := g.finish(c, record, bridge.OK, nil)
	reply.Result = result
	return reply
}

// update changes a log entry unless the cell has ended, and reports whether it did.
func (g *Gate) update(c *call, change func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed || g.ctx.Err() != nil && c.Status == "" {
		return false
	}
	change()
	return true
}

func (g *Gate) finish(c *call, record bridge.Call, status bridge.Status, err error) Reply {
	reply := Reply{Tool: record.Tool}
	message := ""
	if err != nil {
		message = clip(err.Error(), maxMessage)
		reply.Failed, reply.Message = true, record.Tool+": "+message
		if withStatus, ok := errors.AsType[*tools.Error](err); ok {
			reply.Status = withStatus.Status
		}
		if status == bridge.Failed && g.ctx.Err() != nil {
			status, message = bridge.Cancelled, ""
		}
	}
	if g.update(c, func() {
		c.Tool, c.ResultBytes = record.Tool, record.ResultBytes
		c.end(status, message)
		record = c.Call
	}) {
		g.observe(record)
	}
	return reply
}

// admit returns nil when the call may be sent, errPending when it must wait, or why it is refused.
func (g *Gate) admit(ctx context.Context, tool tools.Tool, record bridge.Call, approved bool) error {
	err := jsontext.Check(record.Args, cell.MaxJSONDepth)
	if err == nil {
		err = g.cfg.Catalog.Validate(record.Tool, record.Args)
	}
	if err != nil {
		return fmt.Errorf("%s\n%s", strings.TrimPrefix(err.Error(), record.Tool+": "), toolinfo.Signature(tool))
	}
	policy := g.cfg.Policy
	ask := pattern.Restricts(policy.Ask, tool, g.cfg.Catalog) || policy.AskUnlessReadOnly && !tool.Annotations.ReadOnly
	if policy.Decide != nil {
		decision, err := policy.Decide(ctx, tool, record)
		if err := refusal(decision, err, "refused by policy"); err != nil {
			return err
		}
		ask = ask || decision == bridge.Ask
	}
	if ask && !approved {
		if err := g.approve(ctx, record); err != nil {
			return err
		}
	}
	if before := g.cfg.Hooks.Before; before != nil {
		return before(ctx, record)
	}
	return nil
}

func (g *Gate) approve(ctx context.Context, record bridge.Call) error {
	if approver := g.cfg.Policy.Approve; approver != nil {
		g.clock.hold()
		defer g.clock.release()
		g.asking.Lock()
		defer g.asking.Unlock()
		if ctx.Err() != nil {
			return errEnded
		}
		decision, err := approver(ctx, record)
		if err := refusal(decision, err, Rejected); err != nil || decision == bridge.Allow {
			return err
		}
	}
	if !g.cfg.CanPause {
		return errors.New("not sent: it needs approval, nobody is there to give it, and only a JavaScript cell with a session can wait")
	}
	return errPending
}

// Rejected is why a call that the user turned down was not sent.
const Rejected = "the user rejected this call"

// refusal treats anything but a clear Allow or Ask as a no.
func refusal(decision bridge.Decision, err error, reason string) error {
	if err == nil && decision != bridge.Allow && decision != bridge.Ask {
		return errors.New(reason)
	}
	return err
}

func (g *Gate) invoke(ctx context.Context, tool tools.Tool, record *bridge.Call) (result json.RawMessage, err error) {
	conclude := func() {
		record.Status, record.Duration = bridge.OK, g.Elapsed()-record.Start
		if err != nil {
			record.Status, record.Error, result = bridge.Failed, err.Error(), nil
		}
	}
	if g.cfg.Trace != nil {
		var end func(bridge.Call, json.RawMessage)
		ctx, end = g.cfg.Trace(ctx, *record)
		defer func() { end(*record, result) }()
	}
	err = protect(func() (err error) {
		if result, err = tool.Handler(ctx, record.Args); err != nil {
			return err
		}
		if len(result) == 0 {
			result = json.RawMessage("null")
		}
		record.ResultBytes = len(result)
		return checkResult(record.Tool, result)
	})
	conclude()
	if after := g.cfg.Hooks.After; after != nil {
		hookErr := protect(func() error {
			replaced, err := after(ctx, *record, result)
			if err != nil || replaced == nil || result == nil {
				return err
			}
			result = replaced
			return checkResult(record.Tool, result)
		})
		if hookErr != nil {
			err = hookErr
			conclude()
		}
	}
	return result, err
}

func checkResult(tool string, result json.RawMessage) error {
	if len(result) > cell.MaxValueBytes {
		return cell.TooLarge("the result of "+tool, cell.MaxValueBytes)
	}
	switch err := jsontext.Check(result, cell.MaxJSONDepth); {
	case errors.Is(err, jsontext.ErrInvalid):
		return fmt.Errorf("its result is %w", err)
	case err != nil:
		return cell.TooNested("the result of " + tool)
	}
	return nil
}

// protect turns a panic in the application's code into that call's error.
func protect(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return f()
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
