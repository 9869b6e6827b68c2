package render

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/cell"
)

// Capture keeps the start and the end of a cell's output, in bounded memory.
// It is safe for concurrent use, and a nil Capture reads as empty.
type Capture struct {
	headSize, tailSize int

	mu   sync.Mutex
	head []byte
	tail []byte // only its last tailSize bytes count; it is compacted at twice that
	gap  int64  // bytes dropped between head and tail
}

// NewCapture returns a Capture that keeps limit bytes. A negative limit keeps
// up to cell.MaxValueBytes.
func NewCapture(limit int) *Capture {
	if limit < 0 || limit > cell.MaxValueBytes {
		limit = cell.MaxValueBytes
	}
	return &Capture{headSize: limit / 2, tailSize: limit - limit/2}
}

// Write never fails.
func (c *Capture) Write(p []byte) (int, error) { return write(c, p), nil }

// WriteString is Write without a copy.
func (c *Capture) WriteString(s string) (int, error) { return write(c, s), nil }

func write[T string | []byte](c *Capture, p T) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	total := len(p)
	n := min(len(p), c.headSize-len(c.head))
	c.head, p = append(c.head, p[:n]...), p[n:]
	if extra := len(p) - c.tailSize; extra > 0 {
		c.dropTail(len(c.tail))
		c.gap, p = c.gap+int64(extra), p[extra:]
	}
	if len(c.tail)+len(p) > 2*c.tailSize {
		c.dropTail(len(c.tail) + len(p) - c.tailSize)
	}
	c.tail = append(c.tail, p...)
	return total
}

func (c *Capture) dropTail(n int) {
	c.gap += int64(n)
	c.tail = append(c.tail[:0], c.tail[n:]...)
}

// Truncated reports whether any output was dropped.
func (c *Capture) Truncated() bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.gap > 0 || len(c.tail) > c.tailSize
}

// String returns the output as valid UTF-8, with a mark for what was dropped.
func (c *Capture) String() string { return c.read().String() }

// ends is captured output as valid UTF-8. Without a gap, head holds all of it.
type ends struct {
	head, tail string
	gap        int64
}

func (c *Capture) read() ends {
	if c == nil {
		return ends{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	extra := max(len(c.tail)-c.tailSize, 0)
	if c.gap == 0 && extra == 0 {
		return ends{head: valid(string(c.head) + string(c.tail))}
	}
	head, tail := trimBrokenRune(string(c.head)), suffix(string(c.tail[extra:]), c.tailSize)
	gap := c.gap + int64(len(c.head)-len(head)+len(c.tail)-len(tail))
	return ends{valid(head), valid(tail), gap}
}

func trimBrokenRune(s string) string {
	for i := len(s) - 1; i >= max(len(s)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(s[i]) && !utf8.FullRuneInString(s[i:]) {
			return s[:i]
		}
	}
	return s
}

func (e ends) String() string {
	if e.gap == 0 {
		return e.head
	}
	return e.head + cutMark(e.gap) + e.tail
}

// piece leaves out the final line break, which Text supplies.
func (e ends) piece(weight int) piece {
	if e.gap == 0 {
		e.head = strings.TrimSuffix(e.head, "\n")
	}
	e.tail = strings.TrimSuffix(e.tail, "\n")
	whole := e.String()
	return piece{size: len(whole), weight: weight, fit: func(n int) string {
		if len(whole) <= n {
			return whole
		}
		return e.cut(n)
	}}
}

// cut keeps both ends within n bytes, in whole lines where that wastes little.
func (e ends) cut(n int) string {
	total := int64(len(e.head)+len(e.tail)) + e.gap
	room := n - len(cutMark(total)) - len("\n")
	if room < 8 {
		return abbreviate(e.String(), n)
	}
	if e.gap == 0 {
		e.tail = e.head
	}
	head := prefix(e.head, max(room/2, room-len(e.tail)))
	if i := strings.LastIndexByte(head, '\n'); i >= len(head)*2/3 {
		head = head[:i+1]
	}
	tail := suffix(e.tail, room-len(head))
	if i := strings.IndexByte(tail, '\n'); i >= 0 && i <= len(tail)/3 {
		tail = tail[i:]
	}
	return head + cutMark(total-int64(len(head)+len(tail))) + tail
}
