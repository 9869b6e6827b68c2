//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/internal/testenv"
)

const gatewayToken = "0123456789abcdef0123"

// gatewayCommand runs sluice in dir, with its sessions in the folder "state" there.
func gatewayCommand(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(testenv.Sluice(t), append([]string{"serve"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "SLUICE_STATE_DIR="+filepath.Join(dir, "state"))
	return cmd
}

// startWeb starts an HTTP gateway and returns its URL and the rest of its log.
func startWeb(t *testing.T, cmd *exec.Cmd) (url string, log *bufio.Scanner) {
	t.Helper()
	cmd.Args = append(cmd.Args, "--http", ":0")
	stderr, err := cmd.StderrPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	log = bufio.NewScanner(stderr)
	return awaitLog(t, log, `http://127\.0\.0\.1:\d+/mcp`), log
}

func awaitLog(t *testing.T, log *bufio.Scanner, pattern string) string {
	t.Helper()
	for log.Scan() {
		if match := regexp.MustCompile(pattern).FindString(log.Text()); match != "" {
			return match
		}
		t.Log(log.Text())
	}
	t.Fatalf("the log ended without %s", pattern)
	return ""
}

func dialGateway(t *testing.T, transport mcp.Transport, opts *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, opts).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client
}

// runOnGateway returns the reply's text, or the error's.
func runOnGateway(ctx context.Context, client *mcp.ClientSession, session, code string) string {
	arguments := map[string]string{"code": code}
	if session != "" {
		arguments["session"] = session
	}
	params := &mcp.CallToolParams{Name: "run_code", Arguments: arguments}
	result, err := client.CallTool(ctx, params)
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func writeJSONFile(t *testing.T, path string, value any) {
	t.Helper()
	data, err := json.Marshal(value)
	if err = errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestServeToNPMClientInFrontOfNPMServers(t *testing.T) {
	node, modules := testenv.Node(t), testenv.NPM(t, "")
	server := func(name string, env map[string]string, args ...string) any {
		script := testenv.NPM(t, "@modelcontextprotocol/server-"+name+"/dist/index.js")
		return map[string]any{"command": node, "args": append([]string{script}, args...), "env": env}
	}
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			dir, err := filepath.EvalSymlinks(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			writeJSONFile(t, filepath.Join(dir, "ada.json"), map[string]int{"hours": 12})
			writeJSONFile(t, filepath.Join(dir, "grace.json"), map[string]int{"hours": 30})
			writeJSONFile(t, filepath.Join(dir, "mcp.json"), map[string]any{"mcpServers": map[string]any{
				"everything": server("everything", map[string]string{}, "stdio"),
				"files":      server("filesystem", map[string]string{}, dir),
				"memory":     server("memory", map[string]string{"MEMORY_FILE_PATH": filepath.Join(dir, "graph.jsonl")}),
			}})
			gateway := gatewayCommand(t, dir, "--config", filepath.Join(dir, "mcp.json"), "--state-dir", filepath.Join(dir, "state"),
				"--ask", "files.write_file", "--timeout", "1h", "--start-timeout", "5m")
			target := gateway.Args
			if transport == "http" {
				gateway.Env = append(gateway.Env, tokensVariable+"=tester "+gatewayToken)
				url, _ := startWeb(t, gateway)
				target = []string{url}
			}
			client := exec.CommandContext(t.Context(), node, append([]string{"testdata/serve-client.mjs", modules, dir}, target...)...)
			client.Env = append(os.Environ(), "TOKEN="+gatewayToken)
			if out, err := client.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			if written, _ := filepath.Glob(filepath.Join(dir, "*.txt")); len(written) != 1 || filepath.Base(written[0]) != "report.txt" {
				t.Errorf("written: %q, want only the approved file", written)
			}
		})
	}
}

func TestServeGoesOnAfterTheResumeCommandThatItGives(t *testing.T) {
	for _, session := range []string{"", "it's a $chat"} {
		gateway := gatewayCommand(t, t.TempDir(), "--demo", "--ask", "get_team_members")
		var transport mcp.Transport = &mcp.CommandTransport{Command: gateway}
		if session != "" {
			url, _ := startWeb(t, gateway)
			transport = &mcp.StreamableClientTransport{Endpoint: url}
		}
		client := dialGateway(t, transport, nil)
		paused := runOnGateway(t.Context(), client, session, `const team = await tools.get_team_members({department: "engineering"}); team.length`)
		command := regexp.MustCompile("`(sluice resume .*?)`").FindStringSubmatch(paused)
		if command == nil {
			t.Fatalf("no command in %q", paused)
		}
		shell := exec.CommandContext(t.Context(), "/bin/sh", "-c", command[1])
		shell.Dir, shell.Env = t.TempDir(), []string{"PATH=" + filepath.Dir(gateway.Path)}
		if out, err := shell.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command[1], err, out)
		}
		if got := runOnGateway(t.Context(), client, session, "[_, team.length]"); got != "[20,20]" {
			t.Errorf("afterwards: %q", got)
		}
	}
}

func gatewayHealth(t *testing.T, url string) int {
	t.Helper()
	response, err := http.Get(strings.TrimSuffix(url, "mcp") + "healthz")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestServeIsBusyDrainsAndHandsOver(t *testing.T) {
	dir := t.TempDir()
	// The upstream call, and so the cell, lasts until the test lets it end.
	entered, release := make(chan struct{}), make(chan struct{})
	upstream := mcp.NewServer(&mcp.Implementation{Name: "slow"}, nil)
	mcp.AddTool(upstream, &mcp.Tool{Name: "hold"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		close(entered)
		select {
		case <-release:
		case <-t.Context().Done():
		}
		return nil, map[string]int{"n": 42}, nil
	})
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return upstream }, nil))
	t.Cleanup(func() { remote.CloseClientConnections(); remote.Close() })
	writeJSONFile(t, filepath.Join(dir, "mcp.json"), map[string]any{"mcpServers": map[string]any{"slow": map[string]string{"url": remote.URL}}})

	first := gatewayCommand(t, dir, "--config", "mcp.json", "--max-workers", "1", "--max-queue", "0")
	url, log := startWeb(t, first)
	client := dialGateway(t, &mcp.StreamableClientTransport{Endpoint: url}, nil)
	reply := make(chan string, 1)
	go func() { reply <- runOnGateway(t.Context(), client, "chat", "const {n} = await tools.slow.hold(); n") }()
	select {
	case <-entered:
	case got := <-reply:
		t.Fatalf("the cell ended early: %q", got)
	}
	if got := runOnGateway(t.Context(), client, "other", "1"); !strings.HasPrefix(got, "busy") || gatewayHealth(t, url) != http.StatusOK {
		t.Errorf("with no worker left: %q", got)
	}

	if err := first.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	awaitLog(t, log, "draining")
	for gatewayHealth(t, url) != http.StatusServiceUnavailable {
		time.Sleep(10 * time.Millisecond)
	}
	close(release)
	if got, err := <-reply, first.Wait(); got != "42" || err != nil {
		t.Fatalf("the drained cell gave %q, and the process %v", got, err)
	}

	url, _ = startWeb(t, gatewayCommand(t, dir))
	if got := runOnGateway(t.Context(), dialGateway(t, &mcp.StreamableClientTransport{Endpoint: url}, nil), "chat", "n + 1"); got != "43" {
		t.Errorf("on the next replica: %q", got)
	}
}

func TestServeWritesOnlyTheProtocolToStdout(t *testing.T) {
	dir := t.TempDir()
	writeJSONFile(t, filepath.Join(dir, "mcp.json"), map[string]any{"mcpServers": map[string]any{"gone": map[string]string{"command": "no-such-program"}}})
	gateway := gatewayCommand(t, dir, "--config", "mcp.json")
	var log strings.Builder
	gateway.Stderr = &log
	stdin, errIn := gateway.StdinPipe()
	stdout, errOut := gateway.StdoutPipe()
	if err := errors.Join(errIn, errOut, gateway.Start()); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(stdin, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"run_code","arguments":{"code":"console.log('noise'); 1"}}}`)
	lines := 0
	for scanner := bufio.NewScanner(stdout); scanner.Scan(); {
		if !json.Valid(scanner.Bytes()) || !strings.Contains(scanner.Text(), `"result"`) {
			t.Errorf("on stdout: %s", scanner.Text())
		}
		if lines++; lines == 2 {
			_ = gateway.Process.Signal(syscall.SIGTERM)
		}
	}
	if err := gateway.Wait(); err != nil || lines != 2 || !strings.Contains(log.String(), "gone") || strings.Contains(log.String(), "noise") {
		t.Errorf("exit %v after %d lines; log:\n%s", err, lines, &log)
	}
}

func TestServeDeletesItsSessionWhenTheTerminalCloses(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // or the gateway would inherit that, as under nohup
	}
	dir := t.TempDir()
	gateway := gatewayCommand(t, dir)
	client := dialGateway(t, &mcp.CommandTransport{Command: gateway}, nil)
	stored := func() int { files, _ := filepath.Glob(filepath.Join(dir, "state", "*.session")); return len(files) }
	if got := runOnGateway(t.Context(), client, "", "const a = 1; a"); got != "1" || stored() != 1 {
		t.Fatalf("got %q, and %d sessions", got, stored())
	}
	if err := gateway.Process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	_ = client.Wait() // how the connection ended does not matter
	if stored() != 0 {
		t.Error("the session is still stored")
	}
}

func TestServeRefusesBadSettings(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "weak"), []byte("alice hunter2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"--http :0 --token-file weak":    "16",
		"--http :0 --token-file missing": "missing",
		"--http :0 --session desk":       "stdio",
		"--http :0 --http-origin *":      "origin",
		"--token-file weak":              "needs --http",
		"--max-queue -1":                 "negative",
		"--state-dir weak/state":         "writable --state-dir",
		"--json":                         "does not apply",
	} {
		gateway := gatewayCommand(t, dir, strings.Fields(args)...)
		out, _ := gateway.CombinedOutput()
		if gateway.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), want) || strings.Contains(string(out), "hunter2") {
			t.Errorf("%s: %v\n%s", args, gateway.ProcessState, out)
		}
	}
}

func TestServeBindsToLoopbackUnlessItHasTokens(t *testing.T) {
	for flag, want := range map[string]string{"8080": "127.0.0.1:8080", ":8080": "127.0.0.1:8080", "[::1]:8080": "[::1]:8080"} {
		if _, address, err := bindAddress(flag, false); err != nil || address.String() != want {
			t.Errorf("%s: %v, %v", flag, address, err)
		}
	}
	for _, flag := range []string{"0.0.0.0:8080", "[::]:8080", "192.0.2.1:8080"} {
		if _, _, err := bindAddress(flag, false); err == nil || !strings.Contains(err.Error(), "--token-file") {
			t.Errorf("%s without tokens: %v", flag, err)
		}
		if _, address, err := bindAddress(flag, true); err != nil || address.String() != flag {
			t.Errorf("%s with tokens: %v, %v", flag, address, err)
		}
	}
}

func TestServeTokenFile(t *testing.T) {
	got, err := parseTokens("f", "\ufeff# callers\r\nalice one\r\n\r\n  two\r\nalice\tthree")
	if want := map[string]string{"one": "alice", "two": "", "three": "alice"}; err != nil || !maps.Equal(got, want) {
		t.Errorf("tokens = %v, %v", got, err)
	}
	if got, err := parseTokens("f", "\xff\xfea\x00 \x00b\x00"); err != nil || got["b"] != "a" {
		t.Errorf("in UTF-16: %v, %v", got, err)
	}
	for text, want := range map[string]string{"": "no tokens", "# none\n": "no tokens", "a secret\nb secret": "f:2", "\n\na b secret": "f:3", "secret #for-the-nightly-job": "f:1"} {
		if _, err := parseTokens("f", text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
