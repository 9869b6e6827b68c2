package globals

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kinds of dateToken beside the marks + - : . and ), which stand for themselves.
const (
	tokenEnd    = 0
	tokenNumber = '0'
	tokenWord   = 'a'
	tokenSpace  = ' '
	tokenOther  = '?'
)

type dateToken struct {
	kind rune
	text string // a word is in lower case
}

func (t dateToken) isSign() bool { return t.kind == '+' || t.kind == '-' }

func (t dateToken) sign() int {
	if t.kind == '-' {
		return -1
	}
	return 1
}

// number reads at most nine significant digits: more are out of range anyway.
func (t dateToken) number() int {
	digits := strings.TrimLeft(t.text, "0")
	n := 0
	for _, digit := range digits[:min(len(digits), 9)] {
		n = n*10 + int(digit-'0')
	}
	return n
}

// milliseconds reads the token as the digits after a decimal point.
func (t dateToken) milliseconds() int { return dateToken{text: (t.text + "00")[:3]}.number() }

// dateScanner reads the tokens of a date, one ahead.
type dateScanner struct {
	ahead dateToken
	rest  string
}

func (s *dateScanner) next() dateToken {
	token := s.ahead
	kind, size := firstDateToken(s.rest)
	s.ahead, s.rest = dateToken{kind, s.rest[:size]}, s.rest[size:]
	if kind == tokenWord {
		s.ahead.text = strings.ToLower(s.ahead.text)
	}
	return token
}

func (s *dateScanner) skip(mark rune) bool {
	found := s.ahead.kind == mark
	if found {
		s.next()
	}
	return found
}

// digits takes a number if it has exactly that width and lies in the range.
func (s *dateScanner) digits(width, least, most int) (int, bool) {
	if s.ahead.kind != tokenNumber || len(s.ahead.text) != width {
		return 0, false
	}
	n := s.ahead.number()
	if n < least || n > most {
		return 0, false
	}
	s.next()
	return n, true
}

func firstDateToken(text string) (kind rune, size int) {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case text == "":
		return tokenEnd, 0
	case isASCIIDigit(first):
		return tokenNumber, len(text) - len(strings.TrimLeftFunc(text, isASCIIDigit))
	case strings.ContainsRune("+-:.)", first):
		return first, size
	case isWordRune(first):
		return tokenWord, len(text) - len(strings.TrimLeftFunc(text, isWordRune))
	case unicode.IsSpace(first):
		return tokenSpace, size
	case first == '(':
		return tokenOther, remarkSize(text)
	}
	return tokenOther, size
}

func isASCIIDigit(r rune) bool { return '0' <= r && r <= '9' }

func isWordRune(r rune) bool { return r >= 'A' && !unicode.IsSpace(r) }

// remarkSize measures the parenthesized remark that text starts with.
func remarkSize(text string) int {
	depth := 0
	for i, r := range text {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(text)
}
