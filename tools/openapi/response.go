package openapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/names"
	"github.com/sluice/sluice/tools"
)

const maxErrorBytes = 600 // of a failure's body

// hiddenHeaders can carry credentials that the server issues.
var hiddenHeaders = []string{"set-cookie", "cookie", "authorization", "proxy-authorization", "authentication-info"}

// call is the operation's tools.Handler.
func (op *operation) call(ctx context.Context, args json.RawMessage) (json.RawMessage, error) {
	d, err := op.draft(args)
	if err != nil {
		return nil, err
	}
	response, err := op.client.send(ctx, func() (*http.Request, error) { return op.request(ctx, d) })
	if err != nil {
		return nil, op.client.transportError(ctx, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, cell.MaxValueBytes+1))
	switch {
	case response.StatusCode/100 != 2:
		return nil, op.client.statusError(response, body)
	case err != nil:
		return nil, op.client.transportError(ctx, fmt.Errorf("reading the reply: %w", err))
	case len(body) > cell.MaxValueBytes:
		return nil, cell.TooLarge("the reply to "+op.method+" "+op.path, cell.MaxValueBytes)
	}
	result, err := op.decode(ctx, response, body)
	if err != nil {
		return nil, err
	}
	if d.withHeaders {
		result = op.client.envelope(response, result)
	}
	return json.RawMessage(result), nil
}

// transportError rewords an error without the URL or anything else that may hold a credential.
func (c *client) transportError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if inner := (*url.Error)(nil); errors.As(err, &inner) {
		err = inner.Err
	}
	return errors.New(c.secrets.redact(err.Error()))
}

// markup is what an error page has beside its words, and what would fill the message before them.
var markup = regexp.MustCompile(`(?is)<style\b.*?</style>|<script\b.*?</script>|<!--.*?-->|<[!/a-z][^<>]*>`)

func (c *client) statusError(response *http.Response, body []byte) error {
	message := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	if wait, asked := retryAfter(response); asked {
		message += fmt.Sprintf(" (retry after %s)", wait.Round(time.Second))
	}
	mediaType, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	body = fromCharset(body, parameters["charset"])
	detail := string(body)
	if json.Valid(body) {
		detail = c.secrets.redactJSON(detail)
	} else if mediaType == "text/html" {
		detail = html.UnescapeString(markup.ReplaceAllString(c.secrets.redact(detail), " "))
	}
	// Redacted before it is cut, so that no part of a credential is left.
	detail = names.Clip(c.secrets.redact(detail), 4*maxErrorBytes)
	if detail = strings.Join(strings.Fields(detail), " "); detail != "" && utf8.ValidString(detail) {
		message += ": " + names.Clip(detail, maxErrorBytes)
	}
	return &tools.Error{Message: message, Status: response.StatusCode}
}

// decode returns a reply as JSON: itself, its text, or a note of the artifact that it became.
func (op *operation) decode(ctx context.Context, response *http.Response, body []byte) (string, error) {
	mediaType, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if isText(mediaType) || isJSON(mediaType) { // servlets name a charset for images and archives too
		body = fromCharset(body, parameters["charset"])
	}
	secrets := op.client.secrets
	data := bytes.TrimPrefix(body, []byte("\uFEFF"))
	mislabelled := op.returnsJSON && (mediaType == "" || mediaType == "text/plain")
	switch {
	case len(body) == 0 && (!isText(mediaType) || response.StatusCode == http.StatusNoContent):
		return "null", nil
	case !utf8.Valid(body) || bytes.IndexByte(body, 0) >= 0 || isMedia(mediaType):
		return op.attach(ctx, response.Header, cmp.Or(mediaType, binaryType), []byte(secrets.redact(string(body))))
	case (isJSON(mediaType) || mislabelled) && json.Valid(data):
		return secrets.redactJSON(string(bytes.TrimSpace(data))), nil
	case mediaType == jsonType:
		return "", fmt.Errorf("the reply claims to be JSON and is not: %s", names.Clip(secrets.redact(string(data)), maxErrorBytes))
	}
	return quote(secrets.redact(string(data))), nil
}

// fromCharset converts text to UTF-8, by its byte-order mark or else its label.
func fromCharset(body []byte, label string) []byte {
	fallback := transform.Transformer(transform.Nop)
	charset, err := htmlindex.Get(label)
	// Latin-1 is many servers' default label, and real text in it is almost never valid UTF-8.
	if err == nil && charset != unicode.UTF8 && (charset != charmap.Windows1252 || !utf8.Valid(body)) {
		fallback = charset.NewDecoder()
	}
	if converted, _, err := transform.Bytes(unicode.BOMOverride(fallback), body); err == nil {
		return converted
	}
	return body
}

func isMedia(mediaType string) bool {
	kind, _, _ := strings.Cut(mediaType, "/")
	return !isText(mediaType) && (kind == "image" || kind == "audio" || kind == "video" || mediaType == "application/pdf")
}

func (op *operation) attach(ctx context.Context, header http.Header, mediaType string, data []byte) (string, error) {
	_, disposition, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
	name := path.Base(strings.ReplaceAll(op.client.secrets.redact(disposition["filename"]), `\`, "/"))
	if strings.Trim(name, "./") == "" {
		name = "download"
		if _, subtype, _ := strings.Cut(mediaType, "/"); len(subtype) <= len("jpeg") {
			name += "." + subtype
		}
	}
	name, err := tools.Attach(ctx, tools.Artifact{Name: name, MediaType: mediaType, Data: data})
	if err != nil {
		return "", fmt.Errorf("the reply is a file (%s, %d bytes) that cannot be kept: %w", mediaType, len(data), err)
	}
	return fmt.Sprintf(`{"artifact":%s,"media_type":%s,"bytes":%d}`, quote(name), quote(mediaType), len(data)), nil
}

// envelope wraps a result with the reply's status and headers, whose names are in lower case.
func (c *client) envelope(response *http.Response, result string) string {
	var headers, out object
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		if lower := strings.ToLower(name); !slices.Contains(hiddenHeaders, lower) {
			headers.set(lower, quote(c.secrets.redact(strings.Join(response.Header[name], ", "))))
		}
	}
	out.set("status", strconv.Itoa(response.StatusCode))
	out.set("headers", headers.String())
	if response.Request.Method != http.MethodHead {
		out.set("body", result)
	}
	return out.String()
}
