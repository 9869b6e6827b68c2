package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/agent"
	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

// naming returns a tool that answers with its own full name.
func naming(source, name string, access tools.Access) tools.Tool {
	tool := tools.Tool{Source: source, Name: name, Description: "Say the name.", Access: access}
	tool.Handler = func(context.Context, json.RawMessage) (json.RawMessage, error) { return json.Marshal(tool.FullName()) }
	return tool
}

func newToolkit(t *testing.T, cfg runtime.Config, opts agent.Options) *agent.Toolkit {
	t.Helper()
	rt, err := runtime.New(cfg)
	must(t, err)
	t.Cleanup(func() { must(t, rt.Close()) })
	opts.Session, err = rt.Session(t.Context(), "chat")
	must(t, err)
	t.Cleanup(func() { must(t, opts.Session.Close()) })
	return agent.New(rt, opts)
}

func definitions(t *testing.T, kit *agent.Toolkit) []agent.Definition {
	t.Helper()
	list, err := kit.Definitions(t.Context())
	must(t, err)
	return list
}

func expect(t *testing.T, kit *agent.Toolkit, name, input string, isError bool, want string) agent.Reply {
	t.Helper()
	reply, err := kit.Call(t.Context(), name, json.RawMessage(input))
	must(t, err)
	if reply.IsError != isError || !strings.Contains(reply.Text, want) {
		t.Errorf("%s(%.80s) = %q, error %v; want %q, error %v", name, input, reply.Text, reply.IsError, want, isError)
	}
	return reply
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSessionAndReset(t *testing.T) {
	kit := newToolkit(t, runtime.Config{}, agent.Options{})
	expect(t, kit, agent.RunCode, `{"code": "let n = 6; n"}`, false, "6")
	expect(t, kit, agent.RunCode, `{"code": "n * 7", "language": "TypeScript", "reset": null}`, false, "42")
	expect(t, kit, agent.RunCode, `{"code": "n", "reset": true}`, true, "n is not defined")
	expect(t, kit, agent.RunCode, `{"code": "let n = 1; n"}`, false, "1")
	must(t, kit.Reset(t.Context()))
	expect(t, kit, agent.RunCode, `{"code": "n"}`, true, "n is not defined")
	expect(t, kit, agent.RunCode, `{"reset": true}`, false, "")
}

func TestBadInputIsAReplyAndLosesNothing(t *testing.T) {
	kit := newToolkit(t, runtime.Config{}, agent.Options{})
	expect(t, kit, agent.RunCode, `{"code": "let kept = 42"}`, false, "")
	for input, want := range map[string]string{
		``:                               `needs "code"`,
		`null`:                           `needs "code"`,
		`{"code": " "}`:                  `needs "code"`,
		`"1 + 1"`:                        "JSON object",
		`{"code": "1`:                    "JSON object",
		`{"code": 1}`:                    `"code" must be a string`,
		`{"code": "1", "reset": "yes"}`:  `"reset" must be true or false`,
		`{"code": "1", "session": "me"}`: `no argument "session"`,
		`{"code": "1", "language": "python", "reset": true}`: "use javascript",
	} {
		if reply := expect(t, kit, agent.RunCode, input, true, want); reply.Result != nil {
			t.Errorf("%s ran", input)
		}
	}
	expect(t, kit, agent.RunCode, `{"code": "kept"}`, false, "42")
}

func TestHostFailuresAreErrors(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := newToolkit(t, runtime.Config{}, agent.Options{}).Call(ctx, agent.RunCode, json.RawMessage(`{"code": "for (;;);"}`))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("Call = %v", err)
	}
}

func TestAccess(t *testing.T) {
	var seen []string
	kit := newToolkit(t, runtime.Config{
		Tools: []tools.Tool{
			naming("fx", "scripted", tools.FromCode), naming("fx", "direct", tools.Direct), naming("fx", "either", tools.Both),
			naming("fx", "hidden", tools.Both), naming("fx", "gated", tools.Direct),
		},
		Policy: bridge.Policy{Deny: []string{"fx.hidden"}, Ask: []string{"fx.gated"}},
		Hooks:  bridge.Hooks{Before: func(_ context.Context, call bridge.Call) error { seen = append(seen, call.Tool); return nil }},
	}, agent.Options{Approve: func(context.Context, bridge.Call) (bridge.Decision, error) { return bridge.Deny, nil }})

	list := definitions(t, kit)
	var names []string
	for _, d := range list {
		names = append(names, d.Name)
	}
	if want := []string{"run_code", "fx_direct", "fx_either", "fx_gated"}; !reflect.DeepEqual(names, want) {
		t.Errorf("offered %q, want %q", names, want)
	}
	for name, want := range map[string]bool{"scripted": true, "either": true, "direct": false, "hidden": false} {
		if strings.Contains(list[0].Description, name) != want {
			t.Errorf("%s declared: want %v in\n%s", name, want, list[0].Description)
		}
	}
	expect(t, kit, "fx_direct", `{}`, false, "fx.direct")
	expect(t, kit, "fx_either", ``, false, "fx.either")
	expect(t, kit, "fx_either", `[1]`, true, "object")
	expect(t, kit, "fx_gated", `{}`, true, "fx.gated")
	expect(t, kit, "fx_hidden", `{}`, true, "no tool")
	expect(t, kit, "fx.scripted", `{}`, true, "from a script")
	expect(t, kit, agent.RunCode, `{"code": "await tools.fx.direct()"}`, true, "fx.direct")
	if want := []string{"fx.direct", "fx.either"}; !reflect.DeepEqual(seen, want) {
		t.Errorf("the hook saw %q, want %q", seen, want)
	}
}

func TestDirectNamesSuitEveryVendor(t *testing.T) {
	long := strings.Repeat("x", 70)
	list := []tools.Tool{
		naming("a", "b", tools.Direct), naming("", "a_b", tools.Direct), naming("", "run_code", tools.Direct),
		naming("", "größe/holen", tools.Direct), naming("", long+"1", tools.Direct), naming("", long+"2", tools.Direct),
	}
	list[0].InputSchema = json.RawMessage(`{"properties": {"n": {"maximum": 9007199254740993}}}`)
	kit := newToolkit(t, runtime.Config{Tools: list}, agent.Options{})
	reached := map[string]bool{}
	for _, d := range definitions(t, kit)[1:] {
		if !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(d.Name) || !strings.Contains(string(d.InputSchema), `"type":"object"`) {
			t.Errorf("%s with schema %s", d.Name, d.InputSchema)
		}
		reached[expect(t, kit, d.Name, `{}`, false, "").Text] = true
	}
	if len(reached) != len(list) {
		t.Errorf("the names reach only %v", reached)
	}
}

func TestPause(t *testing.T) {
	kit := newToolkit(t, runtime.Config{Tools: []tools.Tool{naming("", "send", tools.FromCode)}, Policy: bridge.Policy{Ask: []string{"send"}}}, agent.Options{})
	reply := expect(t, kit, agent.RunCode, `{"code": "await tools.send()"}`, false, "send")
	if reply.Result.Status != runtime.StatusPaused || len(reply.Result.Pending) != 1 {
		t.Errorf("result = %+v", reply.Result)
	}
	expect(t, kit, agent.RunCode, `{"code": "1"}`, true, "approval")
	expect(t, kit, agent.RunCode, `{"code": "6 * 7", "reset": true}`, false, "42")
}
