package validate

import (
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// patternTimeout ends a backtracking match, which then counts as a mismatch.
const patternTimeout = time.Second

func declaredDraft(uri string) *jsonschema.Draft {
	switch {
	case strings.Contains(uri, "draft-04"):
		return jsonschema.Draft4
	case strings.Contains(uri, "draft-06"):
		return jsonschema.Draft6
	case strings.Contains(uri, "draft-07"):
		return jsonschema.Draft7
	case strings.Contains(uri, "2019-09"):
		return jsonschema.Draft2019
	}
	return nil
}

// ignoreFormats makes "format" an annotation in older drafts, as it is in 2020-12.
func ignoreFormats(compiler *jsonschema.Compiler) {
	for name := range strings.FieldsSeq(`date date-time time duration period email hostname ipv4 ipv6 uuid semver
		uri uri-reference uri-template iri iri-reference json-pointer relative-json-pointer`) {
		compiler.RegisterFormat(&jsonschema.Format{Name: name, Validate: func(any) error { return nil }})
	}
}

// compilePattern prefers Go's linear-time engine, and backtracks only for what
// that lacks: lookaround, backreferences, \u escapes.
func compilePattern(source string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(source); err == nil {
		return linear, nil
	}
	pattern := ecmaPattern{source: source}
	if compiled, err := regexp2.Compile(source, regexp2.ECMAScript); err == nil {
		compiled.MatchTimeout = patternTimeout
		pattern.compiled = compiled
	}
	return pattern, nil
}

type ecmaPattern struct {
	source   string
	compiled *regexp2.Regexp // nil for another language's dialect, which is left to the tool to enforce
}

func (p ecmaPattern) String() string { return p.source }

func (p ecmaPattern) MatchString(text string) bool {
	if p.compiled == nil {
		return true
	}
	matched, err := p.compiled.MatchString(text)
	return matched && err == nil
}
