package validate

import (
	"bytes"
	"encoding/json"
)

// repeatedKey finds a key that one object of valid JSON holds twice. Parsers
// disagree on which of the two counts, so a policy and a tool could read
// different arguments from the same bytes.
func repeatedKey(text []byte) (key string, found bool) {
	type member struct {
		object int // where it starts
		key    string
	}
	seen := map[member]bool{}
	open := make([]int, 0, 8)
	var last []byte // the latest string, with its quotes
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{':
			open = append(open, i)
		case '}':
			open = open[:len(open)-1]
		case '"':
			last = text[i:stringEnd(text, i)]
			i += len(last) - 1
		case ':':
			m := member{open[len(open)-1], unquote(last)}
			if seen[m] {
				return m.key, true
			}
			seen[m] = true
		}
	}
	return "", false
}

func stringEnd(text []byte, start int) int {
	i := start + 1
	for ; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i + 1
}

func unquote(literal []byte) string {
	if bytes.IndexByte(literal, '\\') < 0 {
		return string(literal[1 : len(literal)-1])
	}
	var text string
	_ = json.Unmarshal(literal, &text) // it is valid
	return text
}
