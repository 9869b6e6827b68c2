package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/sluice/sluice/examples/agents/internal/modeltest"
)

type object = map[string]any

func response(id, status string, output ...object) object {
	return object{"id": id, "object": "response", "status": status, "output": output}
}

func functionCall(id, arguments string) object {
	return object{"type": "function_call", "call_id": id, "name": "run_code", "arguments": arguments}
}

func script(code string) string {
	arguments, _ := json.Marshal(object{"code": code})
	return string(arguments)
}

func clientOf(api *modeltest.API) openai.Client {
	return openai.NewClient(option.WithBaseURL(api.URL+"/v1"), option.WithAPIKey("test"))
}

func TestModelRepairsItsScript(t *testing.T) {
	api := modeltest.Start(t, "/v1/responses",
		response("r1", "completed", functionCall("first", script(modeltest.Broken)), functionCall("garbled", `{"code": "1`)),
		response("r2", "completed", functionCall("second", script(modeltest.Mended))),
		response("r3", "completed", object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "The south."}}}))
	answer, err := ask(t.Context(), clientOf(api), "Which region?")
	if err != nil || answer != "The south." {
		t.Fatalf("ask = %q, %v", answer, err)
	}
	api.Expect(t, 0, "tools.0.description", "list_orders")
	api.Expect(t, 0, "tools.0.parameters.properties.code.type", "string")
	api.Expect(t, 1, "previous_response_id", "r1")
	api.Expect(t, 1, "input.0.call_id", "first")
	api.Expect(t, 1, "input.0.output", "sum")
	api.Expect(t, 1, "input.1.output", "JSON object")
	api.Expect(t, 2, "input.0.output", `["south",10500]`)
	api.Expect(t, 2, "tools", api.Get(0, "tools"))
	if strings.Contains(api.Get(1, "input"), "south-7") {
		t.Error("the orders themselves reached the model")
	}
}

func TestCutOffScriptIsNotRun(t *testing.T) {
	api := modeltest.Start(t, "/v1/responses", response("r1", "incomplete", functionCall("first", script("1 +"))))
	if _, err := ask(t.Context(), clientOf(api), "Which region?"); err == nil || !strings.Contains(err.Error(), "incomplete") {
		t.Errorf("ask = %v, want the status", err)
	}
}
