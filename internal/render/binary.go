package render

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/sluice/sluice/internal/jsontext"
)

// blockDepth bounds the search for blocks, because each level reads its part of the value again.
const blockDepth = 6

// ExtractBinary returns value with each of MCP's image and audio blocks, such
// as {type: "image", mimeType, data}, replaced by the name that attach gave its bytes.
func ExtractBinary(value json.RawMessage, attach func(name, mediaType string, data []byte) (string, error)) json.RawMessage {
	if !bytes.Contains(value, []byte(`"mimeType"`)) {
		return value
	}
	return extract(nil, gjson.ParseBytes(value), blockDepth, attach)
}

func extract(out []byte, value gjson.Result, depth int, attach func(string, string, []byte) (string, error)) []byte {
	if depth == 0 || value.Type != gjson.JSON || !strings.Contains(value.Raw, `"mimeType"`) {
		return append(out, value.Raw...)
	}
	if kind := value.Get("type").Str; kind == "image" || kind == "audio" {
		mediaType := value.Get("mimeType").Str
		_, extension, _ := strings.Cut(strings.TrimSuffix(mediaType, "+xml"), "/")
		if data, err := base64.StdEncoding.DecodeString(value.Get("data").Str); err == nil && len(data) > 0 && extension != "" {
			if name, err := attach(kind+"."+extension, mediaType, data); err == nil {
				return append(jsontext.AppendString(append(out, `{"artifact":`...), name), '}')
			}
		}
	}
	out = append(out, value.Raw[0])
	start := len(out)
	value.ForEach(func(key, item gjson.Result) bool {
		if len(out) > start {
			out = append(out, ',')
		}
		if value.IsObject() {
			out = append(append(out, key.Raw...), ':')
		}
		out = extract(out, item, depth-1, attach)
		return true
	})
	if value.IsObject() {
		return append(out, '}')
	}
	return append(out, ']')
}
