package search

import (
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"

	"github.com/sluice/sluice/internal/names"
)

// split returns the words of a text, in lower case and without accents. Scripts
// that are written without spaces give each pair of neighbouring characters.
func split(text string) []string {
	text = strings.Map(func(r rune) rune {
		if r >= '\u0300' && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFD.String(text))
	var words []string
	for _, word := range names.Words(norm.NFC.String(text)) {
		if !strings.ContainsFunc(word, isUnspaced) {
			words = append(words, word)
			continue
		}
		words = append(words, strings.FieldsFunc(word, isUnspaced)...)
		runes := []rune(word)
		for i := range max(len(runes)-1, 1) {
			words = append(words, string(runes[i:min(i+2, len(runes))]))
		}
	}
	return words
}

func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// stemmer reduces words to terms, and remembers them.
type stemmer map[string]string

// term returns "" for a word that says nothing.
func (s stemmer) term(word string) string {
	term, known := s[word]
	if !known {
		if full, ok := abbreviations[strings.TrimSuffix(word, "s")]; ok {
			term = english.Stem(full, true)
		} else if !english.IsStopWord(word) && !fillers[word] {
			term = english.Stem(word, true)
		}
		s[word] = term
	}
	return term
}

func (s stemmer) terms(text string) []string {
	var terms []string
	for _, word := range split(text) {
		if term := s.term(word); term != "" {
			terms = append(terms, term)
		}
	}
	return terms
}
