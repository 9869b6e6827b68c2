// Package names spells identifiers in other styles and finds near misses.
package names

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Words splits a name at punctuation and changes of case, in lower case:
// "getHTTPStatus-v2" is get, http, status, v2.
func Words(name string) []string {
	var words []string
	for part := range strings.FieldsFuncSeq(name, isSeparator) {
		runes, start := []rune(part), 0
		for i := 1; i < len(runes); i++ {
			if startsWord(runes, i) {
				words = append(words, strings.ToLower(string(runes[start:i])))
				start = i
			}
		}
		words = append(words, strings.ToLower(string(runes[start:])))
	}
	return words
}

func isSeparator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
}

func startsWord(runes []rune, i int) bool {
	if !unicode.IsUpper(runes[i]) {
		return false
	}
	if !unicode.IsUpper(runes[i-1]) {
		return true
	}
	rest := runes[i+1:]
	plural := len(rest) > 0 && rest[0] == 's' && (len(rest) == 1 || !unicode.IsLower(rest[1])) // listURLs
	return len(rest) > 0 && unicode.IsLower(rest[0]) && !plural
}

// Snake returns the snake_case form of name.
func Snake(name string) string { return strings.Join(Words(name), "_") }

// Camel returns the camelCase form of name.
func Camel(name string) string {
	words := Words(name)
	for i := 1; i < len(words); i++ {
		words[i] = title(words[i])
	}
	return strings.Join(words, "")
}

// Pascal returns the PascalCase form of name.
func Pascal(name string) string { return title(Camel(name)) }

func title(word string) string {
	first, size := utf8.DecodeRuneInString(word)
	if size == 0 {
		return word
	}
	return string(unicode.ToUpper(first)) + word[size:]
}

// Spellings returns name, then its snake_case and camelCase forms where they differ.
func Spellings(name string) []string {
	all := []string{name}
	for _, form := range []string{Snake(name), Camel(name)} {
		if form != "" && !slices.Contains(all, form) {
			all = append(all, form)
		}
	}
	return all
}

// Accepted gives, for each of the distinct names of one namespace, the
// spellings that can only mean it. The name itself is always the first.
func Accepted(all []string) map[string][]string {
	accepted, claims := make(map[string][]string, len(all)), map[string]int{}
	for _, name := range all {
		accepted[name] = Spellings(name)
		for _, form := range accepted[name] {
			claims[form]++
		}
	}
	for name, forms := range accepted {
		accepted[name] = slices.DeleteFunc(forms, func(form string) bool { return form != name && claims[form] > 1 })
	}
	return accepted
}
