package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
)

// The client speaks MCP itself, to choose a replica for each request.
const protocol = "2026-07-28"

var client = &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: clients}}

type reply struct {
	Content       []struct{ Text string }
	IsError       bool
	InputRequests map[string]json.RawMessage
	RequestState  string
}

func (r reply) text() string {
	if len(r.Content) == 0 {
		return ""
	}
	return r.Content[0].Text
}

func failed(format string, args ...any) reply {
	return reply{IsError: true, Content: []struct{ Text string }{{fmt.Sprintf(format, args...)}}}
}

// run runs a cell on a replica. When that asks for approval, the other two
// both get the answer at once, as if a client had retried.
func (c *cluster) run(session, code string) (replies []reply) {
	first := rand.IntN(len(c.replicas))
	question := c.replicas[first].send(session, code, reply{})
	if len(question.InputRequests) == 0 {
		return []reply{question}
	}
	replies = make([]reply, 2)
	var both sync.WaitGroup
	for i := range replies {
		both.Go(func() { replies[i] = c.replicas[(first+1+i)%len(c.replicas)].send(session, code, question) })
	}
	both.Wait()
	return replies
}

// send calls run_code, and approves whatever question asks.
func (r *replica) send(session, code string, question reply) reply {
	type object = map[string]any
	params := object{"name": "run_code", "arguments": object{"session": session, "code": code}, "_meta": object{
		"io.modelcontextprotocol/protocolVersion":    protocol,
		"io.modelcontextprotocol/clientInfo":         object{"name": "soak", "version": "1"},
		"io.modelcontextprotocol/clientCapabilities": object{"elicitation": object{"form": object{}}},
	}}
	if len(question.InputRequests) > 0 {
		answers := object{}
		for key := range question.InputRequests {
			answers[key] = object{"action": "accept", "content": object{"approve": true}}
		}
		params["inputResponses"], params["requestState"] = answers, question.RequestState
	}
	body, _ := json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}) // plain data always encodes
	body, err := r.post(body)
	if _, event, isStream := bytes.Cut(body, []byte("data: ")); isStream && body[0] != '{' {
		body = event
	}
	if err != nil || len(body) == 0 {
		return failed("no answer: %v", err)
	}
	var response struct{ Result *reply }
	if err := json.Unmarshal(body, &response); err != nil || response.Result == nil {
		return failed("not a result: %s", body)
	}
	return *response.Result
}

func (r *replica) post(body []byte) ([]byte, error) {
	request, err := http.NewRequest(http.MethodPost, "http://"+r.address+"/mcp", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {protocol}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"run_code"},
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
