// Package search ranks tools against a request in plain words.
package search

import "strings"

// Document is the searchable text of one tool.
type Document struct {
	Source, Name, Description string
	Schema                    []byte
}

// Index ranks a fixed list of documents.
type Index struct{ documents []Document }

// NewIndex indexes documents.
func NewIndex(documents []Document) *Index { return &Index{documents} }

// Rank returns the positions of the documents that match.
func (x *Index) Rank(query string) (found []int) {
	for i, d := range x.documents {
		text, all := strings.ToLower(d.Name+" "+d.Description), true
		for word := range strings.FieldsSeq(strings.ToLower(query)) {
			all = all && strings.Contains(text, word)
		}
		if all {
			found = append(found, i)
		}
	}
	return found
}
