package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

// runWithEnv runs the command with nothing but env in its environment.
func runWithEnv(t *testing.T, env []string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errs bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testenv.Sluice(t), args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append([]string{"SLUICE_STATE_DIR=" + t.TempDir()}, env...), &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

var countDesigners = []string{"run", "--demo", "-e", `(await tools.get_team_members({department: "design"})).length > 0`}

func TestLogFlags(t *testing.T) {
	stdout, stderr, _ := runWithEnv(t, nil, append(countDesigners, "--log-level", "debug", "--log-format", "json", "--deny", "nothing")...)
	var messages []string
	for line := range strings.Lines(stderr) {
		var record struct{ Msg string }
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		messages = append(messages, record.Msg)
	}
	if stdout != "true\n" || !strings.Contains(strings.Join(messages, " "), "matches no tool call cell") || strings.Contains(stderr, "design") {
		t.Errorf("stdout %q, stderr:\n%s", stdout, stderr)
	}
	if _, stderr, _ := runWithEnv(t, nil, append(countDesigners, "--log-level", "debug", "--record-payloads")...); !strings.Contains(stderr, "design") {
		t.Errorf("no payload in:\n%s", stderr)
	}
	for _, flag := range []string{"--log-level", "--log-format"} {
		if _, stderr, code := runWithEnv(t, nil, append(countDesigners, flag, "loud")...); code != 2 || !strings.Contains(stderr, flag) {
			t.Errorf("%s loud: exit code %d, %s", flag, code, stderr)
		}
	}
}

func TestOTLPFollowsTheStandardVariables(t *testing.T) {
	for setting, want := range map[string]struct {
		traces, metrics bool
		warning         string
	}{
		"OTEL_SERVICE_NAME=gateway":        {traces: true, metrics: true},
		"OTEL_TRACES_EXPORTER=none":        {metrics: true},
		"OTEL_SDK_DISABLED=true":           {},
		"OTEL_EXPORTER_OTLP_PROTOCOL=grpc": {warning: "only OTLP over HTTP"},
	} {
		var mu sync.Mutex
		received := map[string]string{}
		collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			body, _ := io.ReadAll(request.Body)
			mu.Lock()
			defer mu.Unlock()
			received[request.URL.Path] += string(body)
		}))
		stdout, stderr, _ := runWithEnv(t, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL, setting}, countDesigners...)
		collector.Close()
		traces, metrics := received["/v1/traces"], received["/v1/metrics"]
		if stdout != "true\n" || !strings.Contains(stderr, want.warning) || strings.Contains(traces+metrics, "design") ||
			strings.Contains(traces, "sluice.call") != want.traces || strings.Contains(metrics, "sluice.bytes.kept_out") != want.metrics {
			t.Errorf("%s: stdout %q, stderr %q, received %q", setting, stdout, stderr, received)
		}
	}
}
