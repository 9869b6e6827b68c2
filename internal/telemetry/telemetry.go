// Package telemetry reports cells and tool calls as logs, spans and metrics.
// Code, arguments, results and error messages, which can quote them, are left
// out unless Config.RecordPayloads is set.
package telemetry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/pool"
)

const (
	scope           = "github.com/sluice/sluice"
	maxPayloadBytes = 4 << 10
)

// Config says where reports go.
type Config struct {
	Logger         *slog.Logger         // nil: no logs
	TracerProvider trace.TracerProvider // nil: OpenTelemetry's global one
	MeterProvider  metric.MeterProvider // nil: OpenTelemetry's global one
	RecordPayloads bool
}

// Recorder is safe for concurrent use.
type Recorder struct {
	logger   *slog.Logger
	tracer   trace.Tracer
	payloads bool
	*instruments
}

// New returns a Recorder. Close it when done.
func New(cfg Config) (*Recorder, error) {
	if cfg.TracerProvider == nil {
		cfg.TracerProvider = otel.GetTracerProvider()
	}
	if cfg.MeterProvider == nil {
		cfg.MeterProvider = otel.GetMeterProvider()
	}
	instruments, err := newInstruments(cfg.MeterProvider.Meter(scope))
	if err != nil {
		return nil, err
	}
	logger := cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	return &Recorder{logger, cfg.TracerProvider.Tracer(scope), cfg.RecordPayloads, instruments}, nil
}

// CellEnd is how a cell ended.
type CellEnd struct {
	Status, ErrorKind     string
	Calls                 int
	ToolBytes, ModelBytes int64
	Value                 json.RawMessage
	Err                   error // the host's own failure, in place of a Status
	Refused               bool  // Err only says that the session's state does not allow the request
}

// StartCell opens a cell's span. Call the returned function once, at its end.
func (r *Recorder) StartCell(ctx context.Context, lang, session, code string) (context.Context, func(CellEnd)) {
	start := time.Now()
	ctx, span := r.tracer.Start(ctx, "sluice.cell")
	return ctx, func(end CellEnd) {
		defer span.End()
		elapsed, level := time.Since(start), slog.LevelInfo
		switch {
		case errors.Is(end.Err, context.Canceled):
			end.Status = "cancelled"
		case errors.Is(end.Err, pool.ErrBusy): // load is shed by design, and an alert should tell that from a fault
			end.Status, level = "busy", slog.LevelWarn
		case end.Refused:
			end.Status = "refused"
		case end.Err != nil:
			end.Status, level = "host_error", slog.LevelError
		}
		r.countCell(ctx, lang, end, elapsed)
		if !span.IsRecording() && !r.logger.Enabled(ctx, level) {
			return
		}
		fields := []slog.Attr{
			slog.String("lang", lang), slog.String("session", session),
			slog.String("status", end.Status), slog.String("error_kind", end.ErrorKind),
		}
		if end.Err != nil { // its counts are unknown, and a zero would say that no tool was called
			fields = append(fields, payload("error", end.Err.Error()))
		} else {
			fields = append(fields, slog.Int("calls", end.Calls), slog.Int64("tool_bytes", end.ToolBytes), slog.Int64("model_bytes", end.ModelBytes))
		}
		if r.payloads {
			fields = append(fields, payload("code", code), payload("value", end.Value))
		}
		if end.Err != nil || end.ErrorKind != "" {
			span.SetStatus(codes.Error, cmp.Or(end.ErrorKind, end.Status))
		}
		r.report(ctx, span, level, "cell", elapsed, fields)
	}
}

// StartCall opens a call's span. Call the returned function once, with the
// call as it ended.
func (r *Recorder) StartCall(ctx context.Context, call bridge.Call) (context.Context, func(bridge.Call, json.RawMessage)) {
	// A call is traced only within a traced cell: cells make thousands of calls,
	// and even a span that records nothing allocates.
	span := trace.SpanFromContext(ctx)
	traced := span.IsRecording()
	if !traced && !r.calls.Enabled(ctx) && !r.callDuration.Enabled(ctx) && !r.logger.Enabled(ctx, slog.LevelDebug) {
		return ctx, func(bridge.Call, json.RawMessage) {}
	}
	if traced {
		ctx, span = r.tracer.Start(ctx, "sluice.call")
	}
	return ctx, r.callEnder(ctx, span, traced, call.Args)
}

func (r *Recorder) callEnder(ctx context.Context, span trace.Span, traced bool, args json.RawMessage) func(bridge.Call, json.RawMessage) {
	start := time.Now()
	return func(call bridge.Call, result json.RawMessage) {
		elapsed := time.Since(start)
		r.countCall(ctx, call, elapsed)
		fields := []slog.Attr{
			slog.String("tool", call.Tool), slog.String("call_id", call.ID),
			slog.String("status", string(call.Status)), slog.Int("result_bytes", max(call.ResultBytes, len(result))),
		}
		if r.payloads {
			fields = append(fields, payload("args", args), payload("result", result), payload("error", call.Error))
		}
		r.report(ctx, span, slog.LevelDebug, "call", elapsed, fields)
		if !traced {
			return
		}
		if call.Status != bridge.OK && call.Status != bridge.Pending {
			span.SetStatus(codes.Error, string(call.Status))
		}
		span.End()
	}
}

// report gives the fields that are not empty to both the span and the log.
func (r *Recorder) report(ctx context.Context, span trace.Span, level slog.Level, what string, elapsed time.Duration, fields []slog.Attr) {
	logged := fields[:0]
	for _, field := range fields {
		key := attribute.Key("sluice." + field.Key)
		switch {
		case field.Value.Kind() == slog.KindInt64:
			span.SetAttributes(key.Int64(field.Value.Int64()))
		case field.Value.String() == "":
			continue
		default:
			span.SetAttributes(key.String(field.Value.String()))
		}
		logged = append(logged, field)
	}
	logged = append(logged, slog.Duration("duration", elapsed))
	if id := span.SpanContext().TraceID(); id.IsValid() {
		logged = append(logged, slog.String("trace_id", id.String()))
	}
	r.logger.LogAttrs(ctx, level, what, logged...)
}

func payload[T ~string | ~[]byte](key string, text T) slog.Attr {
	kept := strings.ToValidUTF8(string(text[:min(len(text), maxPayloadBytes)]), "")
	if len(text) > maxPayloadBytes {
		kept += "…"
	}
	return slog.String(key, kept)
}
