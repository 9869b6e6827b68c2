package soak

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/internal/testenv"
)

const patience = 2 * time.Minute

type cluster struct {
	t         *testing.T
	database  *testenv.Postgres
	bank      *bank
	collector *collector
	replicas  [3]*replica
}

type replica struct {
	address, log string
	args, env    []string
	cmd          *exec.Cmd
}

func startCluster(t *testing.T, flags ...string) *cluster {
	c := &cluster{t: t, database: testenv.StartPostgres(t), bank: startBank(t), collector: startCollector(t)}
	dir := t.TempDir()
	config := filepath.Join(dir, "mcp.json")
	must(t, os.WriteFile(config, fmt.Appendf(nil, `{"mcpServers": {"bank": {"type": "http", "url": %q}}}`, c.bank.url), 0o600))
	for i := range c.replicas {
		r := &replica{address: testenv.FreeAddress(t), log: filepath.Join(dir, strconv.Itoa(i)+".log")}
		r.args = append([]string{"serve", "--http", r.address, "--store", c.database.URL, "--config", config, "--ask", "bank.pay", "--log-level", "warn"}, flags...)
		r.env = []string{
			"OTEL_EXPORTER_OTLP_METRICS_ENDPOINT=" + c.collector.url + "/" + r.address,
			"OTEL_METRIC_EXPORT_INTERVAL=250",
		}
		c.replicas[i] = r
		r.start(t) // together, so that they race to make the tables
		t.Cleanup(func() { r.finish(t) })
	}
	c.waitUntilHealthy()
	return c
}

func (r *replica) start(t *testing.T) {
	log, err := os.OpenFile(r.log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(t, err)
	defer log.Close()
	r.cmd = exec.Command(testenv.Sluice(t), r.args...)
	r.cmd.Env, r.cmd.Stderr = r.env, log
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, r.cmd.Start())
}

// finish checks that SIGTERM ends the replica cleanly, with its workers.
func (r *replica) finish(t *testing.T) {
	workers := r.workers()
	_ = r.cmd.Process.Signal(syscall.SIGTERM) // Wait tells if it had already ended
	overdue := time.AfterFunc(patience, func() { _ = r.cmd.Process.Kill() })
	defer overdue.Stop()
	if err := r.cmd.Wait(); err != nil {
		t.Errorf("after SIGTERM: %v", err)
	}
	for _, pid := range workers {
		if parentOf(pid) != 0 {
			t.Errorf("worker %d outlived its replica", pid)
		}
	}
	log, _ := os.ReadFile(r.log)
	if strings.Contains(string(log), testenv.PostgresPassword) {
		t.Error("the log holds the database's password")
	}
	if t.Failed() {
		t.Logf("the log of %s ends:\n%s", r.address, log[max(len(log)-2000, 0):])
	}
}

// workers returns the replica's own children.
func (r *replica) workers() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && parentOf(pid) == r.cmd.Process.Pid {
			pids = append(pids, pid)
		}
	}
	return pids
}

// parentOf returns 0 for a process that has ended.
func parentOf(pid int) (parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var state string
	if _, err := fmt.Sscan(string(stat[strings.LastIndex(string(stat), ")")+1:]), &state, &parent); err != nil || state == "Z" {
		return 0
	}
	return parent
}

func (r *replica) health() int {
	response, err := client.Get("http://" + r.address + "/healthz")
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func (c *cluster) waitUntilHealthy() {
	for _, r := range c.replicas {
		waitUntil(c.t, r.address+" is healthy", func() bool { return r.health() == http.StatusOK })
	}
}

// fault causes the n'th fault. It spares the first replica's own process, so
// that a leak has the whole run to show there.
func (c *cluster) fault(n int) (what string) {
	defer c.waitUntilHealthy()
	switch n % 3 {
	case 0:
		for _, pid := range c.replicas[n/3%3].workers() {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may just have ended
		}
		return "a replica's workers killed"
	case 1:
		r := c.replicas[1+n/3%2]
		must(c.t, r.cmd.Process.Kill())
		_ = r.cmd.Wait()
		r.start(c.t)
		return "replica killed"
	}
	c.database.Crash()
	c.database.Start()
	return "database crashed"
}

// A bank is an MCP server that remembers every call, through all faults.
type bank struct {
	url string

	mu             sync.Mutex
	payments       map[string]int
	visitors, peak int
}

type payment struct {
	Token string `json:"token"`
}

func startBank(t *testing.T) *bank {
	b := &bank{payments: map[string]int{}}
	server := mcp.NewServer(&mcp.Implementation{Name: "bank", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "pay"}, func(_ context.Context, _ *mcp.CallToolRequest, in payment) (*mcp.CallToolResult, payment, error) {
		b.mu.Lock()
		b.payments[in.Token]++
		b.mu.Unlock()
		time.Sleep(10 * time.Millisecond) // time for a fault between the effect and its record
		return nil, in, nil
	})
	mcp.AddTool(server, &mcp.Tool{Name: "visit"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, struct{}, error) {
		b.enter(1)
		time.Sleep(5 * time.Millisecond)
		b.enter(-1)
		return nil, struct{}{}, nil
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(web.Close)
	b.url = web.URL
	return b
}

func (b *bank) enter(change int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.visitors += change
	b.peak = max(b.peak, b.visitors)
}

func (b *bank) paid(token string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.payments[token]
}

func waitUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
