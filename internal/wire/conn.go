// Package wire is the protocol between the host and a worker.
//
// The two take turns. The host sends a Request. The worker sends any number of
// calls, prints and questions, and then one Report that ends its turn.
package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/codec"
)

// Version changes whenever a message does.
const Version = 1

const (
	greeting     = "\x00sluice worker "
	maxStray     = 1 << 20
	maxFrame     = cell.MaxSnapshotBytes + cell.MaxValueBytes
	headerSize   = 4
	bufferSize   = 64 << 10
	keptCapacity = 1 << 20
)

// Conn carries frames: a length in four bytes, and a message. One goroutine may receive while another sends.
type Conn struct {
	in  *bufio.Reader
	out io.Writer
	buf []byte
}

// NewConn returns a connection over two pipes.
func NewConn(in io.Reader, out io.Writer) *Conn {
	return &Conn{in: bufio.NewReaderSize(in, bufferSize), out: out}
}

// Greet is the first thing that a worker sends.
func (c *Conn) Greet() error {
	_, err := io.WriteString(c.out, greeting+strconv.Itoa(Version)+"\n")
	return err
}

// AwaitGreeting skips whatever the host's other packages print as they
// initialize in the worker, and checks the worker's version.
func (c *Conn) AwaitGreeting() error {
	for skipped := 0; skipped < maxStray; skipped++ {
		start, err := c.in.Peek(len(greeting))
		if err != nil {
			return errors.New("it ended without a greeting")
		}
		if string(start) == greeting {
			line, _ := c.in.ReadSlice('\n') // a short line is a wrong version
			if version := strings.TrimSpace(string(line[len(greeting):])); version != strconv.Itoa(Version) {
				return fmt.Errorf("it speaks protocol %.20q and this program speaks %d", version, Version)
			}
			return nil
		}
		_, _ = c.in.ReadByte() // Peek has buffered it
	}
	return errors.New("it printed on and on without a greeting")
}

// Queue holds a message back until the next Flush.
func (c *Conn) Queue(message codec.Codable) {
	start := len(c.buf)
	c.buf = codec.Append(append(c.buf, make([]byte, headerSize)...), message)
	binary.LittleEndian.PutUint32(c.buf[start:], uint32(len(c.buf)-start-headerSize))
}

// Queued returns how many bytes are held back.
func (c *Conn) Queued() int { return len(c.buf) }

// Flush sends the messages that were held back.
func (c *Conn) Flush() error {
	if len(c.buf) == 0 {
		return nil
	}
	_, err := c.out.Write(c.buf)
	if c.buf = c.buf[:0]; cap(c.buf) > keptCapacity {
		c.buf = nil
	}
	return err
}

// Send queues a message and flushes.
func (c *Conn) Send(message codec.Codable) error {
	c.Queue(message)
	return c.Flush()
}

// Unread reports whether the start of another message has arrived.
func (c *Conn) Unread() bool { return c.in.Buffered() > 0 }

// Receive reads one message, whose byte slices are its own to keep.
func (c *Conn) Receive(message codec.Codable) error {
	header, err := c.in.Peek(headerSize)
	if err != nil {
		return err
	}
	size := binary.LittleEndian.Uint32(header)
	if size > maxFrame {
		return fmt.Errorf("a frame of %d bytes: %w", size, codec.ErrMalformed)
	}
	_, _ = c.in.Discard(headerSize) // Peek has buffered it
	frame := make([]byte, size)
	if _, err := io.ReadFull(c.in, frame); err != nil {
		return err
	}
	return codec.Decode(frame, message)
}
