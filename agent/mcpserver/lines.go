package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/sluice/sluice/internal/cell"
)

// messageLines passes on the lines of a client's input that are messages, and
// answers the others with an error. The SDK would end the connection at the
// first of them, and the session with it.
type messageLines struct {
	io.Closer
	in      *bufio.Reader
	out     io.Writer
	pending []byte
}

func (m *messageLines) Read(p []byte) (int, error) {
	for len(m.pending) == 0 {
		line, err := m.readLine()
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) == 0 {
			if err != nil {
				return 0, err
			}
			continue
		}
		if fault := faultOf(line); fault == nil {
			m.pending = slices.Concat(line, []byte("\n"))
		} else if err := m.refuse(line, fault); err != nil {
			return 0, err
		}
	}
	n := copy(p, m.pending)
	m.pending = m.pending[n:]
	return n, nil
}

// readLine keeps only the start of a line that is too long.
func (m *messageLines) readLine() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		if piece, err = m.in.ReadSlice('\n'); len(line) <= maxRequestBytes {
			line = append(line, piece...)
		}
	}
	return line, err
}

func faultOf(line []byte) *jsonrpc.Error {
	switch {
	case len(line) > maxRequestBytes:
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: cell.TooLarge("the message", maxRequestBytes).Message}
	case !json.Valid(line):
		return &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "the line is not JSON; send one message a line"}
	}
	messages := gjson.ParseBytes(line).Array() // a batch's, or just the one
	if len(messages) == 0 {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "the line holds no message"}
	}
	for _, message := range messages {
		if _, err := jsonrpc.DecodeMessage([]byte(message.Raw)); err != nil {
			return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "the line is not a JSON-RPC 2.0 message"}
		}
	}
	return nil
}

// refuse names the request if it can, so that the client does not wait for ever.
func (m *messageLines) refuse(line []byte, fault *jsonrpc.Error) error {
	id := "null"
	fields := gjson.GetManyBytes(line, "id", "method")
	if kind := fields[0].Type; fields[1].Exists() && (kind == gjson.Number || kind == gjson.String) && gjson.Valid(fields[0].Raw) {
		id = fields[0].Raw
	}
	body, _ := json.Marshal(fault) // a number and a string always encode
	_, err := fmt.Fprintf(m.out, `{"jsonrpc":"2.0","id":%s,"error":%s}`+"\n", id, body)
	return err
}

// sharedOutput keeps the lines of several writers whole, and outlives the connection.
type sharedOutput struct {
	mu  sync.Mutex
	out io.Writer
}

func (o *sharedOutput) Write(line []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.out.Write(line)
}

func (*sharedOutput) Close() error { return nil }
