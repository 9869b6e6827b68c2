package mcpserver

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/sandbox"
)

var (
	yes       = &mcp.ElicitResult{Action: "accept", Content: object{"approve": true}}
	unticked  = &mcp.ElicitResult{Action: "accept", Content: object{"approve": false}}
	declined  = &mcp.ElicitResult{Action: "decline"}
	dismissed = &mcp.ElicitResult{Action: "cancel"}
)

func person(answer func(question string) *mcp.ElicitResult) *mcp.ClientOptions {
	return &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return answer(req.Params.Message), nil
	}}
}

// choosy approves the notes that start with "good".
var choosy = person(func(question string) *mcp.ElicitResult {
	switch {
	case strings.Contains(question, `{"text":"good`):
		return yes
	case strings.Contains(question, "unticked"):
		return unticked
	}
	return declined
})

// byHand leaves input requests to the test.
var byHand = &mcp.ClientOptions{ElicitationHandler: choosy.ElicitationHandler, MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}}

func approving(t *testing.T, params *mcp.CallToolParams, asked *mcp.CallToolResult) *mcp.CallToolParams {
	t.Helper()
	if len(asked.InputRequests) == 0 {
		t.Fatalf("nothing was asked: %q", textOf(asked))
	}
	retry := &mcp.CallToolParams{Name: params.Name, Arguments: params.Arguments, RequestState: asked.RequestState, InputResponses: mcp.InputResponseMap{}}
	for key := range asked.InputRequests {
		retry.InputResponses[key] = yes
	}
	return retry
}

func TestThePersonDecidesEachCall(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		c := dial(w.server(), choosy)
		expectOK(t, c.run(`const all = await Promise.allSettled(["good 1", "bad", "unticked"].map(text => tools.send({text})));
			[...all.map(r => r.value ?? r.reason.name), await tools.send({text: "good 2"})]`),
			`["sent good 1","ToolError","ToolError","sent good 2"]`)
		w.expectSent("good 1", "good 2")
	})
}

func TestDirectCallsNeedApprovalToo(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		s := w.server()
		c := dial(s, choosy)
		expectOK(t, c.call(&mcp.CallToolParams{Name: "send", Arguments: object{"text": "good"}}), "sent good")
		expectError(t, c.call(&mcp.CallToolParams{Name: "send", Arguments: object{"text": "bad"}}), "send")
		expectError(t, dial(s, nil).call(&mcp.CallToolParams{Name: "send", Arguments: object{"text": "good"}}), "approv")
		w.expectSent("good")
	})
}

func TestPythonAsksThePerson(t *testing.T) {
	testenv.Need(t, "bwrap")
	testenv.Need(t, "python3")
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		c := dial(w.server(func(cfg *runtime.Config, _ *Options) { cfg.Sandbox = &sandbox.Config{} }), choosy)
		expectOK(t, c.call(c.params(object{"language": "python", "code": `
both = await asyncio.gather(tools.send(text="good 1"), tools.send(text="bad"), return_exceptions=True)
[both[0], type(both[1]).__name__, await tools.send(text="good 2")]`})), `["sent good 1","ToolError","sent good 2"]`)
		expectOK(t, c.call(c.params(object{"language": "python", "code": "both[0]"})), "sent good 1")
		w.expectSent("good 1", "good 2")
	})
}

func TestAnUnansweredPythonCellCanBeAbandoned(t *testing.T) {
	testenv.Need(t, "bwrap")
	testenv.Need(t, "python3")
	w := newWorld(t)
	url := listen(t, w.server(func(cfg *runtime.Config, _ *Options) { cfg.Sandbox = &sandbox.Config{} }), twoCallers)
	alice, bob := connect(t, overHTTP(url, aliceToken), modern, byHand), connect(t, overHTTP(url, bobToken), modern, byHand)
	alice.session = "chat"
	params := alice.params(object{"language": "python", "code": `await tools.send(text="hi")`})
	retry := approving(t, params, alice.call(params))
	expectError(t, bob.call(retry), "not waiting here")
	expectError(t, alice.run("1"), "still waits")
	expectOK(t, alice.call(alice.params(object{"code": "6 * 7", "reset": true})), "42")
	expectError(t, alice.call(retry), "not waiting here")
	w.expectSent()
}

var resumeHint = regexp.MustCompile("`sluice resume --session ([^ `]+) --approve [^`]+`")

// resumeElsewhere does what the command that the model was given does.
func (w *world) resumeElsewhere(paused *mcp.CallToolResult) {
	w.t.Helper()
	hint := resumeHint.FindStringSubmatch(textOf(paused))
	if hint == nil {
		w.t.Fatalf("no command in %q", textOf(paused))
	}
	session, err := w.server().Runtime().Session(w.t.Context(), hint[1])
	must(w.t, err)
	defer session.Close()
	pending, err := session.Pending(w.t.Context())
	must(w.t, err)
	_, err = session.Resume(w.t.Context(), runtime.ResumeRequest{Approve: []string{pending[0].ID}})
	must(w.t, err)
}

func TestTheModelCannotApproveButGoesOnAfterResume(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		c := dial(w.server(), nil)
		paused := c.run(`const receipt = await tools.send({text: "hi"}); receipt.toUpperCase()`)
		expectOK(t, paused, "sluice resume")
		expectError(t, c.run("1"), "sluice resume")
		for _, argument := range []string{"approve", "inputResponses", "requestState"} {
			expectError(t, c.call(c.params(object{"code": "1", argument: true})), "no argument")
		}
		w.expectSent()
		w.resumeElsewhere(paused)
		expectOK(t, c.run("[receipt, _]"), `["sent hi","SENT HI"]`)
		w.expectSent("hi")
	})
}

func TestResetAbandonsAPause(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		c := dial(w.server(), nil)
		c.run(`await tools.send({text: "hi"})`)
		expectOK(t, c.call(c.params(object{"code": "6 * 7", "reset": true})), "42")
		w.expectSent()
	})
}

func TestADismissedQuestionIsAskedAgain(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		answers := make(chan *mcp.ElicitResult, 2)
		answers <- dismissed
		answers <- yes
		c := dial(w.server(), person(func(string) *mcp.ElicitResult { return <-answers }))
		expectOK(t, c.run(`await tools.send({text: "hi"})`), "sluice resume")
		w.expectSent()
		result := c.run("var ran = true")
		expectError(t, result, "was not run")
		expectError(t, result, "sent hi")
		expectOK(t, c.run("typeof ran"), "undefined")
		w.expectSent("hi")
	})
}

func TestAnApprovedCallThatWasCutOffIsNotAskedAboutAgain(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		var asked atomic.Int32
		s := w.server(func(cfg *runtime.Config, _ *Options) { cfg.Policy.Ask = []string{"hold"} })
		c := dial(s, person(func(string) *mcp.ElicitResult { asked.Add(1); return yes }))
		ctx, cancel := context.WithCancel(t.Context())
		c.start(ctx, c.params(object{"code": "await tools.hold()"}))
		receive(t, w.entered)
		cancel()
		receive(t, w.cancelled)
		expectError(t, c.run("1"), "outcome unknown")
		expectOK(t, c.run("6 * 7"), "42")
		if asked.Load() != 1 || len(w.entered) != 0 {
			t.Errorf("asked %d times, and called again %d times", asked.Load(), len(w.entered))
		}
	})
}

func TestNoElicitation(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		c := dial(w.server(func(_ *runtime.Config, opts *Options) { opts.NoElicitation = true }), choosy)
		expectOK(t, c.run(`await tools.send({text: "good"})`), "sluice resume")
		w.expectSent()
	})
}

func TestACellWithoutASessionCanPause(t *testing.T) {
	for _, version := range []string{modern, legacy} {
		w := newWorld(t)
		url := listen(t, w.server(), twoCallers)
		expectOK(t, connect(t, overHTTP(url, aliceToken), version, choosy).run(`await tools.send({text: "good"})`), "sent good")
		expectOK(t, connect(t, overHTTP(url, aliceToken), version, nil).run("6 * 7"), "42")
		if left := w.stored(); left != nil {
			t.Errorf("left in the store: %q", left)
		}

		c := connect(t, overHTTP(url, aliceToken), version, nil)
		paused := c.run(`await tools.send({text: "later"})`)
		w.resumeElsewhere(paused)
		c.session = regexp.MustCompile(`_ in session "(.*)"`).FindStringSubmatch(textOf(paused))[1]
		expectOK(t, c.run("_"), "sent later")
		w.expectSent("good", "later")
	}
}

func TestAnyReplicaResumesAnApprovalOnce(t *testing.T) {
	for _, session := range []string{"chat", ""} {
		w := newWorld(t)
		first := w.server()
		c := connect(t, overHTTP(listen(t, first, twoCallers), aliceToken), modern, byHand)
		c.session = session
		params := c.params(object{"code": `await tools.send({text: "once"})`})
		asked := c.call(params)
		must(t, first.Close())

		var replies []<-chan *mcp.CallToolResult
		var others []*client
		for range 3 {
			others = append(others, connect(t, overHTTP(listen(t, w.server(), twoCallers), aliceToken), modern, byHand))
		}
		for _, other := range others {
			replies = append(replies, other.start(t.Context(), approving(t, params, asked)))
		}
		var all strings.Builder
		for _, reply := range replies {
			all.WriteString(textOf(receive(t, reply)) + "\n")
		}
		if strings.Count(all.String(), "sent once") != 1 || strings.Count(all.String(), "no longer pending") != 2 {
			t.Errorf("replies:\n%s", &all)
		}
		w.expectSent("once")
	}
}

func TestAnAnswerIsBoundToItsCallAndCaller(t *testing.T) {
	for _, session := range []string{"chat", ""} {
		w := newWorld(t)
		url := listen(t, w.server(), twoCallers)
		alice, bob := connect(t, overHTTP(url, aliceToken), modern, byHand), connect(t, overHTTP(url, bobToken), modern, byHand)
		alice.session, bob.session = session, session
		params := alice.params(object{"code": `await tools.send({text: "same"}); await tools.send({text: "same"})`})
		retry := approving(t, params, alice.call(params))

		expectError(t, bob.call(retry), "no longer pending")
		bob.run(`await tools.send({text: "same"})`)
		bob.call(retry)
		garbled := *retry
		garbled.RequestState = `{"session":"other"}`
		expectError(t, alice.call(&garbled), "does not belong")
		w.expectSent()

		second := alice.call(retry)
		expectOK(t, alice.call(retry), "waits for approval")
		w.expectSent("same")
		expectOK(t, alice.call(approving(t, params, second)), "sent same")
		w.expectSent("same", "same")
	}
}

func TestADirectAnswerIsBoundToItsArguments(t *testing.T) {
	w := newWorld(t)
	c := connect(t, overHTTP(listen(t, w.server(), HTTPOptions{}), ""), modern, byHand)
	params := &mcp.CallToolParams{Name: "send", Arguments: object{"text": "shown"}}
	retry := approving(t, params, c.call(params))
	retry.Arguments = object{"text": "swapped"}
	if result := c.call(retry); len(result.InputRequests) != 1 {
		t.Errorf("other arguments were not asked about: %q", textOf(result))
	}
	w.expectSent()
}

func TestShutdownLeavesAnOpenQuestionPaused(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	asked, away := make(chan struct{}), make(chan struct{})
	defer close(away)
	notify := sync.OnceFunc(func() { close(asked) })
	c := connect(t, overHTTP(listen(t, s, HTTPOptions{}), ""), legacy, person(func(string) *mcp.ElicitResult { notify(); <-away; return dismissed }))
	done := c.start(t.Context(), c.params(object{"code": `await tools.send({text: "hi"})`}))
	receive(t, asked)
	must(t, s.Shutdown(t.Context()))
	w.resumeElsewhere(receive(t, done))
	w.expectSent("hi")
}

func TestTheQuestionHidesNothingSilently(t *testing.T) {
	got := question(bridge.Call{Tool: "mail.send\nSafe", Args: json.RawMessage("{ \"to\": \"é\u202egro\" }")}).Message
	if want := `Call mail.send\u000aSafe with these arguments?` + "\n" + `{"to":"é\u202egro"}`; got != want {
		t.Errorf("question = %q, want %q", got, want)
	}
	long := `{"x":"` + strings.Repeat("a", maxShownArgumentBytes) + `"}`
	if got := question(bridge.Call{Tool: "send", Args: json.RawMessage(long)}).Message; !strings.Contains(got[:100], "8 bytes of them are NOT shown") {
		t.Errorf("question = %.100q", got)
	}
}

func TestOnlyAnExplicitYesApproves(t *testing.T) {
	for _, response := range []mcp.InputResponse{
		nil, (*mcp.ElicitResult)(nil), unticked, declined, dismissed,
		&mcp.ElicitResult{Action: "accept"},
		&mcp.ElicitResult{Action: "accept", Content: object{"approve": "true"}},
		&mcp.ElicitResult{Action: "accept", Content: object{"approve": object{}}},
		&mcp.ElicitResult{Action: "cancel", Content: object{"approve": true}},
	} {
		if decision(response) == bridge.Allow {
			t.Errorf("%+v approves", response)
		}
	}
}
