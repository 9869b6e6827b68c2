package jail

import (
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/sandbox"
)

// BenchmarkPython takes turns between a fresh sandboxed run and the bare
// interpreter on the same code, and reports the medians.
func BenchmarkPython(b *testing.B) {
	j := newJail(b, sandbox.Config{})
	for _, code := range []string{"import json", "import asyncio, json"} {
		b.Run(code, func(b *testing.B) {
			var bare, boxed []time.Duration
			for b.Loop() {
				start := time.Now()
				must(b, exec.Command(systemPython, "-c", code).Run())
				bare = append(bare, time.Since(start))
				start = time.Now()
				python(b, j, code).value("")
				boxed = append(boxed, time.Since(start))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(bare), "bare-ms")
			b.ReportMetric(median(boxed), "sandbox-ms")
			b.ReportMetric(median(boxed)-median(bare), "extra-ms")
		})
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func BenchmarkSession(b *testing.B) {
	s := newJail(b, sandbox.Config{}).Session("bench")
	defer s.Close()
	python(b, s, "await tools.fx.echo()")
	for _, c := range [][2]string{{"cell", "pass"}, {"1000 calls", "for n in range(1000): await tools.fx.echo(n=n)"}} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				python(b, s, c[1]).value("")
			}
		})
	}
}
