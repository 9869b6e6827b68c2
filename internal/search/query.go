package search

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/names"
)

const (
	maxQueryBytes = 1000
	maxGuesses    = 8 // completions or corrections of one word

	synonymConfidence = 0.7
	guessConfidence   = 0.6
)

// reading is a term that a word of the query may stand for.
type reading struct {
	term       string
	confidence float64
	rarity     float64
}

// read returns the readings of each word of a query.
func (x *Index) read(query string) [][]reading {
	var all [][]reading
	stems, seen := stemmer{}, map[string]bool{}
	for i, word := range split(names.Clip(query, maxQueryBytes)) {
		term := stems.term(word)
		related := synonyms()[word]
		if related == nil {
			related = synonyms()[term]
		}
		if i == 0 {
			related = slices.Concat(related, leadingSynonyms()[word])
		}
		if !seen[term] || term == "" {
			seen[term] = true
			all = append(all, x.readings(term, stems.terms(strings.Join(related, " "))))
		}
	}
	return all
}

func (x *Index) readings(term string, related []string) []reading {
	var list []reading
	rarity, known := x.rarity[term]
	if known {
		list = append(list, reading{term, 1, rarity})
	}
	add := func(others []string, confidence float64) {
		for _, other := range others {
			r := reading{other, confidence, x.rarity[other]}
			if known { // a rare stand-in must not outweigh the word itself
				r.rarity = min(r.rarity, rarity)
			}
			list = append(list, r)
		}
	}
	add(related, synonymConfidence)
	completions := x.completions(term)
	add(completions, guessConfidence)
	if !known && related == nil && completions == nil {
		add(x.corrections(term), guessConfidence)
	}
	return list
}

// completions returns the longer terms that start with term: "contribut" finds "contributor".
func (x *Index) completions(term string) []string {
	if _, known := x.rarity[term]; len(term) < 3 || (known && len(term) < 6) {
		return nil
	}
	var list []string
	start, _ := slices.BinarySearch(x.vocabulary, term+"\x00")
	for _, other := range x.vocabulary[start:min(start+maxGuesses, len(x.vocabulary))] {
		if strings.HasPrefix(other, term) {
			list = append(list, other)
		}
	}
	return list
}

// corrections returns the terms that are one slip of the finger from a long enough term.
func (x *Index) corrections(term string) []string {
	var list []string
	for _, other := range x.vocabulary {
		if len(term) >= 5 && other[0] == term[0] && len(list) < maxGuesses {
			if gap, near := names.Gap(term, other); near && gap == 1 {
				list = append(list, other)
			}
		}
	}
	return list
}
