package agent_test

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/tiktoken-go/tokenizer"

	"github.com/sluice/sluice/agent"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/tools"
	"github.com/sluice/sluice/tools/openapi"
)

func githubTools(t *testing.T) []tools.Tool {
	t.Helper()
	spec, err := os.ReadFile(testenv.NPM(t, "@octokit/openapi/generated/api.github.com.json"))
	must(t, err)
	list, err := openapi.Load(openapi.Config{Name: "github", Spec: spec, BaseURL: "http://127.0.0.1", Methods: []string{"*"}})
	must(t, err)
	return list
}

// expectTokens counts everything that is offered, as the JSON that an API is sent.
func expectTokens(t *testing.T, cfg runtime.Config, limit int) agent.Definition {
	t.Helper()
	offered := definitions(t, newToolkit(t, cfg, agent.Options{}))
	if again := definitions(t, newToolkit(t, cfg, agent.Options{})); !reflect.DeepEqual(offered, again) {
		t.Errorf("a second runtime offers\n%s\nin place of\n%s", again[0].Description, offered[0].Description)
	}
	text, err := json.Marshal(offered)
	must(t, err)
	codec, err := tokenizer.Get(tokenizer.O200kBase)
	must(t, err)
	count, err := codec.Count(string(text))
	must(t, err)
	t.Logf("%d tools: %d tokens\n%s", len(cfg.Tools), count, offered[0].Description)
	if count > limit {
		t.Errorf("%d tokens, want at most %d", count, limit)
	}
	return offered[0]
}

func TestTokens(t *testing.T) {
	expectTokens(t, runtime.Config{Clock: true}, 300)
	if offered := expectTokens(t, runtime.Config{Clock: true, Tools: githubTools(t)}, 600); !strings.Contains(offered.Description, "1223 tools") {
		t.Error("the catalog is not summarized")
	}
}

func TestTokensWithTheSandbox(t *testing.T) {
	testenv.Need(t, "bwrap")
	testenv.Need(t, "python3")
	offered := expectTokens(t, runtime.Config{Clock: true, Sandbox: &sandbox.Config{}}, 300)
	expectTokens(t, runtime.Config{Clock: true, Sandbox: &sandbox.Config{}, Tools: githubTools(t)}, 600)
	if !strings.Contains(string(offered.InputSchema), `"python"`) {
		t.Errorf("Python is not offered: %s", offered.InputSchema)
	}
}

func TestASandboxThatCannotStartIsNotOffered(t *testing.T) {
	kit := newToolkit(t, runtime.Config{Sandbox: &sandbox.Config{Bubblewrap: "no-such-bwrap"}}, agent.Options{})
	if offered := definitions(t, kit)[0]; strings.Contains(offered.Description+string(offered.InputSchema), "language") {
		t.Errorf("offered: %s\n%s", offered.Description, offered.InputSchema)
	}
	expect(t, kit, agent.RunCode, `{"code": "1", "language": "python"}`, true, "use javascript")
}
