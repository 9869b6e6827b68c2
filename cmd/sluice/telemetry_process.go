package main

import (
	"context"
	"errors"
	"runtime/metrics"

	"go.opentelemetry.io/otel/metric"
)

// observeProcess reports the two figures that show a leak in the host.
func observeProcess(provider metric.MeterProvider) error {
	meter := provider.Meter("github.com/sluice/sluice/cmd/sluice")
	observe := func(name, unit, source string) error {
		_, err := meter.Int64ObservableUpDownCounter(name, metric.WithUnit(unit), metric.WithInt64Callback(
			func(_ context.Context, o metric.Int64Observer) error {
				sample := []metrics.Sample{{Name: source}}
				metrics.Read(sample)
				o.Observe(int64(sample[0].Value.Uint64()))
				return nil
			}))
		return err
	}
	return errors.Join(
		observe("go.goroutine.count", "{goroutine}", "/sched/goroutines:goroutines"),
		observe("go.memory.live", "By", "/gc/heap/live:bytes"),
	)
}
