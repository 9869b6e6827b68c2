package telemetry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/pool"
)

type rig struct {
	*Recorder
	log     bytes.Buffer
	spans   *tracetest.SpanRecorder
	metrics *metric.ManualReader
}

func newRig(t *testing.T, payloads bool) *rig {
	r := &rig{spans: tracetest.NewSpanRecorder(), metrics: metric.NewManualReader()}
	var err error
	r.Recorder, err = New(Config{
		Logger:         slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		TracerProvider: trace.NewTracerProvider(trace.WithSpanProcessor(r.spans)),
		MeterProvider:  metric.NewMeterProvider(metric.WithReader(r.metrics)),
		RecordPayloads: payloads,
	})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rig) runCell(ctx context.Context) {
	ctx, endCell := r.StartCell(ctx, "javascript", "s", "secret-code")
	call := bridge.Call{ID: "c1", Tool: "fx.get", Args: []byte(`"secret-args"`)}
	_, endCall := r.StartCall(ctx, call)
	call.Status, call.Error = bridge.Failed, "secret-error"
	endCall(call, []byte(`"secret-result"`))
	endCell(CellEnd{Status: "error", ErrorKind: "memory", Calls: 1, ToolBytes: 900, ModelBytes: 40, Value: []byte(`"secret-value"`)})
}

func (r *rig) sums(t *testing.T) map[string]int64 {
	var collected metricdata.ResourceMetrics
	if err := r.metrics.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	sums := map[string]int64{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		sum, _ := m.Data.(metricdata.Sum[int64])
		for _, point := range sum.DataPoints {
			sums[strings.TrimSpace(m.Name+" "+point.Attributes.Encoded(attribute.DefaultEncoder()))] = point.Value
		}
	}
	return sums
}

func TestCallSpanIsChildOfCellSpan(t *testing.T) {
	r := newRig(t, false)
	r.runCell(t.Context())
	spans := r.spans.Ended()
	if len(spans) != 2 || spans[0].Name() != "sluice.call" || spans[0].Parent().SpanID() != spans[1].SpanContext().SpanID() {
		t.Fatalf("spans: %v", spans)
	}
	if status := spans[1].Status(); status.Code != codes.Error || status.Description != "memory" {
		t.Errorf("the cell's status is %v", status)
	}
}

func TestPayloadsOnlyWhenAsked(t *testing.T) {
	for _, asked := range []bool{false, true} {
		r := newRig(t, asked)
		r.runCell(t.Context())
		spans := ""
		for _, span := range r.spans.Ended() {
			set := attribute.NewSet(span.Attributes()...)
			spans += fmt.Sprint(set.Encoded(attribute.DefaultEncoder()), span.Status())
		}
		for _, secret := range []string{"secret-code", "secret-args", "secret-error", "secret-result", "secret-value"} {
			if strings.Contains(r.log.String(), secret) != asked || strings.Contains(spans, secret) != asked {
				t.Errorf("asked %v, %s:\n%s\n%s", asked, secret, &r.log, spans)
			}
		}
	}
}

func TestMetrics(t *testing.T) {
	r := newRig(t, false)
	r.ObserveWorkers(func() (int, int, int) { return 2, 3, 4 })
	r.runCell(t.Context())
	want := map[string]int64{
		"sluice.cells sluice.lang=javascript,sluice.status=error": 1,
		"sluice.calls sluice.status=error,sluice.tool=fx.get":     1,
		"sluice.limit.hits sluice.limit=memory":                   1,
		"sluice.bytes.tools":                                      900,
		"sluice.bytes.model":                                      40,
		"sluice.bytes.kept_out":                                   860,
		"sluice.workers sluice.state=busy":                        2,
		"sluice.workers sluice.state=idle":                        3,
		"sluice.queue.length":                                     4,
	}
	if got := r.sums(t); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	if _, ok := r.sums(t)["sluice.queue.length"]; ok {
		t.Error("workers are observed after Close")
	}
}

func TestOnlyAHostFailureIsLoggedAsAnError(t *testing.T) {
	for err, want := range map[error]struct{ level, status string }{
		errors.New("disk full"): {"ERROR", "host_error"},
		pool.ErrBusy:            {"WARN", "busy"},
		context.Canceled:        {"INFO", "cancelled"},
	} {
		r := newRig(t, false)
		_, end := r.StartCell(t.Context(), "javascript", "", "")
		end(CellEnd{Err: err})
		if log := r.log.String(); !strings.Contains(log, "level="+want.level) || !strings.Contains(log, "status="+want.status) ||
			!strings.Contains(log, err.Error()) || strings.Contains(log, "calls=") {
			t.Error(log)
		}
	}
}

func TestCallsCostNoAllocationWhenOff(t *testing.T) {
	r, err := New(Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	ctx, _ := r.StartCell(t.Context(), "javascript", "", "")
	if n := testing.AllocsPerRun(100, func() {
		_, end := r.StartCall(ctx, bridge.Call{})
		end(bridge.Call{}, nil)
	}); n != 0 {
		t.Errorf("%v allocations for each call", n)
	}
}
