package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/sluice/sluice/internal/cell"
)

// recording keeps the bytes of a request's answer. The SDK decodes schemas and
// structured content into maps, which lose the order of keys; scripts see that
// order, and Python's positional arguments depend on it.
type recording struct {
	overflowed atomic.Bool // the answer was too large to read

	mu     sync.Mutex
	answer gjson.Result
}

type recordingKey struct{}

func (r *recording) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, recordingKey{}, r)
}

func recordingOf(ctx context.Context) *recording {
	r, _ := ctx.Value(recordingKey{}).(*recording)
	return r
}

func (r *recording) keep(result gjson.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = result
}

func (r *recording) result() gjson.Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.answer
}

// recordedConn fills recordings from a connection's messages.
type recordedConn struct {
	sdk.Connection
	waiting sync.Map // request id to *recording
}

func (c *recordedConn) Write(ctx context.Context, message jsonrpc.Message) error {
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		if r := recordingOf(ctx); r != nil {
			c.waiting.Store(request.ID, r)
			context.AfterFunc(ctx, func() { c.waiting.Delete(request.ID) })
		}
	}
	return c.Connection.Write(ctx, message)
}

func (c *recordedConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	response, ok := message.(*jsonrpc.Response)
	if !ok || response.Error != nil {
		return message, err
	}
	if r, ok := c.waiting.LoadAndDelete(response.ID); ok {
		result := gjson.ParseBytes(response.Result)
		r.(*recording).keep(result)
		if result.IsObject() && !needsInput(result) {
			response.Result = json.RawMessage("{}") // spares the SDK a decoding that nobody reads
		}
	}
	return message, err
}

var errTooLarge = fmt.Errorf("a message from the server is larger than %s", cell.Size(maxMessageBytes))

// recordedBody fills a recording from the body of a streamable HTTP response.
// That transport's connection cannot be wrapped: the SDK needs its unexported methods.
type recordedBody struct {
	io.ReadCloser
	recording *recording
	events    bool   // the body is a stream of server-sent events, not one message
	line      []byte // the event stream's unfinished line
	message   []byte
}

func (b *recordedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.events {
		b.scan(p[:n])
	} else {
		b.message = append(b.message, p[:n]...)
	}
	if len(b.message)+len(b.line) > maxMessageBytes {
		b.recording.overflowed.Store(true)
		return 0, errTooLarge
	}
	if err == io.EOF {
		b.scan([]byte("\n\n"))
	}
	return n, err
}

func (b *recordedBody) scan(chunk []byte) {
	for piece := range bytes.Lines(chunk) {
		b.line = append(b.line, piece...)
		if !bytes.HasSuffix(piece, []byte("\n")) {
			return
		}
		if data, ok := bytes.CutPrefix(b.line, []byte("data:")); ok {
			b.message = append(b.message, data...)
		} else if len(bytes.TrimSpace(b.line)) == 0 {
			b.finish()
		}
		b.line = b.line[:0]
	}
}

func (b *recordedBody) finish() {
	if result := gjson.GetBytes(b.message, "result"); result.Exists() && json.Valid(b.message) {
		b.recording.keep(result)
	}
	b.message = nil
}
