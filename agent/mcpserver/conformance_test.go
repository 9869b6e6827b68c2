package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

// The suite's other scenarios are for what the server does not offer: prompts,
// resources, completion, logging, sampling, resumable streams, and tools that
// put up forms of their own.
var scenarios = []string{
	"server-initialize", "ping", "tools-list", "json-schema-2020-12",
	"tools-call-simple-text", "tools-call-image", "tools-call-audio", "tools-call-embedded-resource",
	"tools-call-mixed-content", "tools-call-error", "tools-call-with-progress",
	"server-sse-multiple-streams", "dns-rebinding-protection",
}

// scenarioTools are those that the scenarios call by name, as direct tools.
func scenarioTools() []tools.Tool {
	failing := attaching("test_error_handling", tools.Direct)
	failing.Handler = func(context.Context, json.RawMessage) (json.RawMessage, error) { return nil, errors.New("it broke") }
	slow := attaching("test_tool_with_progress", tools.Direct)
	slow.Handler = func(context.Context, json.RawMessage) (json.RawMessage, error) {
		for range 20 { // in steps, so that a stalled machine stalls this as it does the notifications
			time.Sleep(minProgressGap)
		}
		return nil, nil
	}
	schema := attaching("json_schema_2020_12_tool", tools.Direct)
	schema.InputSchema = json.RawMessage(`{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object",
		"$defs":{"address":{"type":"object"}},"properties":{"address":{"$ref":"#/$defs/address"}},"additionalProperties":false}`)
	return []tools.Tool{
		failing, slow, schema,
		attaching("test_simple_text", tools.Direct),
		attaching("test_image_content", tools.Direct, pngFile),
		attaching("test_audio_content", tools.Direct, tools.Artifact{Name: "beep.wav", MediaType: "audio/wav", Data: []byte("RIFF")}),
		attaching("test_embedded_resource", tools.Direct, csvFile),
		attaching("test_multiple_content_types", tools.Direct, pngFile, csvFile),
	}
}

func TestConformance(t *testing.T) {
	node, suite := testenv.NodeAtLeast(t, 22), testenv.NPM(t, "@modelcontextprotocol/conformance/dist/index.js")
	s := newWorld(t).server(func(cfg *runtime.Config, _ *Options) { cfg.Tools = scenarioTools() })
	s.heartbeat = time.Millisecond
	url := listen(t, s, HTTPOptions{})
	clean := regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`)
	for _, scenario := range scenarios {
		t.Run(scenario, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), node, suite, "server", "--url", url, "--scenario", scenario)
			cmd.Dir = t.TempDir()
			if out, err := cmd.CombinedOutput(); err != nil || !clean.Match(out) {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
