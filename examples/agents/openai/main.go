// Command openai is a complete agent loop on OpenAI's Responses API. It reads
// OPENAI_API_KEY, and takes its question from the arguments.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"github.com/sluice/sluice/agent"
	"github.com/sluice/sluice/examples/agents/internal/shop"
	"github.com/sluice/sluice/runtime"
)

const maxTurns = 20

func main() {
	question := cmp.Or(strings.Join(os.Args[1:], " "), shop.Question)
	answer, err := ask(context.Background(), openai.NewClient(), question)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

func ask(ctx context.Context, client openai.Client, question string) (string, error) {
	rt, err := runtime.New(runtime.Config{Tools: shop.Tools()})
	if err != nil {
		return "", err
	}
	defer rt.Close()
	session, err := rt.Session(ctx, "conversation")
	if err != nil {
		return "", err
	}
	defer session.Close()
	return converse(ctx, client, agent.New(rt, agent.Options{Session: session}), question)
}

func converse(ctx context.Context, client openai.Client, kit *agent.Toolkit, question string) (string, error) {
	tools, err := toolParams(ctx, kit)
	if err != nil {
		return "", err
	}
	request := responses.ResponseNewParams{
		Model: openai.ChatModelGPT6Sol,
		Tools: tools,
		Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(question)},
	}
	for range maxTurns {
		response, err := client.Responses.New(ctx, request)
		if err != nil {
			return "", err
		}
		if response.Status != responses.ResponseStatusCompleted {
			return "", fmt.Errorf("the model stopped early: %s", response.Status)
		}
		outputs, err := runTools(ctx, kit, response)
		if err != nil {
			return "", err
		}
		if len(outputs) == 0 {
			return response.OutputText(), nil
		}
		request.PreviousResponseID = openai.String(response.ID)
		request.Input = responses.ResponseNewParamsInputUnion{OfInputItemList: outputs}
	}
	return "", fmt.Errorf("no answer after %d turns", maxTurns)
}

func toolParams(ctx context.Context, kit *agent.Toolkit) ([]responses.ToolUnionParam, error) {
	definitions, err := kit.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	var params []responses.ToolUnionParam
	for _, d := range definitions {
		// Strict mode would make every optional argument required.
		function := &responses.FunctionToolParam{Name: d.Name, Description: openai.String(d.Description), Strict: openai.Bool(false)}
		if err := json.Unmarshal(d.InputSchema, &function.Parameters); err != nil {
			return nil, err
		}
		params = append(params, responses.ToolUnionParam{OfFunction: function})
	}
	return params, nil
}

func runTools(ctx context.Context, kit *agent.Toolkit, response *responses.Response) (responses.ResponseInputParam, error) {
	var outputs responses.ResponseInputParam
	for _, item := range response.Output {
		if call, ok := item.AsAny().(responses.ResponseFunctionToolCall); ok {
			reply, err := kit.Call(ctx, call.Name, json.RawMessage(call.Arguments))
			if err != nil {
				return nil, err
			}
			output := responses.ResponseInputItemParamOfFunctionCallOutput(reply.Text)
			output.OfFunctionCallOutput.CallID = openai.String(call.CallID)
			outputs = append(outputs, output)
		}
	}
	return outputs, nil
}
