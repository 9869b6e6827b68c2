package runtime_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/snapshot"
	"github.com/sluice/sluice/tools"
)

var askSend = bridge.Policy{Ask: []string{"fx.send"}}

func pendingIDs(t testing.TB, s *runtime.Session) (ids []string) {
	t.Helper()
	pending, err := s.Pending(t.Context())
	check(t, err)
	for _, call := range pending {
		ids = append(ids, call.ID)
	}
	return ids
}

func resume(t testing.TB, s *runtime.Session, request runtime.ResumeRequest) *runtime.Result {
	t.Helper()
	result, err := s.Resume(t.Context(), request)
	check(t, err)
	return result
}

func approveAll(t testing.TB, s *runtime.Session) *runtime.Result {
	t.Helper()
	return resume(t, s, runtime.ResumeRequest{Approve: pendingIDs(t, s)})
}

func TestPauseAndResumeInAnotherRuntime(t *testing.T) {
	backends(t, func(t *testing.T, cfg runtime.Config) {
		f := new(fixture)
		cfg.Tools, cfg.Store, cfg.Policy = f.tools(), snapshot.NewMemory(), askSend
		first := session(t, open(t, cfg), "s")
		eval(t, first, counter+"next()")
		paused := eval(t, first, `const sends = ["a", "b", "c"].map(note => tools.fx.send({note}).catch(e => e.message));
			const race = Promise.race([sends[0], new Promise(r => setTimeout(r, 30000, "timed out"))]);
			tools.fx.sleep({n: 30}).then(() => tools.fx.record({note: "free"}));
			[await Promise.all(sends), await race, next()]`)
		if paused.Status != runtime.StatusPaused || len(paused.Pending) != 3 || string(paused.Pending[1].Args) != `{"note":"b"}` {
			t.Fatalf("got %+v", paused)
		}
		f.want(t, "free")
		if _, err := first.Eval(t.Context(), "1"); !errors.Is(err, runtime.ErrPaused) {
			t.Errorf("a new cell got %v", err)
		}
		second := session(t, open(t, cfg), "s")
		ids := pendingIDs(t, second)
		for _, bad := range []runtime.ResumeRequest{{Approve: []string{ids[0], "other"}}, {Approve: ids[:1], Reject: ids[:1]}} {
			if _, err := second.Resume(t.Context(), bad); err == nil {
				t.Errorf("%+v was accepted", bad)
			}
		}
		if again := resume(t, second, runtime.ResumeRequest{Approve: ids[:1], Reject: ids[1:2], Reason: "too rude"}); len(again.Pending) != 1 || again.Pending[0].ID != ids[2] {
			t.Fatalf("got %+v", again)
		}
		done := approveAll(t, first)
		wantValue(t, done, `[["a","fx.send: the user rejected this call: too rude","c"],"a",2]`)
		f.want(t, "a", "c", "free")
		if _, err := second.Resume(t.Context(), runtime.ResumeRequest{Approve: ids[2:]}); !errors.Is(err, runtime.ErrNotPaused) || len(done.Calls) != 5 {
			t.Errorf("got %v after %d calls", err, len(done.Calls))
		}
		wantValue(t, eval(t, second, "next()"), "3")
	})
}

func TestResumeKeepsTheBudgetAndObeysTodaysPolicy(t *testing.T) {
	f := new(fixture)
	cfg := runtime.Config{Tools: f.tools(), Store: snapshot.NewMemory(), Policy: askSend, Limits: limits.Limits{MaxToolCalls: 2}}
	s := session(t, open(t, cfg), "s")
	eval(t, s, "let n = 1")
	eval(t, s, `n = 2; await tools.fx.echo(); await tools.fx.send({note: "a"}); await tools.fx.record({note: "third"})`)
	wantKind(t, approveAll(t, s), runtime.KindToolCalls)
	wantValue(t, eval(t, s, "n"), "1")

	eval(t, s, `await tools.fx.send({note: "denied since"})`)
	cfg.Policy.Deny = []string{"fx.send"}
	wantKind(t, approveAll(t, session(t, open(t, cfg), "s")), runtime.KindTool)
	f.want(t, "a")
}

func TestAskingTooSoonIsNotLoggedAsAFault(t *testing.T) {
	var log bytes.Buffer
	s := session(t, open(t, runtime.Config{Policy: bridge.Policy{Ask: []string{"fx.send"}}, Logger: slog.New(slog.NewTextHandler(&log, nil))}), "s")
	_, early := s.Resume(t.Context(), runtime.ResumeRequest{})
	eval(t, s, `await tools.fx.send({note: "a"})`)
	_, late := s.Eval(t.Context(), "1")
	if !errors.Is(early, runtime.ErrNotPaused) || !errors.Is(late, runtime.ErrPaused) {
		t.Fatal(early, late)
	}
	if strings.Count(log.String(), "status=refused") != 2 || strings.Contains(log.String(), "level=ERROR") {
		t.Error(log.String())
	}
}

func TestApprovedCallKeepsItsID(t *testing.T) {
	id := handler("id", func(ctx context.Context) (json.RawMessage, error) { return json.Marshal(tools.CallID(ctx)) })
	readOnly := id
	readOnly.Name, readOnly.Annotations.ReadOnly = "look", true
	s := session(t, open(t, runtime.Config{Tools: []tools.Tool{id, readOnly}, Policy: bridge.Policy{AskUnlessReadOnly: true}}), "s")
	paused := eval(t, s, "await tools.look(); tools.id()")
	wantValue(t, approveAll(t, s), `"`+paused.Pending[0].ID+`"`)
}

func TestPolicyAndApproverSeeArguments(t *testing.T) {
	f := new(fixture)
	rt := open(t, runtime.Config{Tools: f.tools(), Policy: bridge.Policy{
		Decide: func(_ context.Context, _ tools.Tool, call bridge.Call) (bridge.Decision, error) {
			if strings.Contains(string(call.Args), "ask") {
				return bridge.Ask, nil
			} else if strings.Contains(string(call.Args), "free") {
				return bridge.Allow, nil
			}
			return bridge.Decision(99), nil
		},
		Approve: func(_ context.Context, call bridge.Call) (bridge.Decision, error) {
			switch string(call.Args) {
			case `{"note":"ask yes"}`:
				return bridge.Allow, nil
			case `{"note":"ask later"}`:
				return bridge.Ask, nil
			case `{"note":"ask broken"}`:
				return bridge.Allow, errors.New("no terminal")
			}
			return bridge.Deny, nil
		},
	}})
	result := eval(t, rt, `Promise.all(["free", "other", "ask yes", "ask no", "ask later", "ask broken"].map(note => tools.fx.send({note}).catch(() => 0)))`)
	wantValue(t, result, `["free",0,"ask yes",0,0,0]`)
	f.want(t, "ask yes", "free")
}

func TestWaitingForAPersonIsNotCharged(t *testing.T) {
	const timeout = 2 * time.Second
	rt := open(t, runtime.Config{Policy: askSend, Limits: limits.Limits{Timeout: timeout}})
	result, err := rt.Run(t.Context(), runtime.Request{Code: `tools.fx.send({note: "a"}); 1`, Approve: func(context.Context, bridge.Call) (bridge.Decision, error) {
		time.Sleep(timeout + 300*time.Millisecond)
		return bridge.Allow, nil
	}})
	if check(t, err); result.Status != runtime.StatusOK || result.Calls[0].Status != bridge.OK {
		t.Errorf("got %s %+v", result.Text(), result.Calls)
	}
}

func TestACellWithoutASessionPausesInOne(t *testing.T) {
	store := snapshot.NewMemory()
	rt := open(t, runtime.Config{Store: store, Policy: askSend})
	paused := eval(t, rt, `async function main() { return tools.fx.send({note: "a"}) }`)
	wantValue(t, approveAll(t, session(t, rt, paused.Session)), `"a"`)
	if left, err := store.List(t.Context()); err != nil || len(left) > 0 {
		t.Errorf("the store holds %v, %v", left, err)
	}
}

func TestTwoResumesMakeOneCall(t *testing.T) {
	for name, store := range map[string]snapshot.Store{"locks": snapshot.NewMemory(), "only compares and swaps": &failingStore{Store: snapshot.NewMemory()}} {
		t.Run(name, func(t *testing.T) {
			f := new(fixture)
			cfg := runtime.Config{Tools: f.tools(), Store: store, Policy: askSend}
			request := runtime.ResumeRequest{Approve: []string{eval(t, session(t, open(t, cfg), "s"), `tools.fx.send({note: "once"})`).Pending[0].ID}}
			var replicas []*runtime.Session
			for range 4 {
				replicas = append(replicas, session(t, open(t, cfg), "s"))
			}
			var group sync.WaitGroup
			for _, s := range replicas {
				group.Go(func() {
					if _, err := s.Resume(t.Context(), request); err != nil && !errors.Is(err, runtime.ErrNotPaused) && !errors.Is(err, snapshot.ErrConflict) {
						t.Error(err)
					}
				})
			}
			group.Wait()
			f.want(t, "once")
		})
	}
}

func TestADivergedPausedCellSendsNothing(t *testing.T) {
	f := new(fixture)
	s := session(t, open(t, runtime.Config{Tools: f.tools(), Policy: askSend}), "s")
	eval(t, s, "let n = 1")
	eval(t, s, `n = 2; tools.fx.send(await tools.fx.echo({note: "approved"}))`)
	_, saved := snapshotOf(t, s)
	saved.Paused.Entry.Events[0].Data = []byte(`{"note":"other"}`)
	restoreState(t, s, saved)
	wantText(t, approveAll(t, s), "not sent")
	wantValue(t, eval(t, s, "n"), "1")
	f.want(t)
}
