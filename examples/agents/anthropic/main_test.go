package main

import (
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"

	"github.com/sluice/sluice/examples/agents/internal/modeltest"
)

type object = map[string]any

func message(stopReason string, content ...object) object {
	return object{"id": "msg", "type": "message", "role": "assistant", "stop_reason": stopReason, "content": content}
}

func toolUse(id, code string) object {
	return object{"type": "tool_use", "id": id, "name": "run_code", "input": object{"code": code}}
}

func clientOf(api *modeltest.API) anthropic.Client {
	return anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(api.URL), option.WithAPIKey("test"))
}

func TestModelRepairsItsScript(t *testing.T) {
	api := modeltest.Start(t, "/v1/messages",
		message("tool_use", object{"type": "text", "text": "Adding up."}, toolUse("first", modeltest.Broken)),
		message("tool_use", toolUse("second", modeltest.Mended)),
		message("end_turn", object{"type": "text", "text": "The south."}))
	answer, err := ask(t.Context(), clientOf(api), "Which region?")
	if err != nil || answer != "The south." {
		t.Fatalf("ask = %q, %v", answer, err)
	}
	api.Expect(t, 0, "tools.0.description", "list_orders")
	api.Expect(t, 0, "tools.0.input_schema.properties.code.type", "string")
	api.Expect(t, 0, "tools.0.cache_control.type", "ephemeral")
	api.Expect(t, 1, "messages.1.content.1.id", "first")
	api.Expect(t, 1, "messages.2.content.0.tool_use_id", "first")
	api.Expect(t, 1, "messages.2.content.0.is_error", "true")
	api.Expect(t, 1, "messages.2.content.0.content.0.text", "sum")
	api.Expect(t, 2, "messages.4.content.0.content.0.text", `["south",10500]`)
	api.Expect(t, 2, "tools", api.Get(0, "tools"))
	if strings.Contains(api.Get(2, "messages"), "south-7") {
		t.Error("the orders themselves reached the model")
	}
}

func TestCutOffScriptIsNotRun(t *testing.T) {
	api := modeltest.Start(t, "/v1/messages", message("max_tokens", toolUse("first", "1 +")))
	if _, err := ask(t.Context(), clientOf(api), "Which region?"); err == nil || !strings.Contains(err.Error(), "max_tokens") {
		t.Errorf("ask = %v, want the stop reason", err)
	}
}
