package names

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Clip shortens text to at most limit bytes, at a character boundary, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := max(limit-len("…"), 0)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}

var (
	// blockEnd matches a line break, unless the next line goes on in lower case.
	blockEnd      = regexp.MustCompile(`\n[ \t]*[^a-z \t]`)
	abbreviations = []string{"e.g.", "i.e.", "vs.", "approx.", "incl."}
)

// FirstSentence returns the first sentence of a description, on one line.
func FirstSentence(text string) string {
	text = strings.TrimSpace(text)
	if end := blockEnd.FindStringIndex(text); end != nil {
		text = text[:end[0]]
	}
	if end := strings.Index(text, "。"); end >= 0 {
		text = text[:end+len("。")]
	}
	words := strings.Fields(text)
	for i, word := range words {
		if strings.ContainsAny(word[len(word)-1:], ".!?") && !slices.Contains(abbreviations, strings.TrimLeft(word, "(")) {
			return strings.Join(words[:i+1], " ")
		}
	}
	return strings.Join(words, " ")
}
