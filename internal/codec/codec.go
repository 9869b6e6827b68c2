// Package codec is the binary encoding of worker frames and snapshots: varints
// and length-prefixed bytes. A type lists its fields once, in a method that
// both writes and reads them.
package codec

import (
	"encoding/binary"
	"errors"
	"unsafe"
)

// ErrMalformed says that bytes are not what their reader expects.
var ErrMalformed = errors.New("malformed data")

// Codable is a type that lists its fields to a Coder.
type Codable interface{ Code(*Coder) }

// Coder writes or reads fields. After a malformed field it reads only zeros.
type Coder struct {
	buf     []byte
	reading bool
	failed  bool
}

// Append appends the encoding of v.
func Append(out []byte, v Codable) []byte {
	c := Coder{buf: out}
	v.Code(&c)
	return c.buf
}

// Decode fills v from all of data. Byte slices in v share data's memory.
func Decode(data []byte, v Codable) error {
	c := Coder{buf: data, reading: true}
	if v.Code(&c); c.failed || len(c.buf) > 0 {
		return ErrMalformed
	}
	return nil
}

// Int codes an integer of any type.
func Int[T ~int | ~int64 | ~uint64 | ~uint32 | ~uint8](c *Coder, v *T) {
	if !c.reading {
		c.buf = binary.AppendVarint(c.buf, int64(*v))
		return
	}
	n, size := binary.Varint(c.buf)
	if size <= 0 {
		c.fail()
		return
	}
	*v, c.buf = T(n), c.buf[size:]
}

func (c *Coder) fail() { c.failed, c.buf = true, nil }

// Bool codes a flag.
func (c *Coder) Bool(v *bool) {
	n := 0
	if *v {
		n = 1
	}
	if Int(c, &n); c.reading {
		*v = n != 0
	}
}

// length codes a count of things that each take at least a byte.
func (c *Coder) length(n int) int {
	if Int(c, &n); c.reading && (n < 0 || n > len(c.buf)) {
		c.fail()
		return 0
	}
	return n
}

// Bytes codes a byte slice. An empty one is read as nil.
func (c *Coder) Bytes(v *[]byte) {
	n := c.length(len(*v))
	if !c.reading {
		c.buf = append(c.buf, *v...)
	} else if n > 0 {
		*v, c.buf = c.buf[:n:n], c.buf[n:]
	}
}

// String codes a string.
func (c *Coder) String(v *string) {
	n := c.length(len(*v))
	if !c.reading {
		c.buf = append(c.buf, *v...)
	} else {
		*v, c.buf = string(c.buf[:n]), c.buf[n:]
	}
}

// maxListBytes bounds the memory of one decoded list, whose items can be far larger than their encoding.
const maxListBytes = 256 << 20

// List codes a slice, with item for each element.
func List[T any](c *Coder, list *[]T, item func(*T, *Coder)) {
	n := c.length(len(*list))
	if c.reading && n > 0 {
		if n > maxListBytes/int(unsafe.Sizeof(*new(T))) {
			c.fail()
			return
		}
		*list = make([]T, n)
	}
	for i := 0; i < n && !c.failed; i++ {
		item(&(*list)[i], c)
	}
}

// Strings codes a slice of strings.
func (c *Coder) Strings(list *[]string) {
	List(c, list, func(s *string, c *Coder) { c.String(s) })
}

// Optional codes a pointer that may be nil.
func Optional[T any](c *Coder, v **T, item func(*T, *Coder)) {
	present := *v != nil
	if c.Bool(&present); !present {
		return
	}
	if c.reading {
		*v = new(T)
	}
	item(*v, c)
}
