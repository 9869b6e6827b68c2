// Command anthropic is a complete agent loop on Anthropic's Messages API. It
// reads ANTHROPIC_API_KEY, and takes its question from the arguments.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/packages/param"

	"github.com/sluice/sluice/agent"
	"github.com/sluice/sluice/examples/agents/internal/shop"
	"github.com/sluice/sluice/runtime"
)

const maxTurns = 20

func main() {
	question := cmp.Or(strings.Join(os.Args[1:], " "), shop.Question)
	answer, err := ask(context.Background(), anthropic.NewClient(), question)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

func ask(ctx context.Context, client anthropic.Client, question string) (string, error) {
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

func converse(ctx context.Context, client anthropic.Client, kit *agent.Toolkit, question string) (string, error) {
	definitions, err := kit.Definitions(ctx)
	if err != nil {
		return "", err
	}
	request := anthropic.MessageNewParams{
		Model:     anthropic.ModelClaudeSonnet5_5,
		MaxTokens: 8192,
		Tools:     toolParams(definitions),
		Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(question))},
	}
	for range maxTurns {
		message, err := client.Messages.New(ctx, request)
		if err != nil {
			return "", err
		}
		if message.StopReason == anthropic.StopReasonEndTurn {
			return textOf(message), nil
		}
		if message.StopReason != anthropic.StopReasonToolUse {
			return "", fmt.Errorf("the model stopped early: %s", message.StopReason)
		}
		results, err := runTools(ctx, kit, message)
		if err != nil {
			return "", err
		}
		request.Messages = append(request.Messages, message.ToParam(), anthropic.NewUserMessage(results...))
	}
	return "", fmt.Errorf("no answer after %d turns", maxTurns)
}

func toolParams(definitions []agent.Definition) []anthropic.ToolUnionParam {
	var params []anthropic.ToolUnionParam
	for _, d := range definitions {
		params = append(params, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name:        d.Name,
			Description: anthropic.String(d.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](d.InputSchema),
		}})
	}
	// The definitions are the same on every turn, so they can be cached.
	params[len(params)-1].OfTool.CacheControl = anthropic.NewCacheControlEphemeralParam()
	return params
}

func runTools(ctx context.Context, kit *agent.Toolkit, message *anthropic.Message) ([]anthropic.ContentBlockParamUnion, error) {
	var results []anthropic.ContentBlockParamUnion
	for _, block := range message.Content {
		if use, ok := block.AsAny().(anthropic.ToolUseBlock); ok {
			reply, err := kit.Call(ctx, use.Name, use.Input)
			if err != nil {
				return nil, err
			}
			results = append(results, anthropic.NewToolResultBlock(use.ID, reply.Text, reply.IsError))
		}
	}
	return results, nil
}

func textOf(message *anthropic.Message) string {
	var text strings.Builder
	for _, block := range message.Content {
		text.WriteString(block.Text)
	}
	return text.String()
}
