// Package jsontext checks and writes JSON text without decoding it.
package jsontext

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// ErrInvalid says that text is not JSON.
var ErrInvalid = errors.New("not valid JSON")

// Check reports whether text is one JSON value nested at most maxDepth deep.
func Check(text []byte, maxDepth int) error {
	// The depth comes first because the validator recurses.
	if tooDeep(text, maxDepth) {
		return fmt.Errorf("JSON nested more than %d levels deep", maxDepth)
	}
	if !gjson.ValidBytes(text) {
		return ErrInvalid
	}
	return nil
}

var structural = [256]bool{'"': true, '[': true, ']': true, '{': true, '}': true}

func tooDeep(text []byte, maxDepth int) bool {
	if len(text) <= maxDepth || bytes.Count(text, []byte{'['})+bytes.Count(text, []byte{'{'}) <= maxDepth {
		return false
	}
	depth := 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		if !structural[c] {
			continue
		}
		switch c {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			if depth++; depth > maxDepth {
				return true
			}
		default:
			depth--
		}
	}
	return false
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
