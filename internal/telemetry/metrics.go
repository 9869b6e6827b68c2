package telemetry

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/limits"
)

// instruments are the metrics that docs/operations.md lists.
type instruments struct {
	cells, limitHits, calls          metric.Int64Counter
	toolBytes, modelBytes, keptBytes metric.Int64Counter
	cellDuration, callDuration       metric.Float64Histogram

	workers      atomic.Pointer[func() (busy, idle, queued int)]
	registration metric.Registration
}

func newInstruments(meter metric.Meter) (*instruments, error) {
	var errs []error
	counter := func(name, unit, description string) metric.Int64Counter {
		c, err := meter.Int64Counter(name, metric.WithUnit(unit), metric.WithDescription(description))
		errs = append(errs, err)
		return c
	}
	seconds := func(name, description string) metric.Float64Histogram {
		h, err := meter.Float64Histogram(name, metric.WithUnit("s"), metric.WithDescription(description),
			metric.WithExplicitBucketBoundaries(.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60))
		errs = append(errs, err)
		return h
	}
	m := &instruments{
		cells:        counter("sluice.cells", "{cell}", "Cells that ended."),
		limitHits:    counter("sluice.limit.hits", "{cell}", "Cells stopped by a limit."),
		calls:        counter("sluice.calls", "{call}", "Tool calls that ended."),
		toolBytes:    counter("sluice.bytes.tools", "By", "Bytes that tools returned."),
		modelBytes:   counter("sluice.bytes.model", "By", "Bytes that reached the model."),
		keptBytes:    counter("sluice.bytes.kept_out", "By", "Bytes of tool results kept out of the model's context."),
		cellDuration: seconds("sluice.cell.duration", "Wall time of a cell."),
		callDuration: seconds("sluice.call.duration", "Wall time of a tool call."),
	}
	if err := errors.Join(append(errs, m.observe(meter))...); err != nil {
		return nil, fmt.Errorf("telemetry: %w", err)
	}
	return m, nil
}

func (m *instruments) observe(meter metric.Meter) error {
	workers, err := meter.Int64ObservableUpDownCounter("sluice.workers", metric.WithUnit("{worker}"), metric.WithDescription("Workers, by state."))
	if err != nil {
		return err
	}
	queue, err := meter.Int64ObservableUpDownCounter("sluice.queue.length", metric.WithUnit("{cell}"), metric.WithDescription("Cells that wait for a worker."))
	if err != nil {
		return err
	}
	m.registration, err = meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		if count := m.workers.Load(); count != nil {
			busy, idle, queued := (*count)()
			o.ObserveInt64(workers, int64(busy), metric.WithAttributes(attribute.String("sluice.state", "busy")))
			o.ObserveInt64(workers, int64(idle), metric.WithAttributes(attribute.String("sluice.state", "idle")))
			o.ObserveInt64(queue, int64(queued))
		}
		return nil
	}, workers, queue)
	return err
}

// ObserveWorkers sets the function that is asked whenever metrics are collected.
func (m *instruments) ObserveWorkers(count func() (busy, idle, queued int)) { m.workers.Store(&count) }

// Close stops the observation of workers. The providers stay open.
func (m *instruments) Close() error { return m.registration.Unregister() }

func (m *instruments) countCell(ctx context.Context, lang string, end CellEnd, elapsed time.Duration) {
	switch limits.Kind(end.ErrorKind) {
	case limits.Timeout, limits.Memory, limits.ToolCalls, limits.Stack, limits.Size:
		m.limitHits.Add(ctx, 1, metric.WithAttributes(attribute.String("sluice.limit", end.ErrorKind)))
	}
	m.toolBytes.Add(ctx, end.ToolBytes)
	m.modelBytes.Add(ctx, end.ModelBytes)
	m.keptBytes.Add(ctx, max(end.ToolBytes-end.ModelBytes, 0))
	if m.cells.Enabled(ctx) || m.cellDuration.Enabled(ctx) {
		labels := metric.WithAttributes(attribute.String("sluice.lang", lang), attribute.String("sluice.status", end.Status))
		m.cells.Add(ctx, 1, labels)
		m.cellDuration.Record(ctx, elapsed.Seconds(), labels)
	}
}

func (m *instruments) countCall(ctx context.Context, call bridge.Call, elapsed time.Duration) {
	if call.Status == bridge.Refused {
		call.Tool = "" // a script can make up names without end, and each would be a new series
	}
	labels := metric.WithAttributes(attribute.String("sluice.tool", call.Tool), attribute.String("sluice.status", string(call.Status)))
	m.calls.Add(ctx, 1, labels)
	m.callDuration.Record(ctx, elapsed.Seconds(), labels)
}
