package openapi

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	redacted = "[redacted]"
	// Shorter values would be found in ordinary data, and spoil it.
	minCredential = 4  // under a name that says it is one
	minPart       = 8  // of a cookie, a password, or a token after its scheme
	minOpaque     = 16 // under any other name
)

var (
	credentialName = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|session|sig|credential|jwt`)
	harmlessName   = regexp.MustCompile(`(?i)^(accept|content-|user-agent$|host$|prefer$|cache-control$)|version|tenant|organi[sz]ation|workspace|project`)
	jsonScalar     = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)
)

// secrets are the credentials in each form that a server might echo, longest first.
type secrets []string

func findSecrets(header http.Header, query url.Values, keyNames []string) secrets {
	forms := map[string]bool{}
	for _, source := range []map[string][]string{header, query} {
		for name, values := range source {
			shortest := minOpaque
			if credentialName.MatchString(name) || slices.Contains(keyNames, strings.ToLower(name)) {
				shortest = minCredential
			} else if harmlessName.MatchString(name) {
				continue
			}
			for _, value := range values {
				for _, secret := range credentials(value, shortest) {
					for _, form := range []string{secret, escape(secret), url.QueryEscape(secret), base64.RawStdEncoding.EncodeToString([]byte(secret))} {
						forms[form] = true
					}
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(forms), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
}

// credentials returns a value and the parts of it that are secret alone.
func credentials(value string, shortest int) []string {
	if len(value) < shortest {
		return nil
	}
	all := []string{value}
	scheme, token, _ := strings.Cut(value, " ")
	if len(token) >= shortest && !strings.Contains(scheme, "=") {
		all = append(all, token)
	}
	var parts []string
	if pair, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "Basic") {
		user, password, _ := strings.Cut(string(pair), ":")
		parts = append(parts, string(pair), cmp.Or(password, user)) // some APIs take the key as the user
	}
	for pair := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ';' || r == ',' }) {
		_, part, _ := strings.Cut(pair, "=")
		parts = append(parts, strings.Trim(part, `" `))
	}
	return append(all, slices.DeleteFunc(parts, func(part string) bool { return len(part) < minPart })...)
}

func (s secrets) in(text string) bool {
	return slices.ContainsFunc(s, func(secret string) bool { return strings.Contains(text, secret) })
}

func (s secrets) redact(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, redacted)
	}
	return text
}

// redactJSON redacts inside the scalars of valid JSON, however they are escaped, and keeps it valid.
func (s secrets) redactJSON(text string) string {
	if len(s) == 0 || (!s.in(text) && !s.inEscaped(text)) {
		return text
	}
	return jsonScalar.ReplaceAllStringFunc(text, func(scalar string) string {
		if value := scalarText(gjson.Parse(scalar)); s.in(value) {
			return quote(s.redact(value))
		}
		return scalar
	})
}

// inEscaped looks through the strings of valid JSON that hold an escape.
func (s secrets) inEscaped(text string) bool {
	for {
		escape := strings.IndexByte(text, '\\')
		if escape < 0 {
			return false
		}
		text = text[strings.LastIndexByte(text[:escape], '"'):]
		value := gjson.Parse(text)
		if s.in(value.Str) {
			return true
		}
		text = text[len(value.Raw):]
	}
}
