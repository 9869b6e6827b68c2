package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

// fixture is a set of tools, under the source fx, that remembers its side effects.
type fixture struct {
	mu      sync.Mutex
	effects []string
	nonce   atomic.Int64
}

type (
	noteArgs struct {
		Note string `json:"note"`
	}
	countArgs struct {
		N int `json:"n"`
	}
	textArgs struct {
		Text string `json:"text"`
	}
)

func rows(n int) json.RawMessage {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprintf(`{"id":%d,"name":"customer %d","amount":%d,"secret":"PAYLOAD that the model must not read","address":{"city":"City %d"}}`, i, i, i*37%997, i%7)
	}
	return json.RawMessage("[" + strings.Join(list, ",") + "]")
}

func (f *fixture) tools() []tools.Tool {
	record := func(_ context.Context, in noteArgs) (string, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.effects = append(f.effects, in.Note)
		return in.Note, nil
	}
	list := []tools.Tool{
		{Name: "echo", Handler: func(_ context.Context, args json.RawMessage) (json.RawMessage, error) { return args, nil }},
		{Name: "wire", Handler: func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
			return json.Marshal(string(args))
		}},
		{Name: "fail", Handler: func(context.Context, json.RawMessage) (json.RawMessage, error) {
			return nil, errors.New("quota exhausted")
		}},
		{Name: "http", Handler: func(context.Context, json.RawMessage) (json.RawMessage, error) {
			return nil, fmt.Errorf("wrapped: %w", &tools.Error{Message: "gone", Status: 410})
		}},
		{Name: "panic", Handler: func(context.Context, json.RawMessage) (json.RawMessage, error) { panic("boom") }},
		{Name: "never", Handler: func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}},
		tools.Func("raw", "Return text as JSON.", func(_ context.Context, in textArgs) (json.RawMessage, error) { return json.RawMessage(in.Text), nil }),
		tools.Func("list_rows", "List customer records.", func(_ context.Context, in countArgs) (json.RawMessage, error) { return rows(in.N), nil }),
		tools.Func("sleep", "Wait.", func(_ context.Context, in countArgs) (int, error) {
			time.Sleep(time.Duration(in.N) * time.Millisecond)
			return in.N, nil
		}),
		tools.Func("nonce", "Count.", func(context.Context, struct{}) (int64, error) { return f.nonce.Add(1), nil }),
		tools.Func("record", "Append a note.", record),
		tools.Func("send", "Send a note.", record),
	}
	for i := range list {
		list[i].Source = "fx"
		if list[i].Name == "raw" || list[i].Name == "list_rows" {
			list[i].OutputSchema = nil
		}
	}
	return list
}

func (f *fixture) want(t *testing.T, effects ...string) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if got := slices.Sorted(slices.Values(f.effects)); !slices.Equal(got, effects) {
		t.Errorf("side effects %q, want %q", got, effects)
	}
}

func open(t testing.TB, cfg runtime.Config) *runtime.Runtime {
	t.Helper()
	if cfg.Tools == nil && cfg.CatalogFor == nil {
		cfg.Tools = new(fixture).tools()
	}
	// Only a test that sets a time limit may depend on the machine's speed.
	cfg.Limits = cfg.Limits.Or(limits.Limits{Timeout: 5 * time.Minute, ComputeTimeout: 5 * time.Minute})
	rt, err := runtime.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { check(t, rt.Close()) })
	return rt
}

func session(t testing.TB, rt *runtime.Runtime, name string) *runtime.Session {
	t.Helper()
	s, err := rt.Session(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

type evaluator interface {
	Eval(context.Context, string) (*runtime.Result, error)
}

func eval(t testing.TB, e evaluator, code string) *runtime.Result {
	t.Helper()
	result, err := e.Eval(t.Context(), code)
	if err != nil {
		t.Fatalf("%s: %v", code, err)
	}
	return result
}

func wantValue(t testing.TB, result *runtime.Result, value string) {
	t.Helper()
	if result.Status != runtime.StatusOK || string(result.Value) != value {
		t.Errorf("got %s %.300s, want %s; text: %s", result.Status, result.Value, value, result.Text())
	}
}

func wantKind(t testing.TB, result *runtime.Result, kind runtime.ErrorKind) {
	t.Helper()
	if result.Error == nil || result.Error.Kind != kind {
		t.Errorf("got %s %+v, want an error of kind %s", result.Status, result.Error, kind)
	}
}

func wantText(t testing.TB, result *runtime.Result, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(result.Text(), part) {
			t.Errorf("the text lacks %q: %s", part, result.Text())
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// backends runs a test with workers and in process.
func backends(t *testing.T, test func(*testing.T, runtime.Config)) {
	t.Run("worker", func(t *testing.T) { test(t, runtime.Config{Clock: true}) })
	t.Run("in-process", func(t *testing.T) { test(t, runtime.Config{Clock: true, InProcess: true}) })
}
