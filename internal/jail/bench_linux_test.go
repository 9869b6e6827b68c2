package jail

import (
	"os/exec"
	"slices"
	"syscall"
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
			var bare, boxed samples
			for b.Loop() {
				bare.take(b, func() { must(b, exec.Command(systemPython, "-c", code).Run()) })
				boxed.take(b, func() { python(b, j, code).value("") })
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(bare.wall), "bare-ms")
			b.ReportMetric(median(boxed.wall)-median(bare.wall), "extra-ms")
			b.ReportMetric(median(bare.cpu), "bare-cpu-ms")
			b.ReportMetric(median(boxed.cpu)-median(bare.cpu), "extra-cpu-ms")
		})
	}
}

// samples holds processor time too, which a busy machine distorts less.
type samples struct{ wall, cpu []time.Duration }

func (s *samples) take(b *testing.B, work func()) {
	start, used := time.Now(), processorTime(b)
	work()
	s.wall, s.cpu = append(s.wall, time.Since(start)), append(s.cpu, processorTime(b)-used)
}

func processorTime(b *testing.B) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(who, &usage))
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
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
