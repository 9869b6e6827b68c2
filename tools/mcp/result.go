package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/sluice/sluice/internal/jsontext"
	"github.com/sluice/sluice/tools"
)

// descriptor stands in for a binary block that became an artifact.
type descriptor struct {
	Artifact  string `json:"artifact"`
	MediaType string `json:"media_type"`
	Bytes     int    `json:"bytes"`
}

// blob is a binary block, still in base64.
type blob struct {
	uri, mediaType, data string
}

// unwrap turns the result of tools/call into what a script gets.
func unwrap(ctx context.Context, tool string, result gjson.Result) (json.RawMessage, error) {
	fields := result.Map()
	texts, blobs := split(fields["content"])
	structured := fields["structuredContent"]
	if fields["isError"].Type == gjson.True {
		return nil, errors.New(cmp.Or(strings.Join(texts, "\n"), structured.Raw, "the tool reported an error without a message"))
	}
	kept, err := attach(ctx, tool, blobs)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the tool ran, but a file that it returned was not kept: %w", err)
	case structured.Type != gjson.Null:
		return json.RawMessage(structured.Raw), nil
	case len(texts) > 0:
		return fromText(texts)
	case !fields["content"].Exists() && hasOwnFields(fields):
		return json.RawMessage(result.Raw), nil
	case len(kept) == 1:
		return json.Marshal(kept[0])
	default:
		return json.Marshal(kept) // null when there is nothing at all
	}
}

// hasOwnFields recognizes the result of a tool that forgot to wrap its value in content.
func hasOwnFields(fields map[string]gjson.Result) bool {
	for name := range fields {
		if !slices.Contains([]string{"_meta", "resultType", "isError", "structuredContent"}, name) {
			return true
		}
	}
	return false
}

// split sorts content blocks. A link, or a kind that we do not know, counts as
// the text of its own JSON, so that nothing is lost.
func split(content gjson.Result) (texts []string, blobs []blob) {
	for _, item := range content.Array() {
		block := item.Map()
		resource := block["resource"].Map()
		switch kind := block["type"].Str; {
		case kind == "text":
			texts = append(texts, block["text"].String())
		case kind == "image" || kind == "audio":
			blobs = append(blobs, blob{mediaType: block["mimeType"].Str, data: block["data"].Str})
		case kind == "resource" && resource["blob"].Exists():
			blobs = append(blobs, blob{uri: resource["uri"].Str, mediaType: resource["mimeType"].Str, data: resource["blob"].Str})
		case kind == "resource" && resource["text"].Exists():
			texts = append(texts, resource["text"].String())
		default:
			texts = append(texts, item.Raw)
		}
	}
	return texts, blobs
}

func fromText(texts []string) (json.RawMessage, error) {
	if text := strings.TrimLeft(texts[0], " \t\r\n\uFEFF"); len(texts) == 1 && text != "" && (text[0] == '{' || text[0] == '[') {
		var out bytes.Buffer
		if json.Compact(&out, []byte(text)) == nil {
			return out.Bytes(), nil
		}
	}
	return jsontext.Marshal(strings.Join(texts, "\n"))
}

func attach(ctx context.Context, tool string, blobs []blob) ([]descriptor, error) {
	var kept []descriptor
	for _, b := range blobs {
		data, err := decode(b.data)
		if err != nil {
			return nil, err
		}
		mediaType := cmp.Or(b.mediaType, "application/octet-stream")
		name, err := tools.Attach(ctx, tools.Artifact{Name: fileName(tool, b.uri, mediaType), MediaType: mediaType, Data: data})
		if err != nil {
			return nil, err
		}
		kept = append(kept, descriptor{Artifact: name, MediaType: mediaType, Bytes: len(data)})
	}
	return kept, nil
}

// decode takes base64 as servers write it: unpadded, URL-safe, or in a data URL.
func decode(text string) ([]byte, error) {
	if header, rest, ok := strings.Cut(text, ";base64,"); ok && strings.HasPrefix(header, "data:") {
		text = rest
	}
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	return encoding.DecodeString(strings.TrimRight(text, "=\r\n"))
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN._-]+`)

// fileName names an artifact after its resource, or else its tool.
func fileName(tool, uri, mediaType string) string {
	clean := func(name string) string { return strings.Trim(unsafeInName.ReplaceAllString(name, "_"), "._") }
	uri, _, _ = strings.Cut(uri, "?")
	if name := clean(path.Base(uri)); path.Ext(name) != "" && len(name) <= 100 {
		return name
	}
	return cmp.Or(clean(tool), "file") + extension(mediaType)
}

func extension(mediaType string) string {
	mediaType, _, _ = strings.Cut(mediaType, ";")
	usual := map[string]string{
		"image/jpeg": ".jpg", "audio/mpeg": ".mp3", "audio/wav": ".wav", "text/plain": ".txt", "application/octet-stream": ".bin",
	}
	if ext, ok := usual[mediaType]; ok {
		return ext
	}
	if known, _ := mime.ExtensionsByType(mediaType); len(known) > 0 {
		return known[0]
	}
	return ".bin"
}
