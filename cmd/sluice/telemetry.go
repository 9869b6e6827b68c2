package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"

	"github.com/sluice/sluice/runtime"
)

// flushTimeout is the longest that a collector may hold up the command's exit, for each signal.
const flushTimeout = 2 * time.Second

// telemetryFlags sets up logs from flags, and OTLP from the standard OTEL_ variables.
type telemetryFlags struct {
	console       *console
	level, format string
	payloads      bool
}

func (t *telemetryFlags) addFlags(flags *pflag.FlagSet) {
	flags.Var(textOf(&t.level), "log-level", "log to standard error from `LEVEL` up: debug (each call), info (each cell), warn or error")
	flags.Var(textOf(&t.format), "log-format", "write logs as `FORMAT`: text or json (default text)")
	flags.BoolVar(&t.payloads, "record-payloads", false, "put code, arguments and results in logs and spans")
}

func (t *telemetryFlags) apply(ctx context.Context, h *host, config *runtime.Config) (err error) {
	config.RecordPayloads = t.payloads
	if t.level != "" || t.format != "" {
		if config.Logger, err = t.logger(); err != nil {
			return err
		}
	}
	if t.format == "json" {
		t.console.logger = config.Logger
	}
	traces, metrics := t.exports("TRACES"), t.exports("METRICS")
	if !traces && !metrics {
		return nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(t.console.warn))
	service := t.describeService(ctx)
	if traces {
		exporter, err := otlptracehttp.New(ctx)
		if err != nil {
			return err
		}
		provider := trace.NewTracerProvider(trace.WithBatcher(exporter), trace.WithResource(service))
		config.TracerProvider = provider
		h.onClose(flush(provider.Shutdown))
	}
	if metrics {
		exporter, err := otlpmetrichttp.New(ctx)
		if err != nil {
			return err
		}
		provider := metric.NewMeterProvider(metric.WithReader(metric.NewPeriodicReader(exporter)), metric.WithResource(service))
		config.MeterProvider = provider
		h.onClose(flush(provider.Shutdown))
		return observeProcess(provider)
	}
	return nil
}

func (t *telemetryFlags) logger() (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(cmp.Or(t.level, "info"))) != nil {
		return nil, fmt.Errorf("--log-level is debug, info, warn or error, not %q", t.level)
	}
	settings := &slog.HandlerOptions{Level: level}
	switch t.format {
	case "", "text":
		return slog.New(slog.NewTextHandler(t.console, settings)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(t.console, settings)), nil
	}
	return nil, fmt.Errorf("--log-format is text or json, not %q", t.format)
}

// exports reports whether the environment asks for a signal. It is often set
// for other programs, so what we cannot do is a warning and not an error.
func (t *telemetryFlags) exports(signal string) bool {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	exporter := strings.ToLower(os.Getenv("OTEL_" + signal + "_EXPORTER"))
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "" && setting("ENDPOINT") == "":
		return false
	case exporter != "" && !strings.Contains(exporter, "otlp"), setting("PROTOCOL") == "grpc":
		t.console.warn(fmt.Errorf("%s are not exported: only OTLP over HTTP is supported", strings.ToLower(signal)))
		return false
	}
	return true
}

func (t *telemetryFlags) describeService(ctx context.Context) *resource.Resource {
	// Without an instance's id, replicas would write to the same series.
	name, _ := os.Hostname()
	service, err := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithAttributes(
		attribute.String("service.name", "sluice"),
		attribute.String("service.version", buildVersion()),
		attribute.String("service.instance.id", fmt.Sprintf("%s-%d", name, os.Getpid())),
	), resource.WithFromEnv())
	if err != nil {
		t.console.warn(err) // service still holds all that could be read
	}
	return service
}

func flush(shutdown func(context.Context) error) func() error {
	return func() error {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		if err := shutdown(ctx); err != nil {
			return fmt.Errorf("sending telemetry: %w", err)
		}
		return nil
	}
}
