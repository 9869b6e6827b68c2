// Package search ranks tools against a request in plain words.
//
// The score is BM25 over the fields of a tool, raised where the request also
// covers most of the tool's name or summary: in a large API many tools hold all
// of a request's words, and the one wanted is that with few words beside them.
package search

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/declare"
	"github.com/sluice/sluice/internal/names"
)

// Document is the searchable text of one tool.
type Document struct {
	Source, Name, Description string
	Schema                    []byte
}

type field int

const (
	inName field = iota
	inSummary
	inSource
	inDescription
	inParameters // their names and enum values
	inParameterDocs
	fieldCount
)

var fieldWeights = [fieldCount]float64{2, 2, 1, 0.5, 0.6, 0.2}

const (
	saturation   = 1.2  // BM25's k1
	lengthEffect = 0.6  // BM25's b
	coverageGain = 1.0  // a fully covered name and summary multiply the score by 1 + this
	mentionShare = 0.2  // how much a mention outside the name and summary makes a word common
	unaskedLoss  = 0.7  // the factor for a tool that deletes, when the request says nothing of deleting
	noiseShare   = 0.15 // of the best score, below which a match is dropped
)

// Index ranks a fixed list of documents. It is safe for concurrent use.
type Index struct {
	postings   map[string][]posting
	rarity     map[string]float64
	vocabulary []string      // sorted
	titles     [][2][]string // each document's name and summary, as terms
	exact      map[string][]int
}

type posting struct {
	document int
	weight   float64
}

// NewIndex indexes documents.
func NewIndex(documents []Document) *Index {
	x := &Index{postings: map[string][]posting{}, rarity: map[string]float64{}, exact: map[string][]int{}}
	all, stems := make([][fieldCount][]string, len(documents)), stemmer{}
	var meanLength [fieldCount]float64
	for i, d := range documents {
		for f, text := range d.fields() {
			all[i][f] = stems.terms(text)
			meanLength[f] += float64(len(all[i][f])) / float64(len(documents))
		}
		for _, name := range []string{names.Snake(d.Name), names.Snake(d.Source + "." + d.Name)} {
			x.exact[name] = append(x.exact[name], i)
		}
	}
	holders := map[string]float64{}
	for i, fields := range all {
		x.titles = append(x.titles, [2][]string{fields[inName], fields[inSummary]})
		for term, frequency := range frequencies(fields, meanLength) {
			x.postings[term] = append(x.postings[term], posting{i, frequency / (frequency + saturation)})
			if slices.Contains(fields[inName], term) || slices.Contains(fields[inSummary], term) {
				holders[term]++
			} else {
				holders[term] += mentionShare
			}
		}
	}
	for term, n := range holders {
		x.rarity[term] = math.Log(1 + (float64(len(documents))-n+0.5)/(n+0.5))
	}
	x.vocabulary = slices.Sorted(maps.Keys(x.postings))
	return x
}

func (d Document) fields() [fieldCount]string {
	var parameters, docs []string
	for _, p := range declare.Parameters(d.Schema) {
		parameters, docs = append(append(parameters, p.Name), p.Choices...), append(docs, p.Description)
	}
	return [fieldCount]string{
		d.Name, names.FirstSentence(d.Description), d.Source, d.Description, strings.Join(parameters, " "), strings.Join(docs, " "),
	}
}

// frequencies weighs each term by the fields that hold it, a short field more than a long one.
func frequencies(fields [fieldCount][]string, meanLength [fieldCount]float64) map[string]float64 {
	sums := map[string]float64{}
	for f, terms := range fields {
		weight := fieldWeights[f] / (1 - lengthEffect + lengthEffect*float64(len(terms))/meanLength[f])
		for _, term := range slices.Compact(slices.Sorted(slices.Values(terms))) {
			sums[term] += weight
		}
	}
	return sums
}

// Rank returns the positions of the documents that match, best first, among
// those that are visible. A query with no words matches all of them.
func (x *Index) Rank(query string, visible func(position int) bool) []int {
	scores := x.scores(query)
	var found []int
	best, everything := 0.0, len(names.Words(query)) == 0
	for i, score := range scores {
		if visible(i) && (score > 0 || everything) {
			found = append(found, i)
			if !math.IsInf(score, 1) {
				best = max(best, score)
			}
		}
	}
	found = slices.DeleteFunc(found, func(i int) bool { return scores[i] < noiseShare*best })
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return found
}

func (x *Index) scores(query string) []float64 {
	scores, best := make([]float64, len(x.titles)), make([]float64, len(x.titles))
	asked := map[string]float64{}
	for _, readings := range x.read(query) {
		clear(best)
		for _, r := range readings {
			asked[r.term] = max(asked[r.term], r.confidence)
			for _, p := range x.postings[r.term] {
				best[p.document] = max(best[p.document], r.confidence*r.rarity*p.weight)
			}
		}
		for i, score := range best {
			scores[i] += score
		}
	}
	for i, title := range x.titles {
		if scores[i] > 0 {
			scores[i] *= 1 + coverageGain*(x.coverage(title[0], asked)+x.coverage(title[1], asked))/2
			if slices.ContainsFunc(title[0], func(term string) bool { return (term == "delet" || term == "remov") && asked[term] == 0 }) {
				scores[i] *= unaskedLoss
			}
		}
	}
	for _, i := range x.exact[names.Snake(query)] {
		scores[i] = math.Inf(1)
	}
	return scores
}

// coverage returns the share of terms that were asked for, rare ones counting more.
func (x *Index) coverage(terms []string, asked map[string]float64) float64 {
	covered, total := 0.0, math.SmallestNonzeroFloat64
	for _, term := range terms {
		covered += asked[term] * x.rarity[term]
		total += x.rarity[term]
	}
	return covered / total
}
