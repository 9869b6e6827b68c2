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

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

func handler(name string, f func(context.Context) (json.RawMessage, error)) tools.Tool {
	return tools.Tool{Name: name, Handler: func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) { return f(ctx) }}
}

func TestZeroConfigGrantsNothing(t *testing.T) {
	rt := open(t, runtime.Config{Tools: []tools.Tool{}})
	wantValue(t, eval(t, rt, `await new Promise(r => setTimeout(r, 1)); [Object.keys(tools), new Date(0).getHours()]`), "[[],0]")
	for _, code := range []string{"Date.now()", "new Date()", "Date()", "performance.now()", "new Intl.DateTimeFormat().format()"} {
		wantText(t, eval(t, rt, code), "clock")
	}
	for _, request := range []runtime.Request{{Lang: "python"}, {Lang: "cobol"}, {Attachments: []tools.Artifact{{Name: "a"}}}, {Limits: limits.Limits{Timeout: -time.Second}}} {
		if _, err := rt.Run(t.Context(), request); err == nil {
			t.Errorf("%+v was accepted", request)
		}
	}
}

func TestBadConfig(t *testing.T) {
	one := handler("a", nil)
	for want, cfg := range map[string]runtime.Config{
		"a":                 {Tools: []tools.Tool{one, one}},
		"MaxToolCalls":      {Limits: limits.Limits{MaxToolCalls: -2}},
		"CatalogFor":        {Tools: []tools.Tool{one}, CatalogFor: func(context.Context) (*tools.Catalog, error) { return nil, nil }},
		"PolicyFor":         {Policy: bridge.Policy{Deny: []string{"*"}}, PolicyFor: func(context.Context) (bridge.Policy, error) { return bridge.Policy{}, nil }},
		"Config.WorkerPath": {WorkerPath: "no-such-program"},
	} {
		if _, err := runtime.New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that names %s", err, want)
		}
	}
}

func TestSoftLimits(t *testing.T) {
	backends(t, func(t *testing.T, cfg runtime.Config) {
		f := new(fixture)
		cfg.Tools = f.tools()
		rt := open(t, cfg)
		brief := 200 * time.Millisecond
		for _, c := range []struct {
			limits limits.Limits
			code   string
			kind   runtime.ErrorKind
			text   string
		}{
			{limits.Limits{ComputeTimeout: brief}, `console.log("be" + "fore"); try { for (;;); } finally { tools.fx.record({note: "no"}) }`, runtime.KindTimeout, "before"},
			{limits.Limits{ComputeTimeout: brief}, `for (;;) { await tools.fx.echo(); for (let i = 0; i < 2e4; i++); }`, runtime.KindTimeout, "computed"},
			{limits.Limits{Timeout: 3 * brief}, `await tools.fx.never()`, runtime.KindTimeout, "ran for"},
			{limits.Limits{Timeout: brief}, `for (;;) await new Promise(r => setTimeout(r))`, runtime.KindTimeout, "ran for"},
			{limits.Limits{MaxToolCalls: 2}, `for (let i = 0; ; i++) try { await tools.fx.record({note: "n" + i}) } catch {}`, runtime.KindToolCalls, "fx.record"},
			{limits.Limits{MaxToolCalls: 2}, `for (;;) await tools.fx.record({}).catch(() => {})`, runtime.KindToolCalls, "2"},
			{limits.Limits{MaxConcurrency: 1}, `const s = "x".repeat(8 << 20); for (;;) tools.fx.never({s})`, runtime.KindSize, "arguments"},
			{limits.Limits{}, `await tools.fx.list_rows({n: 150000}).catch(() => {})`, runtime.KindSize, "fx.list_rows"},
			{limits.Limits{}, strings.Repeat(" ", 1<<20+1), runtime.KindSize, "source"},
		} {
			c.limits = c.limits.Or(limits.Limits{ComputeTimeout: time.Minute, MaxToolCalls: limits.Unlimited})
			result, err := rt.Run(t.Context(), runtime.Request{Code: c.code, Limits: c.limits})
			check(t, err)
			wantKind(t, result, c.kind)
			wantText(t, result, c.text)
		}
		f.want(t, "n0", "n1")
	})
}

func TestUnlimited(t *testing.T) {
	const off = limits.Unlimited
	rt := open(t, runtime.Config{Limits: limits.Limits{Timeout: off, ComputeTimeout: off, MaxMemory: off, MaxToolCalls: off, MaxConcurrency: off, MaxResultBytes: off}})
	result := eval(t, rt, `(await Promise.all(Array.from({length: 1100}, () => tools.fx.echo({s: "0123456789"})))).map(r => r.s).join("")`)
	if result.Truncated || len(result.Text()) < 11000 || len(result.Calls) != 1100 {
		t.Errorf("%d calls and %d bytes: %.100s", len(result.Calls), len(result.Text()), result.Text())
	}
}

func TestConcurrencyIsFilledAndBounded(t *testing.T) {
	const most = 5
	var running, peak atomic.Int64
	full := make(chan struct{})
	filled := sync.OnceFunc(func() { close(full) })
	rt := open(t, runtime.Config{Limits: limits.Limits{MaxConcurrency: most}, Tools: []tools.Tool{handler("hold", func(context.Context) (json.RawMessage, error) {
		defer running.Add(-1)
		if now := running.Add(1); now >= most {
			peak.CompareAndSwap(min(peak.Load(), now), now)
			filled()
		}
		<-full
		time.Sleep(time.Millisecond)
		return nil, nil
	})}})
	wantValue(t, eval(t, rt, `(await Promise.all(Array.from({length: 40}, () => tools.hold()))).length`), "40")
	if peak.Load() != most {
		t.Errorf("%d calls were in flight at once, want %d", peak.Load(), most)
	}
}

func TestCallsThatNobodyAwaits(t *testing.T) {
	backends(t, func(t *testing.T, cfg runtime.Config) {
		f := new(fixture)
		cfg.Tools, cfg.Limits.MaxConcurrency = f.tools(), 2
		s := session(t, open(t, cfg), "s")
		wantValue(t, eval(t, s, `tools.fx.sleep({n: 5}).then(() => tools.fx.record({note: "led to"})); 1`), "1")
		result := eval(t, s, `const p = tools.fx.never(); (async () => { for (;;) await tools.fx.never().catch(() => {}) })(); tools.fx.record({note: "queued"}); 2`)
		wantValue(t, result, "2")
		wantText(t, result, "fx.never", "never sent")
		wantText(t, eval(t, s, `await p`), "cancelled")
		f.want(t, "led to")
	})
}

func TestCancelStopsTheScriptAndItsCalls(t *testing.T) {
	backends(t, func(t *testing.T, cfg runtime.Config) {
		for _, after := range []string{"await p", "for (;;);"} {
			ctx, cancel := context.WithCancel(t.Context())
			stopped := make(chan struct{})
			cfg.Limits = limits.Limits{Timeout: limits.Unlimited, ComputeTimeout: limits.Unlimited}
			cfg.Tools = []tools.Tool{handler("hang", func(ctx context.Context) (json.RawMessage, error) {
				cancel()
				<-ctx.Done()
				close(stopped)
				return nil, ctx.Err()
			})}
			s := session(t, open(t, cfg), "s")
			eval(t, s, "let n = 1")
			if _, err := s.Eval(ctx, "n = 2; const p = tools.hang(); "+after); !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v", err)
			}
			<-stopped
			result := eval(t, s, "n")
			wantValue(t, result, "1")
			wantText(t, result, "interrupted", "hang")
		}
	})
}

func TestAToolThatIgnoresItsContextHoldsNothingUp(t *testing.T) {
	backends(t, func(t *testing.T, cfg runtime.Config) {
		release := make(chan struct{})
		defer close(release)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		deaf := func(context.Context) (json.RawMessage, error) { <-release; return nil, nil }
		cfg.Tools = append(new(fixture).tools(), handler("deaf", deaf), handler("cancel", func(ctx context.Context) (json.RawMessage, error) {
			cancel()
			return deaf(ctx)
		}))
		s := session(t, open(t, cfg), "s")
		eval(t, s, "let n = 1")
		for _, wait := range []string{"await tools.deaf()", "await Promise.all([tools.deaf(), tools.deaf()])"} {
			result, err := s.Run(t.Context(), runtime.Request{Code: "n = await tools.fx.nonce() + 1; " + wait, Limits: limits.Limits{Timeout: 500 * time.Millisecond}})
			check(t, err)
			wantKind(t, result, runtime.KindTimeout)
		}
		if _, err := s.Eval(ctx, "n = await tools.fx.nonce() + 1; await tools.cancel()"); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		wantValue(t, eval(t, s, `[n, await Promise.race([tools.deaf(), new Promise(r => setTimeout(r, 1, "timer"))])]`), `[1,"timer"]`)
	})
}

type customerKey struct{}

func TestToolsAndPolicyFollowTheContext(t *testing.T) {
	tenant := func(ctx context.Context) string { return ctx.Value(customerKey{}).(string) }
	whoami := func(ctx context.Context) (json.RawMessage, error) { return json.Marshal(tenant(ctx)) }
	rt := open(t, runtime.Config{
		CatalogFor: func(ctx context.Context) (*tools.Catalog, error) {
			return tools.NewCatalog(handler("whoami", whoami), handler("only_"+tenant(ctx), whoami), handler("admin", whoami))
		},
		PolicyFor: func(ctx context.Context) (bridge.Policy, error) {
			if tenant(ctx) == "a" {
				return bridge.Policy{}, nil
			}
			return bridge.Policy{Deny: []string{"admin"}}, nil
		},
	})
	for name, want := range map[string]string{"a": `["a",["admin","only_a","whoami"]]`, "b": `["b",["only_b","whoami"]]`} {
		result, err := rt.Eval(context.WithValue(t.Context(), customerKey{}, name), `[await tools.whoami(), Object.keys(tools).sort()]`)
		check(t, err)
		wantValue(t, result, want)
	}
}

func TestHooks(t *testing.T) {
	f := new(fixture)
	rt := open(t, runtime.Config{Tools: f.tools(), Hooks: bridge.Hooks{
		Before: func(_ context.Context, call bridge.Call) error {
			if call.Tool == "fx.send" {
				return errors.New("not today")
			}
			return nil
		},
		After: func(_ context.Context, call bridge.Call, result json.RawMessage) (json.RawMessage, error) {
			if call.Tool == "fx.nonce" {
				panic("in a hook")
			}
			return json.RawMessage(strings.ReplaceAll(string(result), "secret", "***")), nil
		},
	}})
	result := eval(t, rt, `Promise.all([tools.fx.send({note: "a"}), tools.fx.record({note: "secret"}), tools.fx.nonce()].map(p => p.catch(e => e.message)))`)
	wantValue(t, result, `["fx.send: not today","***","fx.nonce: panic: in a hook"]`)
	if got := []bridge.Status{result.Calls[0].Status, result.Calls[1].Status, result.Calls[2].Status}; !slices.Equal(got, []bridge.Status{bridge.Refused, bridge.OK, bridge.Failed}) {
		t.Errorf("statuses %v", got)
	}
	f.want(t, "secret")
}

func TestEventsArtifactsUsageAndJSON(t *testing.T) {
	rt := open(t, runtime.Config{Tools: []tools.Tool{handler("shot", func(ctx context.Context) (json.RawMessage, error) {
		name, err := tools.Attach(ctx, tools.Artifact{Name: "../a.png", MediaType: "image/png", Data: []byte(tools.CallID(ctx))})
		return json.RawMessage(`"` + name + `"`), err
	})}})
	var events []string
	result, err := rt.Run(t.Context(), runtime.Request{
		Code:    `console.log("<hi>"); [await tools.shot(), await tools.shot()]`,
		OnEvent: func(e runtime.Event) { events = append(events, fmt.Sprint(e.Kind, " ", e.Call.Status, e.Output)) },
	})
	check(t, err)
	wantValue(t, result, `["a.png","a-2.png"]`)
	if want := []string{"output <hi>\n", "call_start running", "call_end ok", "call_start running", "call_end ok"}; !slices.Equal(events, want) {
		t.Errorf("events %q", events)
	}
	if string(result.Artifacts[1].Data) != result.Calls[1].ID || result.Usage.ToolBytes != 16 || result.Usage.ModelBytes != int64(len(result.Text())) {
		t.Errorf("got %+v", result)
	}
	data, err := json.Marshal(result)
	check(t, err)
	var decoded runtime.Result
	if check(t, json.Unmarshal(data, &decoded)); decoded.Text() != result.Text() || decoded.Calls[1].ID != result.Calls[1].ID {
		t.Errorf("%s became %+v", data, decoded)
	}
}

func TestDirectCalls(t *testing.T) {
	one := func(context.Context) (json.RawMessage, error) { return json.RawMessage("1"), nil }
	list := []tools.Tool{handler("code", one), handler("direct", one), handler("both", one), handler("denied", one), handler("gated", one)}
	list[1].Access, list[2].Access, list[3].Access, list[4].Access = tools.Direct, tools.Both, tools.Both, tools.Direct
	rt := open(t, runtime.Config{Tools: list, Policy: bridge.Policy{Deny: []string{"denied"}, Ask: []string{"gated"}}})
	wantValue(t, eval(t, rt, "Object.keys(tools).sort()"), `["both","code"]`)
	for name, want := range map[string]runtime.Status{"code": "error", "direct": "ok", "both": "ok", "denied": "error", "gated": "error"} {
		result, err := rt.Call(t.Context(), runtime.CallRequest{Tool: name})
		if check(t, err); result.Status != want {
			t.Errorf("%s: %s", name, result.Text())
		}
	}
}

func TestBusyAndClosed(t *testing.T) {
	entered := make(chan struct{})
	rt := open(t, runtime.Config{MaxWorkers: 1, MaxQueue: -1, Tools: []tools.Tool{handler("hold", func(ctx context.Context) (json.RawMessage, error) {
		close(entered)
		<-ctx.Done()
		return nil, ctx.Err()
	})}})
	first := make(chan error)
	go func() {
		_, err := rt.Eval(t.Context(), "tools.hold()")
		first <- err
	}()
	<-entered
	if _, err := rt.Eval(t.Context(), "1"); !errors.Is(err, runtime.ErrBusy) {
		t.Errorf("got %v, want busy", err)
	}
	check(t, rt.Close())
	_, later := rt.Eval(t.Context(), "1")
	if err := <-first; !errors.Is(err, runtime.ErrClosed) || !errors.Is(later, runtime.ErrClosed) {
		t.Errorf("got %v and %v, want closed", err, later)
	}
}
