package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/render"
	"github.com/sluice/sluice/internal/telemetry"
)

const shapesShown = 3

// traced runs one operation that ends in a result, under a span.
func (rt *Runtime) traced(ctx context.Context, request Request, session string, run func(context.Context) (*Result, error)) (*Result, error) {
	ctx, leave, err := rt.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	lang := languages[strings.ToLower(request.Lang)]
	if lang == "" && request.Lang == direct {
		lang = direct
	}
	ctx, end := rt.telemetry.StartCell(ctx, cmp.Or(lang, "unknown"), session, request.Code)
	result, err := run(ctx)
	if err != nil {
		end(telemetry.CellEnd{Err: err, Refused: errors.Is(err, ErrPaused) || errors.Is(err, ErrNotPaused)})
		return nil, err
	}
	ended := telemetry.CellEnd{
		Status: string(result.Status), Calls: len(result.Calls), Value: result.Value,
		ToolBytes: result.Usage.ToolBytes, ModelBytes: result.Usage.ModelBytes,
	}
	if result.Error != nil {
		ended.ErrorKind = string(result.Error.Kind)
	}
	end(ended)
	return result, nil
}

// direct stands for the language of a direct call, in telemetry.
const direct = "direct"

// result assembles the cell's result. notes are the session's, and come first.
func (c *cellRun) result(notes []string) *Result {
	r := &Result{
		Status: StatusOK, Value: c.end.Value, Output: c.output.String(), Session: c.session,
		Notes: slices.Concat(notes, c.end.Notes), BlockedHosts: c.jail.BlockedHosts, ExternalEffects: c.jail.ExternalEffects,
	}
	report := render.Report{Value: r.Value, Output: c.output, Failure: c.end.Failure, Source: c.request.Code}
	if c.gate != nil {
		report.Value = render.ExtractBinary(r.Value, c.gate.Attach)
		r.Artifacts, r.Usage.Duration, r.Usage.Compute = c.gate.Artifacts(), c.gate.Elapsed(), c.end.Compute
		c.addCalls(r)
	}
	if failure := c.end.Failure; failure != nil {
		r.Status, r.Error = StatusError, &Error{Kind: ErrorKind(failure.Kind), Message: failure.Message, Line: failure.Line}
		if c.gate != nil && (failure.Kind == cell.Exception || failure.Kind == cell.Tool) {
			report.Shapes = relevantShapes(c.gate.Shapes(), r.Calls, failure.Kind == cell.Exception)
		}
	} else if c.end.Paused != nil {
		r.Status = StatusPaused
	}
	if c.end.RolledBack && c.session != "" {
		r.Notes = append(r.Notes, "rolled back: variables are as they were before this cell")
	}
	report.Calls, report.Pending, report.Artifacts, report.Notes = r.Calls, r.Pending, r.Artifacts, r.Notes
	r.text, r.Truncated = render.Text(report, c.limits.MaxResultBytes)
	if r.Truncated && c.session != "" && c.lang == javascript && len(report.Value) > c.limits.MaxResultBytes {
		r.Notes = append(r.Notes, "_ holds the whole value")
		report.Notes = r.Notes
		r.text, _ = render.Text(report, c.limits.MaxResultBytes)
	}
	r.Usage.ModelBytes = int64(len(r.text))
	return r
}

func (c *cellRun) addCalls(r *Result) {
	r.Calls = c.gate.Calls()
	unsent := 0
	for i := range r.Calls {
		call := &r.Calls[i]
		r.Usage.ToolBytes += int64(call.ResultBytes)
		if call.Status == bridge.Pending && c.end.Paused == nil {
			call.Status, call.Error, call.Args = bridge.Refused, gate.NotSent, nil
		}
		if call.Status == bridge.Pending {
			r.Pending = append(r.Pending, *call)
		} else if call.Error == gate.NotSent {
			unsent++
		}
	}
	if unsent > 0 && c.end.Failure == nil {
		r.Notes = append(r.Notes, fmt.Sprintf("%d call(s) were never sent, because nothing awaited them", unsent))
	}
}

// relevantShapes picks the tools whose results a failed cell may have misread:
// those that it called or, if it called none, those of earlier cells.
func relevantShapes(shapes []gate.Shape, calls []bridge.Call, orEarlier bool) []gate.Shape {
	if len(calls) > 0 || !orEarlier {
		shapes = slices.DeleteFunc(shapes, func(shape gate.Shape) bool {
			return !slices.ContainsFunc(calls, func(call bridge.Call) bool { return call.Tool == shape.Tool && call.Status == bridge.OK })
		})
	}
	return shapes[max(0, len(shapes)-shapesShown):]
}
