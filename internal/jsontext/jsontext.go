// Package jsontext checks and writes JSON text without decoding it.
package jsontext

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"
)

// Marshal is json.Marshal without the escapes for HTML, which only cost a model tokens.
func Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// AppendString appends s as a JSON string, escaping only what JSON requires.
// Invalid UTF-8 becomes U+FFFD.
func AppendString(out []byte, s string) []byte {
	return append(AppendEscaped(append(out, '"'), s), '"')
}

// AppendEscaped is AppendString without the quotes.
func AppendEscaped(out []byte, s string) []byte {
	const named = "\"\"\\\\\nn\rr\tt\bb\ff"
	start := 0
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(s[i:])
			if r == utf8.RuneError && size == 1 {
				out = utf8.AppendRune(append(out, s[start:i]...), r)
				start = i + 1
			}
			i += size - 1
			continue
		}
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out = append(out, s[start:i]...)
		start = i + 1
		j := 0
		for j < len(named) && named[j] != c {
			j += 2
		}
		if j < len(named) {
			out = append(out, '\\', named[j+1])
		} else {
			out = fmt.Appendf(out, `\u%04x`, c)
		}
	}
	return append(out, s[start:]...)
}
