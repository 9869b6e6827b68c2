// Package search ranks tools against a request in plain words, by BM25F over
// their names, descriptions and parameters.
package search

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/kljensen/snowball/english"

	"github.com/sluice/sluice/internal/declare"
	"github.com/sluice/sluice/internal/names"
)

// Document is the searchable text of one tool.
type Document struct {
	Source, Name, Description string
	Schema                    []byte
}

type Index struct {
	size     int
	postings map[string]map[int]float64
}

var weights = []float64{3, 3, 1, 0.5, 0.2}

func terms(text string) (list []string) {
	for _, word := range names.Words(text) {
		if !english.IsStopWord(word) {
			list = append(list, english.Stem(word, true))
		}
	}
	return list
}

// NewIndex indexes documents.
func NewIndex(documents []Document) *Index {
	x := &Index{len(documents), map[string]map[int]float64{}}
	fields := make([][5][]string, len(documents))
	var mean [5]float64
	for i, d := range documents {
		var pn, pd string
		for _, p := range declare.Parameters(d.Schema) {
			pn += " " + p.Name
			pd += " " + p.Description
		}
		for f, text := range []string{d.Source + " " + d.Name, names.FirstSentence(d.Description), d.Description, pn, pd} {
			fields[i][f] = terms(text)
			mean[f] += float64(len(fields[i][f])) / float64(len(documents))
		}
	}
	for i := range documents {
		for f, list := range fields[i] {
			for _, term := range list {
				if x.postings[term] == nil {
					x.postings[term] = map[int]float64{}
				}
				x.postings[term][i] += weights[f] / (0.25 + 0.75*float64(len(list))/mean[f])
			}
		}
	}
	return x
}

// Rank returns the positions of the documents that match.
func (x *Index) Rank(query string) (found []int) {
	scores := make([]float64, x.size)
	for _, term := range terms(query) {
		n := float64(len(x.postings[term]))
		idf := math.Log(1 + (float64(x.size)-n+0.5)/(n+0.5))
		for i, tf := range x.postings[term] {
			scores[i] += idf * tf / (tf + 2)
		}
	}
	for i, score := range scores {
		if score > 0 || strings.TrimSpace(query) == "" {
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return found
}
