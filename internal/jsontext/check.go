package jsontext

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

// ErrInvalid says that text is not JSON.
var ErrInvalid = errors.New("not valid JSON")

// Check reports whether text is one JSON value nested at most maxDepth deep.
// It accepts what json.Valid does. Every result passes through it, and the
// libraries' validators either recurse without bound or are several times slower.
func Check(text []byte, maxDepth int) error {
	closers := make([]byte, 0, 32) // of the open arrays and objects
	for i := 0; i >= 0; {
		if n := len(closers); n > 0 && closers[n-1] == '}' {
			if i = skipKey(text, i); i < 0 {
				break
			}
		}
		if i = skipSpace(text, i); i == len(text) {
			break
		}
		if c := text[i]; c != '[' && c != '{' {
			i = skipScalar(text, i)
		} else if len(closers) == maxDepth {
			return fmt.Errorf("JSON nested more than %d levels deep", maxDepth)
		} else if i = skipSpace(text, i+1); at(text, i) == c+2 { // its closer
			i++
		} else {
			closers = append(closers, c+2)
			continue
		}
		for i >= 0 {
			i = skipSpace(text, i)
			n := len(closers)
			if n == 0 && i == len(text) {
				return nil
			}
			c := at(text, i)
			if i++; n > 0 && c == ',' {
				break
			} else if n == 0 || c != closers[n-1] {
				return ErrInvalid
			}
			closers = closers[:n-1]
		}
	}
	return ErrInvalid
}

// The skip functions take the position of a thing and return the one after it, or -1 if it is malformed.

func at(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func skipSpace(text []byte, i int) int {
	for i < len(text) && text[i] <= ' ' && (text[i] == ' ' || text[i] == '\n' || text[i] == '\t' || text[i] == '\r') {
		i++
	}
	return i
}

func skipKey(text []byte, i int) int {
	if i = skipSpace(text, i); at(text, i) != '"' {
		return -1
	}
	if i = skipString(text, i); i < 0 {
		return -1
	}
	if i = skipSpace(text, i); at(text, i) != ':' {
		return -1
	}
	return i + 1
}

func skipScalar(text []byte, i int) int {
	word := "null"
	switch text[i] {
	case '"':
		return skipString(text, i)
	case 't':
		word = "true"
	case 'f':
		word = "false"
	case 'n':
	default:
		return skipNumber(text, i)
	}
	if end := i + len(word); end <= len(text) && string(text[i:end]) == word {
		return end
	}
	return -1
}

func skipString(text []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for i++; i < len(text); i++ {
		for i+8 < len(text) {
			// Marks the first of eight bytes that is a quote, a backslash or a control character.
			word := binary.LittleEndian.Uint64(text[i:])
			marks := ((word ^ '"'*ones - ones) | (word ^ '\\'*ones - ones) | (word - ' '*ones)) &^ word & highs
			if i += bits.TrailingZeros64(marks) / 8; marks != 0 {
				break
			}
		}
		switch c := text[i]; {
		case c == '"':
			return i + 1
		case c == '\\':
			if i = lastOfEscape(text, i+1); i < 0 {
				return -1
			}
		case c < ' ':
			return -1
		}
	}
	return -1
}

func lastOfEscape(text []byte, i int) int {
	switch at(text, i) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i
	case 'u':
		for range 4 {
			i++
			if c := at(text, i); c-'0' > 9 && c|0x20-'a' > 5 {
				return -1
			}
		}
		return i
	}
	return -1
}

func skipNumber(text []byte, i int) int {
	if text[i] == '-' {
		i++
	}
	if at(text, i) == '0' {
		i++
	} else {
		i = skipDigits(text, i)
	}
	if at(text, i) == '.' {
		i = skipDigits(text, i+1)
	}
	if c := at(text, i); c == 'e' || c == 'E' {
		if i++; at(text, i) == '+' || at(text, i) == '-' {
			i++
		}
		i = skipDigits(text, i)
	}
	return i
}

func skipDigits(text []byte, i int) int {
	start := i
	for at(text, i)-'0' <= 9 {
		i++
	}
	if i == start {
		return -1
	}
	return i
}
