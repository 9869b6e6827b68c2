package globals

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/dop251/goja"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// collation is the resolved options of an Intl.Collator.
type collation struct {
	Locale            string `json:"locale"`
	Usage             string `json:"usage"`
	Sensitivity       string `json:"sensitivity"`
	IgnorePunctuation bool   `json:"ignorePunctuation"`
	Collation         string `json:"collation"`
	Numeric           bool   `json:"numeric"`
	CaseFirst         string `json:"caseFirst"` // empty for the locale's own
}

// collator orders strings. x/text supplies the alphabets. Numbers, punctuation
// and case order are handled here, since x/text lacks them or, for a zero,
// disagrees with ICU.
type collator struct {
	collation
	letters *collate.Collator
	byCase  int // breaks the ties of letters: 1 for lower case first, -1 for upper, 0 not at all
}

// collator returns the collator for the arguments of localeCompare. It is on the
// path of every comparison in a sort.
func (s *Set) collator(locales, options goja.Value) *collator {
	wanted := collation{Locale: requestedTag(locales), Usage: "sort", Sensitivity: "variant", Collation: "default"}
	if !absent(options) {
		o := options.ToObject(s.vm)
		wanted.Usage = s.choice(o, "usage", "sort", "search")
		wanted.Sensitivity = s.choice(o, "sensitivity", "variant", "base", "accent", "case")
		wanted.Collation = s.choice(o, "collation", "default")
		wanted.CaseFirst = s.choice(o, "caseFirst", "", "upper", "lower", "false")
		wanted.IgnorePunctuation = truthy(o.Get("ignorePunctuation"))
		wanted.Numeric = truthy(o.Get("numeric"))
	}
	c, ok := s.collators[wanted]
	if !ok {
		c = s.newCollator(wanted)
		if s.collators == nil {
			s.collators = map[collation]*collator{}
		}
		s.collators[wanted] = c
	}
	return c
}

func (s *Set) newCollator(options collation) *collator {
	c := &collator{collation: options}
	var table string
	c.Locale, table = s.locale(options.Locale)
	if c.Usage == "search" && !strings.HasPrefix(table, "en") {
		s.throw("RangeError", `usage "search" is not supported in `+c.Locale)
	}
	if c.CaseFirst == "" {
		c.CaseFirst = "false"
		if table == "da-DK" {
			c.CaseFirst = "upper"
		}
	}
	level := map[string]string{"base": "1", "case": "1", "accent": "2", "variant": "3"}[c.Sensitivity]
	switch {
	case c.CaseFirst == "upper" && c.Sensitivity == "variant":
		level, c.byCase = "2", -1
	case c.CaseFirst == "upper" && c.Sensitivity == "case":
		c.byCase = -1
	case c.Sensitivity == "case":
		c.byCase = 1
	}
	// x/text files these two alphabets under other names.
	table = cmp.Or(map[string]string{"zh-TW": "zh-Hant", "nb-NO": "nn"}[table], table)
	c.letters = collate.New(language.Make(table + "-u-ks-level" + level))
	return c
}

// choice reads an option that has a fixed set of values, the first being its default.
func (s *Set) choice(options *goja.Object, name string, values ...string) string {
	value := options.Get(name)
	if absent(value) {
		return values[0]
	}
	text := value.String()
	if !slices.Contains(values, text) {
		allowed := strings.TrimPrefix(strings.Join(values, ", "), ", ")
		s.throw("RangeError", fmt.Sprintf("%s: %q is not supported; use %s", name, text, allowed))
	}
	return text
}

func truthy(value goja.Value) bool { return value != nil && value.ToBoolean() }

func (c *collator) compare(a, b string) int {
	if c.Numeric {
		a, b = prefixNumbers(a), prefixNumbers(b)
	}
	if c.IgnorePunctuation {
		a, b = strings.Map(dropPunctuation, a), strings.Map(dropPunctuation, b)
	}
	order := c.letters.CompareString(a, b)
	if order != 0 || c.byCase == 0 {
		return order
	}
	return c.byCase * cmp.Compare(strings.Map(caseOf, a), strings.Map(caseOf, b))
}

func dropPunctuation(r rune) rune {
	if unicode.IsPunct(r) || unicode.IsSpace(r) {
		return -1
	}
	return r
}

func caseOf(r rune) rune {
	switch {
	case unicode.IsUpper(r):
		return '1'
	case unicode.IsLower(r):
		return '0'
	}
	return -1
}

// prefixNumbers puts its length before each run of digits, less leading zeros,
// so that comparing digit by digit compares values.
func prefixNumbers(text string) string {
	isDigit := func(i int) bool { return i < len(text) && isASCIIDigit(rune(text[i])) }
	out := make([]byte, 0, len(text)+16)
	for i := 0; i < len(text); {
		if !isDigit(i) {
			out = append(out, text[i])
			i++
			continue
		}
		start := i
		for isDigit(i) {
			i++
		}
		digits := strings.TrimLeft(text[start:i], "0")
		n := min(len(digits), 999)
		out = append(out, '0'+byte(n/100), '0'+byte(n/10%10), '0'+byte(n%10))
		out = append(out, digits...)
	}
	return string(out)
}

func (s *Set) localeCompare(call goja.FunctionCall) goja.Value {
	order := s.collator(call.Argument(1), call.Argument(2)).compare(s.thisString(call), call.Argument(0).String())
	return s.vm.ToValue(order)
}
