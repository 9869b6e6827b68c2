package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

// pipeConn exchanges one message a line with a program. Unlike the SDK's own,
// it survives the log lines that programs print among their messages, and a
// write to a program that has stopped reading can be cancelled.
type pipeConn struct {
	input      io.WriteCloser
	output     io.ReadCloser
	incoming   chan jsonrpc.Message // closed at the end of the output
	outgoing   chan []byte
	closed     chan struct{}
	once       sync.Once
	pumps      sync.WaitGroup
	overflowed atomic.Bool
}

// newPipeConn sends the lines that are not messages to stray.
func newPipeConn(input io.WriteCloser, output io.ReadCloser, stray io.Writer) *pipeConn {
	c := &pipeConn{
		input: input, output: output,
		incoming: make(chan jsonrpc.Message), outgoing: make(chan []byte), closed: make(chan struct{}),
	}
	c.pumps.Go(func() { c.receive(stray) })
	c.pumps.Go(c.send)
	return c
}

func (c *pipeConn) receive(stray io.Writer) {
	defer close(c.incoming)
	reader := bufio.NewReaderSize(c.output, 64<<10)
	for {
		line, err := readLine(reader)
		if message := parseLine(line); message != nil {
			select {
			case c.incoming <- message:
			case <-c.closed: // keep reading, so that the program can finish writing and leave
			}
		} else {
			_, _ = stray.Write(line)
		}
		if err != nil {
			c.overflowed.Store(errors.Is(err, errTooLarge))
			return
		}
	}
}

func readLine(reader *bufio.Reader) ([]byte, error) {
	var line []byte
	for len(line) <= maxMessageBytes {
		piece, err := reader.ReadSlice('\n')
		line = append(line, piece...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
	return nil, errTooLarge
}

// parseLine also finds a message behind a byte-order mark or an unfinished line of a log.
func parseLine(line []byte) jsonrpc.Message {
	for _, opening := range []string{`{`, `{"`} {
		if start := bytes.Index(line, []byte(opening)); start >= 0 {
			if message, err := jsonrpc.DecodeMessage(line[start:]); err == nil {
				return message
			}
		}
	}
	return garbledAnswer(line)
}

// garbledAnswer fails the call that a line of bad JSON (Python's NaN, say) was meant to answer, which would otherwise wait for ever.
func garbledAnswer(line []byte) jsonrpc.Message {
	fields := gjson.GetManyBytes(line, "jsonrpc", "id", "method")
	id, err := jsonrpc.MakeID(fields[1].Num) // our ids are numbers
	if err != nil || fields[1].Type != gjson.Number || !fields[0].Exists() || fields[2].Exists() || line[0] != '{' {
		return nil
	}
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "the server's answer is not valid JSON, or is nested too deeply"}}
}

func (c *pipeConn) send() {
	for {
		select {
		case line := <-c.outgoing:
			if _, err := c.input.Write(line); err != nil {
				_ = c.Close()
			}
		case <-c.closed:
			return
		}
	}
}

func (c *pipeConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-c.incoming:
		if ok {
			return message, nil
		}
	case <-c.closed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return nil, io.EOF
}

func (c *pipeConn) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case c.outgoing <- append(line, '\n'):
		return nil
	case <-c.closed:
		return io.ErrClosedPipe
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close closes the program's input, which asks it to leave.
func (c *pipeConn) Close() error {
	c.once.Do(func() {
		close(c.closed)
		_ = c.input.Close()
	})
	return nil
}

// wait frees the connection of a program that has ended.
func (c *pipeConn) wait() {
	_ = c.output.Close()
	c.pumps.Wait()
}

func (c *pipeConn) SessionID() string { return "" }
