package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/sluice/sluice/internal/names"
)

const (
	// maxMessageBytes leaves room for a result at its cap, escaped as text and repeated as structured content.
	maxMessageBytes = 64 << 20
	// handshakeVersion is the last protocol version that begins with "initialize".
	handshakeVersion = "2025-11-25"
)

// errSessionOver is for a request that the server did not look at.
var errSessionOver = errors.New("the session with the server is over, and the call did not reach the tool")

// carrier is what a session runs on: a process, or HTTP requests.
type carrier interface {
	sdk.Transport
	// release frees it for good, within a bounded time; goodbye ends the session politely.
	release(goodbye func())
	// explain returns err, or a better account of it, without credentials.
	explain(err error) error
}

// link is one session with a server.
type link struct {
	carrier
	session *sdk.ClientSession
	lost    chan struct{} // closed when the session has ended
	lose    func()        // closes lost, once
	life    context.Context
	end     context.CancelFunc
	once    sync.Once

	// An expired link takes no new request, and is lost with its last one.
	expired  atomic.Bool
	requests atomic.Int32
}

// dial starts a session. The link ends with ctx.
func dial(ctx context.Context, server Server, config *Config, changed func()) (*link, error) {
	client := sdk.NewClient(&sdk.Implementation{Name: "sluice", Version: "1"}, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { changed() },
	})
	start, cancel := context.WithTimeout(ctx, config.StartTimeout)
	defer cancel()
	try := func(c carrier, version string) (*link, error) { return open(ctx, start, client, c, version) }

	var l *link
	var err error
	switch {
	case server.Command != "":
		// Many older programs exit or hang on the probe that newer versions begin
		// with, so the probe comes second.
		if l, err = try(newProgram(server, config.Stderr), handshakeVersion); refusal(err) != nil {
			l, err = try(newProgram(server, config.Stderr), "")
		}
	case server.Transport == SSE:
		l, err = try(newRemote(server, config.HTTPClient, SSE), handshakeVersion)
	default:
		l, err = try(newRemote(server, config.HTTPClient, StreamableHTTP), "")
		if err != nil && server.Transport == Detect && start.Err() == nil {
			if older, sseErr := try(newRemote(server, config.HTTPClient, SSE), handshakeVersion); sseErr == nil {
				l, err = older, nil
			}
		}
	}
	if err != nil && errors.Is(start.Err(), context.DeadlineExceeded) {
		err = withStderr(fmt.Errorf("it did not answer within %v", config.StartTimeout), stderrOf(err))
	}
	return l, err
}

func open(life, start context.Context, client *sdk.Client, c carrier, version string) (*link, error) {
	l := &link{carrier: c, lost: make(chan struct{})}
	l.lose = sync.OnceFunc(func() { close(l.lost) })
	l.life, l.end = context.WithCancel(life)
	// Parts of the SDK's handshake ignore their context; freeing the carrier ends them.
	abort := context.AfterFunc(start, func() { c.release(func() {}) })
	session, err := client.Connect(start, c, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if !abort() && err == nil {
		err = start.Err()
	}
	l.session = session
	if err != nil {
		l.close()
		return nil, c.explain(err)
	}
	go func() {
		_ = session.Wait()
		l.lose()
	}()
	return l, nil
}

func (l *link) broken() bool {
	select {
	case <-l.lost:
		return true
	default:
		return l.expired.Load()
	}
}

func (l *link) close() {
	l.once.Do(func() {
		l.end()
		l.release(func() {
			if l.session != nil {
				_ = l.session.Close()
			}
		})
	})
}

// request sends one request through the SDK, and returns its result as it came.
func (l *link) request(caller context.Context, send func(context.Context) (any, error)) (gjson.Result, error) {
	l.requests.Add(1)
	defer func() {
		if l.requests.Add(-1) == 0 && l.expired.Load() {
			l.lose()
		}
	}()
	if l.broken() {
		return gjson.Result{}, errSessionOver
	}
	ctx, cancel := context.WithCancel(caller)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	var raw recording
	decoded, err := send(raw.into(ctx))
	if errors.Is(err, errSessionOver) && !raw.result().Exists() {
		l.expired.Store(true)
		return gjson.Result{}, errSessionOver
	}
	if raw.overflowed.Load() {
		return gjson.Result{}, errTooLarge
	}
	if refused := refusal(err); refused != nil {
		return gjson.Result{}, refused
	}
	// An answer that the SDK could not decode, say for one odd field, is still an answer.
	switch result := raw.result(); {
	case result.IsObject() && !needsInput(result):
		return result, nil
	case err != nil && result.Exists() && !result.IsObject():
		return gjson.Result{}, fmt.Errorf("the server's result is not an object: %s", names.Clip(result.Raw, 200))
	}
	if err == nil { // it came from the SDK's cache
		data, err := json.Marshal(decoded)
		return gjson.ParseBytes(data), err
	}
	if caller.Err() != nil {
		return gjson.Result{}, caller.Err()
	}
	// When the session is ending, let that be known before the caller tries again.
	select {
	case <-l.lost:
	case <-time.After(250 * time.Millisecond):
	}
	return gjson.Result{}, withoutStderr(l.explain(err))
}

func needsInput(result gjson.Result) bool {
	return result.Get("resultType").Str == "input_required"
}

// refusal returns the error that the server itself answered with, if err holds one.
func refusal(err error) error {
	var answer *jsonrpc.Error
	if !errors.As(err, &answer) {
		return nil
	}
	switch answer.Message { // the SDK gives its own failures the same type
	case "rejected by transport", "connection is closing":
		return nil
	}
	return answer
}
