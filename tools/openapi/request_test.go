package openapi_test

import (
	"encoding/json"
	"fmt"
	"mime"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/tools/openapi"
)

func TestParameterStyles(t *testing.T) {
	values := []string{`"a b"`, `[1,"x,y"]`, `{"k":true,"n":2.0}`}
	server := record(t)
	for parameter, want := range map[string][3]string{
		"in: path":                                   {"/a%20b", "/1,x%2Cy", "/k,true,n,2"},
		"in: path, explode: true":                    {"/a%20b", "/1,x%2Cy", "/k=true,n=2"},
		"in: path, style: label":                     {"/.a%20b", "/.1,x%2Cy", "/.k,true,n,2"},
		"in: path, style: label, explode: true":      {"/.a%20b", "/.1.x%2Cy", "/.k=true.n=2"},
		"in: path, style: matrix":                    {"/;v=a%20b", "/;v=1,x%2Cy", "/;v=k,true,n,2"},
		"in: path, style: matrix, explode: true":     {"/;v=a%20b", "/;v=1;v=x%2Cy", "/;k=true;n=2"},
		"in: query":                                  {"/?v=a%20b", "/?v=1&v=x%2Cy", "/?k=true&n=2"},
		"in: query, explode: false":                  {"/?v=a%20b", "/?v=1,x%2Cy", "/?v=k,true,n,2"},
		"in: query, allowReserved: true":             {"/?v=a%20b", "/?v=1&v=x,y", "/?k=true&n=2"},
		"in: query, style: spaceDelimited":           {"/?v=a%20b", "/?v=1%20x%2Cy", "/?v=k%20true%20n%202"},
		"in: query, style: pipeDelimited":            {"/?v=a%20b", "/?v=1%7Cx%2Cy", "/?v=k%7Ctrue%7Cn%7C2"},
		"in: query, style: deepObject":               {"/?v=a%20b", "/?v%5B0%5D=1&v%5B1%5D=x%2Cy", "/?v%5Bk%5D=true&v%5Bn%5D=2"},
		"in: query, content: {application/json: {}}": {"/?v=%22a%20b%22", "/?v=%5B1%2C%22x%2Cy%22%5D", "/?v=%7B%22k%22%3Atrue%2C%22n%22%3A2.0%7D"},
		"in: header":                                 {"/a b", "/1,x,y", "/k,true,n,2"},
		"in: header, explode: true":                  {"/a b", "/1,x,y", "/k=true,n=2"},
		"in: cookie":                                 {"/v=a%20b", "/v=1; v=x%2Cy", "/k=true; n=2"},
	} {
		path := "/"
		if strings.Contains(parameter, "path") {
			path = "/{v}"
		}
		catalog := load(t, openapi.Config{BaseURL: server.URL, Spec: withPaths(fmt.Sprintf("  %q: {get: {operationId: t, parameters: [{name: v, %s}]}}", path, parameter))})
		for i, value := range values {
			request := server.sent(t, catalog, "t", `{"v":`+value+`}`)
			if got := request.line + request.header.Get("V") + request.header.Get("Cookie"); got != "GET "+want[i] {
				t.Errorf("%s, %s: got %s, want %s", parameter, value, got, want[i])
			}
		}
	}
}

func TestCollidingNamesReachTheirPlaces(t *testing.T) {
	server := record(t)
	got := server.sent(t, shop(t, server), "putItem", `{"id":"p","query_id":"q","header_id":"h","cookie_id":"c","body_id":9007199254740993,"name":"n","parent":null,"note":"x"}`)
	text := strings.Join([]string{got.line, got.header.Get("Id"), got.header.Get("Cookie"), got.header.Get("Content-Type"), got.body}, " ")
	if want := `PUT /v1/items/p?id=q h id=c application/json {"name":"n","id":9007199254740993,"parent":null,"note":"x"}`; text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func TestBodies(t *testing.T) {
	server := record(t)
	catalog := shop(t, server)
	for _, c := range []struct{ tool, args, want string }{
		{"batch", `{"body":[1,2]}`, "POST /v1/batch application/merge-patch+json [1,2]"},
		{"batch", `{}`, "POST /v1/batch  "},
		{"login", `{"user":"a&b=c","scope":["x","y"],"meta":{"k":{"j":1}}}`, "POST /v1/login application/x-www-form-urlencoded user=a%26b%3Dc&scope=x&scope=y&meta%5Bk%5D%5Bj%5D=1"},
		{"upload", `{"part":"a/b","title":"t","meta":{"a":1},"files":["text",{"base64":"aGk=","filename":"a\".png","type":"image/png"}]}`,
			`POST /v1/%C3%BCber%20uns/a%2Fb multipart/form-data --
Content-Disposition: form-data; name="title"

t
--
Content-Disposition: form-data; name="meta"
Content-Type: application/json

{"a":1}
--
Content-Disposition: form-data; name="files"; filename="files"
Content-Type: application/octet-stream

text
--
Content-Disposition: form-data; name="files"; filename="a\".png"
Content-Type: image/png

hi
----
`},
	} {
		got := server.sent(t, catalog, c.tool, c.args)
		mediaType, parameters, _ := mime.ParseMediaType(got.header.Get("Content-Type"))
		body := strings.ReplaceAll(strings.ReplaceAll(got.body, parameters["boundary"], ""), "\r\n", "\n")
		if text := got.line + " " + mediaType + " " + body; text != c.want {
			t.Errorf("got  %s\nwant %s", text, c.want)
		}
	}
}

func TestArgumentsThatAreRefusedSendNothing(t *testing.T) {
	server := record(t)
	catalog := load(t, shopConfig(t, server.URL+"?api_key=abcdefgh"))
	for _, c := range [][3]string{
		{"getItem", `{"id":""}`, "id: a part of the path"},
		{"getItem", `{"id":"."}`, "id: a part of the path"},
		{"getItem", `{"id":".."}`, "id: a part of the path"},
		{"getItem", `{"id":"a/../../b"}`, "id: a part of the path"},
		{"getItem", `{"id":"%2E%2e%2Fb"}`, "id: a part of the path"},
		{"getItem", `{"id":"a","limit":0}`, "limit: want more than 0"},
		{"getItem", `{"id":"a","X-Key":"mine"}`, "X-Key: unknown field"},
		{"getItem", `{"id":"a","Host":"b"}`, "Host: unknown field"},
		{"getItem", `{"id":"a","extra":{"api_key":"mine"}}`, "api_key is set by the host"},
		{"getItem", `{"id":"a","extra":{"a":{"b":1}}}`, "extra: style form cannot hold nested"},
		{"putItem", `{"id":"a","name":"n","header_id":"x\r\nA: b"}`, "header_id: a header cannot hold line breaks"},
		{"putItem", `{"id":"a"}`, "name: required"},
		{"upload", `{"part":1,"files":[{"base64":"!"}]}`, "files: illegal base64"},
	} {
		_, err := call(t.Context(), catalog, c[0], c[1])
		wantError(t, err, c[2])
	}
	if sent := server.take(); sent != nil {
		t.Errorf("sent %v", sent)
	}
}

func TestAnyTextStaysInItsSegment(t *testing.T) {
	server := record(t)
	catalog := shop(t, server)
	pieces := rapid.SampledFrom([]string{"/", "\\", ".", "?", "#", "%", "%2F", "@", ":", ";", "&", "=", "+", " ", "\n", "{id}", "é", "a"})
	texts := rapid.SliceOfN(pieces, 1, 6)
	for seed := range 200 {
		text := strings.Join(texts.Example(seed), "")
		args, _ := json.Marshal(map[string]any{"id": text, "extra": map[string]string{"q": text}})
		if _, err := call(t.Context(), catalog, "getItem", string(args)); err != nil {
			if wantError(t, err, "a part of the path"); !strings.Contains(text, ".") {
				t.Errorf("%q is refused", text)
			}
			continue
		}
		segment, query, _ := strings.Cut(strings.TrimPrefix(server.take()[0].line, "GET /v1/items/"), "?")
		id, _ := url.PathUnescape(segment)
		values, _ := url.ParseQuery(query)
		if strings.Contains(segment, "/") || id != text || len(values) != 1 || values.Get("q") != text {
			t.Errorf("%q was sent as %s?%s", text, segment, query)
		}
	}
}
