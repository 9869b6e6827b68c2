package search

import (
	"strings"
	"sync"

	"github.com/kljensen/snowball/english"
)

// These tables hold the vocabulary of APIs at large, and nothing of any one of them.

// abbreviations are indexed as their full words.
var abbreviations = map[string]string{
	"repo": "repository", "org": "organization", "organisation": "organization", "config": "configuration",
	"dir": "directory", "db": "database", "doc": "document", "env": "environment", "info": "information",
	"msg": "message", "app": "application", "stat": "statistics", "spec": "specification", "img": "image",
}

var fillers = map[string]bool{
	"someone": true, "somebody": true, "something": true, "please": true, "want": true, "need": true, "many": true, "much": true,
}

// synonyms lead from a word that people use to those that tools are named with.
var synonyms = table(`
	create add new make: create add
	add put attach append: add set
	store save write: create update write save
	get fetch retrieve read view show see display inspect lookup look: get list read
	list enumerate browse: list get
	search find lookup look query: search find list
	update edit change modify rename: update edit set
	set configure: set update
	delete remove erase destroy drop: delete remove
	stop cancel abort halt kill terminate: stop cancel
	start launch trigger execute invoke run: start run create dispatch trigger
	close reopen: update
	enable activate: enable
	disable deactivate: disable
	send post publish submit: send post create
	copy duplicate clone: copy
	download export: download export
	upload import: upload import
	folder directory: folder directory
	user person people: user member
	picture photo image: image photo
	mail email: mail email message
	history: list
	i me my mine myself: authenticated current`)

// leadingSynonyms apply to a request's first word only, where it is a verb or asks a question.
var leadingSynonyms = table(`
	open file raise: create
	who what which how when where: get list`)

// table reads lines of "words: what they may mean", and keys each word by its stem too.
// It waits for the first search, since every worker process runs this package's initializers.
func table(text string) func() map[string][]string {
	return sync.OnceValue(func() map[string][]string { return readTable(text) })
}

func readTable(text string) map[string][]string {
	meanings := map[string][]string{}
	for line := range strings.Lines(text) {
		words, meant, _ := strings.Cut(line, ":")
		for word := range strings.FieldsSeq(words) {
			meanings[word] = append(meanings[word], strings.Fields(meant)...)
			meanings[english.Stem(word, true)] = meanings[word]
		}
	}
	return meanings
}
