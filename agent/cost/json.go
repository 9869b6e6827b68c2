package cost

import (
	"bytes"
	"encoding/json"
	"iter"
	"regexp"
)

var stringLiteral = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// compact returns valid JSON at its shortest: no spaces, and no escape that is not needed.
func compact(text json.RawMessage) string {
	var out bytes.Buffer
	if json.Compact(&out, text) != nil {
		return string(text)
	}
	if !bytes.Contains(text, []byte(`\u`)) && !bytes.Contains(text, []byte(`\/`)) {
		return out.String()
	}
	return stringLiteral.ReplaceAllStringFunc(out.String(), func(literal string) string {
		return quoted(resultText(json.RawMessage(literal)))
	})
}

// resultText is a result as a model would be given it: text as it is, and anything else as compact JSON.
func resultText(result json.RawMessage) string {
	var text string
	if bytes.HasPrefix(bytes.TrimSpace(result), []byte(`"`)) && json.Unmarshal(result, &text) == nil {
		return text
	}
	return compact(result)
}

// scalars yields the strings, keys too, and the numbers of a JSON text.
func scalars(text json.RawMessage) iter.Seq[string] {
	return func(yield func(string) bool) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		for more := true; more; {
			token, err := decoder.Token()
			switch token := token.(type) {
			case string:
				more = yield(token)
			case json.Number:
				more = yield(string(token))
			default:
				more = err == nil
			}
		}
	}
}
