package soak

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/protobuf/proto"
)

// A collector keeps the latest metrics of each replica, by the path that it posts to.
type collector struct {
	url string

	mu     sync.Mutex
	latest map[string]map[string]int64
}

func startCollector(t *testing.T) *collector {
	c := &collector{latest: map[string]map[string]int64{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var data otlp.MetricsData
		body, err := io.ReadAll(request.Body)
		if err != nil || proto.Unmarshal(body, &data) != nil || len(data.GetResourceMetrics()) == 0 {
			return // the replica was killed as it sent
		}
		sums := map[string]int64{}
		for _, scope := range data.GetResourceMetrics()[0].GetScopeMetrics() {
			for _, metric := range scope.GetMetrics() {
				for _, point := range metric.GetSum().GetDataPoints() {
					sums[metric.GetName()] += point.GetAsInt()
				}
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.latest[request.URL.Path[1:]] = sums
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// next returns the first metrics to arrive after the call.
func (c *collector) next(t *testing.T, r *replica) (sums map[string]int64) {
	take := func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		sums = c.latest[r.address]
		delete(c.latest, r.address)
		return sums != nil
	}
	take()
	waitUntil(t, "metrics arrive", take)
	return sums
}

// gauges are what a leak would raise.
type gauges struct{ residentKiB, heapKiB, goroutines, descriptors int64 }

// measure reads the first replica, while no cell runs.
func (c *cluster) measure() gauges {
	r := c.replicas[0]
	client.CloseIdleConnections()
	sums := c.collector.next(c.t, r)
	proc := fmt.Sprintf("/proc/%d/", r.cmd.Process.Pid)
	descriptors, err := os.ReadDir(proc + "fd")
	must(c.t, err)
	statm, err := os.ReadFile(proc + "statm")
	must(c.t, err)
	var size, resident int64
	_, err = fmt.Sscan(string(statm), &size, &resident)
	must(c.t, err)
	return gauges{resident * int64(os.Getpagesize()) >> 10, sums["go.memory.live"] >> 10, sums["go.goroutine.count"], int64(len(descriptors))}
}

// checkFlat allows for pools of workers and connections that are more or less full.
func checkFlat(t *testing.T, warm, last gauges) {
	flat := func(what string, warm, last, slack int64) {
		if warm <= 0 || last > warm+warm/4+slack {
			t.Errorf("%s went from %d to %d", what, warm, last)
		}
	}
	flat("resident memory in KiB", warm.residentKiB, last.residentKiB, 64<<10)
	flat("the live heap in KiB", warm.heapKiB, last.heapKiB, 16<<10)
	flat("goroutines", warm.goroutines, last.goroutines, 30)
	flat("descriptors", warm.descriptors, last.descriptors, 30)
}
