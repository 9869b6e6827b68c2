package openapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// draft is a request as the arguments fill it in.
type draft struct {
	path        map[string]string // by placeholder
	query       []string
	cookies     []string
	header      http.Header
	fields      []bodyField
	body        gjson.Result // when one argument is the whole of it
	accept      string
	withHeaders bool
}

type bodyField struct {
	parameter
	value gjson.Result
}

func (op *operation) draft(args []byte) (*draft, error) {
	given := map[string]gjson.Result{}
	for key, value := range gjson.ParseBytes(args).ForEach {
		given[key.Str] = value // of two with one name the last counts, as it did in validation
	}
	d := &draft{path: map[string]string{}, header: http.Header{}, withHeaders: op.method == http.MethodHead}
	for _, p := range op.parameters {
		if err := d.add(p, given[p.argument]); err != nil {
			return nil, fmt.Errorf("bad arguments: %s: %w", p.argument, err)
		}
	}
	return d, nil
}

func (d *draft) add(p parameter, value gjson.Result) error {
	switch {
	case p.place == inBody && value.Exists():
		d.fields = append(d.fields, bodyField{p, value})
	case p.place == asBody:
		d.body = value
	case p.place == asAccept:
		d.accept = value.Str
	case p.place == asWithHeaders:
		d.withHeaders = value.Bool()
	case value.Type != gjson.Null:
		return d.addStyled(p, value)
	case p.place == inPath:
		return errors.New("required")
	}
	return nil
}

func (d *draft) addStyled(p parameter, value gjson.Result) error {
	text, err := p.serialize(value)
	switch {
	case err != nil:
		return err
	case p.place == inPath:
		if leavesSegment(text) || (text == "" && !p.mayBeEmpty) {
			return errors.New(`a part of the path cannot be empty, "." or ".."`)
		}
		d.path["{"+p.name+"}"] = text
	case p.place == inHeader:
		if !isHeaderValue(text) {
			return errors.New("a header cannot hold line breaks or control characters")
		}
		d.header.Set(p.name, text)
	case text == "":
	case p.place == inCookie:
		d.cookies = append(d.cookies, text)
	default:
		d.query = append(d.query, text)
	}
	return nil
}

// leavesSegment reports whether an escaped value could name another resource.
// Slashes are escaped, but proxies may decode them, even twice, and then resolve the dots.
func leavesSegment(escaped string) bool {
	value := strings.NewReplacer("%252e", ".", "%252f", "/", "%255c", "/", "%2f", "/", "%5c", "/", "%3b", ";").Replace(strings.ToLower(escaped))
	return value == "." || slices.ContainsFunc(strings.Split(value, "/"), func(part string) bool {
		part, _, _ = strings.Cut(part, ";") // servlet containers drop what follows
		return part == ".."
	})
}

func isHeaderValue(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return (r < ' ' && r != '\t') || r == 0x7f })
}

// address builds the URL. Only its path and query come from arguments.
func (op *operation) address(d *draft) (*url.URL, error) {
	template, fixedQuery, _ := strings.Cut(op.path, "?")
	address := *op.server
	address.RawPath = strings.TrimSuffix(op.server.EscapedPath(), "/") + expand(template, d.path)
	var err error
	if address.Path, err = url.PathUnescape(address.RawPath); err != nil {
		return nil, err
	}
	own := op.server.Query()
	for pair := range strings.SplitSeq(strings.Join(d.query, "&"), "&") {
		key, _, _ := strings.Cut(pair, "=")
		if key, _ = url.QueryUnescape(key); own.Has(key) {
			return nil, fmt.Errorf("bad arguments: the query parameter %s is set by the host", key)
		}
	}
	query := append([]string{op.server.RawQuery, expand(fixedQuery, d.path)}, d.query...)
	address.RawQuery = strings.Join(slices.DeleteFunc(query, func(part string) bool { return part == "" }), "&")
	return &address, nil
}

// expand fills a template's placeholders, and escapes the text around them. If
// any of that were left unescaped, net/url would discard our escaping for its own.
func expand(template string, values map[string]string) string {
	var out strings.Builder
	holes := placeholder.FindAllString(template, -1)
	for i, literal := range placeholder.Split(template, -1) {
		for _, c := range []byte(literal) {
			if c > ' ' && c < 0x7f && !strings.ContainsRune("\"<>\\^`{|}", rune(c)) {
				out.WriteByte(c)
			} else {
				fmt.Fprintf(&out, "%%%02X", c)
			}
		}
		if i < len(holes) {
			out.WriteString(values[holes[i]])
		}
	}
	return out.String()
}

func (op *operation) request(ctx context.Context, d *draft) (*http.Request, error) {
	address, err := op.address(d)
	if err != nil {
		return nil, err
	}
	body, mediaType, err := op.encodeBody(d)
	if err != nil {
		return nil, fmt.Errorf("bad arguments: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, op.method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = d.header
	setIfGiven(request.Header, "Accept", op.accept)
	for name, values := range op.client.header {
		request.Header[name] = values
	}
	setIfGiven(request.Header, "Accept", d.accept)
	setIfGiven(request.Header, "Content-Type", mediaType)
	setIfGiven(request.Header, "Cookie", strings.Join(slices.Concat(request.Header["Cookie"], d.cookies), "; "))
	if host := op.client.header.Get("Host"); host != "" {
		request.Host = host
	}
	return request, nil
}

func setIfGiven(header http.Header, name, value string) {
	if value != "" {
		header.Set(name, value)
	}
}
