package mcpserver

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/sluice/sluice/agent/internal/offer"
)

const methodListen = "subscriptions/listen"

// StdioOptions configures one connection. The zero value is ready to use.
type StdioOptions struct {
	// Session names a session that outlives the connection. Empty gives the
	// connection its own, which is deleted at the end unless it is paused.
	Session string
}

// ServeStdio serves one client, whose messages arrive on in, and writes nothing
// but the protocol to out. It returns nil when the client hangs up or the server
// shuts down, and ctx's error when that ends. It closes in.
func (s *Server) ServeStdio(ctx context.Context, in io.ReadCloser, out io.Writer, opts StdioOptions) error {
	session, err := s.rt.Session(ctx, cmp.Or(opts.Session, "stdio/"+randomName()))
	if err != nil {
		return errors.Join(err, in.Close())
	}
	defer session.Close()
	sc := scope{state: offer.Kept, session: session}
	endpoint := s.openEndpoint(sc)
	defer s.closeEndpoint(endpoint)

	// Shutdown closes the runtime only after this connection has cleaned up.
	s.replies.begin()
	defer s.replies.end()
	ending, end := s.aborted.bound(ctx)
	defer end()
	output := &sharedOutput{out: out}
	input := &messageLines{Closer: in, in: bufio.NewReader(in), out: output}
	transport := &stdioTransport{streams: &mcp.IOTransport{Reader: input, Writer: output}, ending: ending}
	connection, err := endpoint.Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	if err = connection.Wait(); err != nil {
		err = fmt.Errorf("the connection to the MCP client broke: %w", err)
	}
	s.abandonLive(Caller(ctx), sc, "")
	if opts.Session == "" {
		s.discard(ctx, session)
	}
	return cmp.Or(ctx.Err(), err)
}

// stdioTransport holds back the end of the input until the replies that are due
// have been written, for at most half of replyGrace. The SDK would drop them.
type stdioTransport struct {
	mcp.Connection
	streams mcp.Transport
	ending  context.Context // its end counts as the end of the input

	due     sync.Map // *dueReply by the id of its request
	replies activity
}

type dueReply struct {
	modern    bool // its protocol forbids a reply to a cancelled request
	cancelled atomic.Bool
}

func (t *stdioTransport) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	t.Connection, err = t.streams.Connect(ctx)
	return t, err
}

func (t *stdioTransport) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(t.ending)
	if err != nil {
		grace, cancel := context.WithTimeout(ctx, replyGrace/2)
		defer cancel()
		_ = t.replies.wait(grace) // what is still running then is cancelled
		if t.ending.Err() != nil {
			err = io.EOF
		}
		return nil, err
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != methodListen {
		version := gjson.GetBytes(request.Params, "_meta."+gjson.Escape(mcp.MetaKeyProtocolVersion)).Str
		if _, repeated := t.due.LoadOrStore(request.ID, &dueReply{modern: version >= firstModernVersion}); !repeated {
			t.replies.begin()
		}
	}
	return message, nil
}

// DropResponse is how the SDK reports a cancellation. Its own connection cannot
// act on that from behind this one, since it is not told the protocol's version.
func (t *stdioTransport) DropResponse(id jsonrpc.ID) {
	if due, ok := t.due.Load(id); ok {
		due.(*dueReply).cancelled.Store(true)
	}
}

func (t *stdioTransport) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		if due, wasDue := t.due.LoadAndDelete(response.ID); wasDue {
			defer t.replies.end()
			if reply := due.(*dueReply); reply.modern && reply.cancelled.Load() {
				return nil
			}
		}
	}
	return t.Connection.Write(ctx, message)
}
