package openapi_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

const contentType, jsonType = "Content-Type", "application/json"

func TestReplies(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		`{"id":9007199254740993}`: reply(200, "\uFEFF{\"id\":9007199254740993}\n", contentType, "application/hal+json; charset=utf-8"),
		`[1]`:                     reply(200, "[1]", contentType, "text/plain"),
		`null`:                    reply(204, "", contentType, "text/html"),
		`"a,é\n"`:                 reply(200, "a,\xe9\n", contentType, "text/csv; charset=ISO-8859-1"),
		`["é"]`:                   reply(200, `["é"]`, contentType, "application/json;charset=ISO-8859-1"),
		`["日本"]`:                  reply(200, "[\"\x93\xfa\x96\x7b\"]", contentType, "application/json; charset=Shift_JIS"),
		`"é,b"`:                   reply(200, "\xff\xfe\xe9\x00,\x00b\x00", contentType, "text/csv"),
		`["2022-11-28"]`:          reply(200, `["2022-11-28"]`, contentType, jsonType),
	} {
		if got, err := call(t.Context(), shop(t, record(t, handler)), "getItem", `{"id":"a"}`); got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"claims to be JSON and is not: {": reply(200, "{", contentType, jsonType),
		"is larger than 16 MiB":           reply(200, strings.Repeat("x", cell.MaxValueBytes+1)),
		"502 Bad Gateway: Down & out":     reply(502, "<!DOCTYPE html><style>"+strings.Repeat("a{b:c}", 500)+"</style><h1 id=a>Down &amp; out</h1>", contentType, "text/html"),
		"404 Not Found: où":               reply(404, "o\xf9", contentType, "text/plain; charset=latin1"),
		"unexpected EOF":                  reply(200, "[1]", "Content-Length", "9"),
	} {
		_, err := call(t.Context(), shop(t, record(t, handler)), "getItem", `{"id":"a"}`)
		wantError(t, err, want)
	}
}

func TestAScriptPagesCatchesAndDownloads(t *testing.T) {
	server := record(t,
		reply(200, "[1]", contentType, jsonType, "Link", `</items/b>; rel="next"`, "Set-Cookie", "session=issued"),
		reply(404, "{\n  \"message\": \"gone\"\n}", contentType, jsonType),
		reply(200, "\x89PNG\x00", contentType, "image/png;charset=ISO-8859-1", "Content-Disposition", `attachment; filename="../logo.png"`),
		reply(200, "", "Etag", "7"))
	rt, err := runtime.New(runtime.Config{Tools: shop(t, server).Tools(), InProcess: true})
	if err != nil {
		t.Fatal(err)
	}
	defer rt.Close()
	result, err := rt.Eval(t.Context(), `
		const {status, headers, body} = await tools.getItem({id: "a", with_headers: true});
		[status, headers.link, "set-cookie" in headers, body,
		 await tools.getItem({id: "b"}).catch(e => [e.name, e.status, e.message.includes('HTTP 404 Not Found: { "message": "gone" }')]),
		 await tools.getItem({id: "c", accept: "text/csv"}), (await tools.headItemsId({id: "d"})).headers.etag]`)
	if err != nil {
		t.Fatal(err)
	}
	want := `[200,"</items/b>; rel=\"next\"",false,[1],["ToolError",404,true],{"artifact":"logo.png","media_type":"image/png","bytes":5},"7"]`
	if string(result.Value) != want || len(result.Artifacts) != 1 || string(result.Artifacts[0].Data) != "\x89PNG\x00" {
		t.Fatalf("got %s", result.Text())
	}
	if sent := server.take(); sent[0].header.Get("Accept") != jsonType || sent[2].header.Get("Accept") != "text/csv" {
		t.Errorf("sent %v", sent)
	}
}

func TestEchoedCredentialsAreRemoved(t *testing.T) {
	escaped := strings.NewReplacer("/", `\/`, "+", `\u002B`).Replace(token)
	for _, c := range []struct {
		handler http.HandlerFunc
		want    string
	}{
		{reply(200, `{"auth":"Bearer `+token+`","key":12345678,"s":"sh0p"}`, contentType, jsonType), `{"auth":"[redacted]","key":"[redacted]","s":"[redacted]"}`},
		{reply(200, `["a\n\"b","is `+escaped+`"]`, contentType, jsonType), `["a\n\"b","is [redacted]"]`},
		{reply(200, "t="+url.QueryEscape(token), contentType, "text/html"), `"t=[redacted]"`},
		{reply(200, "", "Link", "</items?api_key=in-the-query>"), `"link":"</items?api_key=[redacted]>"`},
		{reply(401, `{"bad":"`+escaped+`"}`), `HTTP 401 Unauthorized: {"bad":"[redacted]"}`},
		{reply(500, strings.Repeat("x", 585)+token), "x[redacted]"},
		{reply(302, "", "Location", "%zz"+token), "%zz[redacted]"},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "EOF"},
	} {
		catalog := load(t, shopConfig(t, record(t, c.handler).URL+"?api_key=in-the-query"))
		got, err := call(t.Context(), catalog, "getItem", `{"id":"a","with_headers":true}`)
		if err != nil {
			got = err.Error()
		}
		if got += catalog.TypeScript(); !strings.Contains(got, c.want) || strings.Contains(got, "T0ken") || strings.Contains(got, "in-the-query") {
			t.Errorf("got %.800s, want %s", got, c.want)
		}
	}
}

func TestTheNameOfATenantIsNoCredential(t *testing.T) {
	const id = "3fa85f64-5717-4562-b3fc-2c963f66afa6"
	for header, want := range map[string]string{"X-Tenant-Id": id, "OpenAI-Organization": id, "X-Tenant-Key": "[redacted]", "X-Other": "[redacted]"} {
		cfg := shopConfig(t, record(t, reply(200, id)).URL)
		cfg.Headers[header] = id
		if got, err := call(t.Context(), load(t, cfg), "getItem", `{"id":"a"}`); got != `"`+want+`"` {
			t.Errorf("%s: got %s, %v", header, got, err)
		}
	}
}

func TestUserInformationIsSentAsBasicAuthorization(t *testing.T) {
	server := record(t, reply(200, "ada:long-password"))
	cfg := shopConfig(t, strings.Replace(server.URL, "//", "//ada:long-password@", 1))
	cfg.Headers = nil
	got, _ := call(t.Context(), load(t, cfg), "getItem", `{"id":"a","X-Key":"k"}`)
	if user, password, _ := (&http.Request{Header: server.take()[0].header}).BasicAuth(); user != "ada" || password != "long-password" || got != `"[redacted]"` {
		t.Errorf("sent %s:%s, got %s", user, password, got)
	}
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	other := record(t, reply(200, "stored"))
	api := record(t, reply(301, "", "Location", "/moved"), reply(302, "", "Location", other.URL+"/blob"))
	if got, err := call(t.Context(), load(t, shopConfig(t, api.URL+"?api_key=in-the-query")), "getItem", `{"id":"a"}`); got != `"stored"` {
		t.Fatalf("got %s, %v", got, err)
	}
	if moved := api.take()[1]; moved.header.Get("X-Key") == "" {
		t.Errorf("the API's own host got no credentials: %v", moved)
	}
	for name := range other.take()[0].header {
		if name != "User-Agent" && name != "Accept-Encoding" {
			t.Errorf("the other host got %s", name)
		}
	}
}

// transport answers requests without a socket.
type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func answer(r *http.Request, status int, name, value string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{name: {value}}, Body: io.NopCloser(strings.NewReader("")), Request: r}
}

// plain wraps a mock in an http.Transport that never dials.
func plain(mock transport) *http.Transport {
	wrapped := &http.Transport{TLSNextProto: map[string]func(string, *tls.Conn) http.RoundTripper{}}
	wrapped.RegisterProtocol("http", mock)
	wrapped.RegisterProtocol("https", mock)
	return wrapped
}

func TestRedirectsThatAreRefused(t *testing.T) {
	for _, c := range []struct {
		tool           string
		status         int
		location, want string
	}{
		{"getItem", 302, "https://other.example/?t=" + url.QueryEscape(token), "holds a credential"},
		{"getItem", 302, "http://eu.shop.example/", "not HTTPS"},
		{"getItem", 302, "https://localhost/", "private address"},
		{"getItem", 302, "https://other.example/", "transport may add credentials"},
		{"getItem", 302, "/again", "too many redirects"},
		{"putItem", 307, "https://other.example/", "only GET and HEAD"},
		{"putItem", 301, "/moved", "turn the PUT into a GET"},
	} {
		mock := transport(func(r *http.Request) (*http.Response, error) {
			if r.URL.Scheme+"://"+r.URL.Host != "https://eu.shop.example" {
				t.Errorf("a request went to %s", r.URL)
			}
			return answer(r, c.status, "Location", c.location), nil
		})
		cfg := shopConfig(t, "")
		if cfg.HTTPClient = (&http.Client{Transport: plain(mock)}); strings.Contains(c.want, "transport") {
			cfg.HTTPClient.Transport = mock
		}
		_, err := call(t.Context(), load(t, cfg), c.tool, map[string]string{"getItem": `{"id":"a"}`, "putItem": `{"id":"a","name":"n"}`}[c.tool])
		wantError(t, err, c.want)
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		tool, args, after string
		failures          int
		waited            time.Duration
		want              string
	}{
		{"getItem", `{"id":"a"}`, "2", 2, 4 * time.Second, ""},
		{"getItem", `{"id":"a"}`, "Sat, 01 Jan 2000 00:00:07 GMT", 1, 7 * time.Second, ""},
		{"getItem", `{"id":"a"}`, "1", 9, 3 * time.Second, "HTTP 429 Too Many Requests (retry after 1s)"},
		{"getItem", `{"id":"a"}`, "3600", 1, 0, "retry after 1h"},
		{"getItem", `{"id":"a"}`, "25", 1, 0, "retry after 25s"}, // past the deadline
		{"getItem", `{"id":"a"}`, "", 1, 0, "HTTP 429"},
		{"batch", `{}`, "1", 1, 0, "retry after 1s"},
	} {
		sent := 0
		cfg := shopConfig(t, "")
		cfg.HTTPClient = &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
			if sent++; sent <= c.failures {
				return answer(r, 429, "Retry-After", c.after), nil
			}
			return answer(r, 200, "Retry-After", "1"), nil
		})}
		catalog := load(t, cfg)
		synctest.Test(t, func(t *testing.T) { // its clock starts at midnight on 1 January 2000
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
			defer cancel()
			start := time.Now()
			_, err := call(ctx, catalog, c.tool, c.args)
			var failure *tools.Error
			if time.Since(start) != c.waited || (c.want == "") != (err == nil) ||
				(err != nil && (!errors.As(err, &failure) || failure.Status != 429 || !strings.Contains(failure.Message, c.want))) {
				t.Errorf("%+v: waited %s, got %v", c, time.Since(start), err)
			}
		})
	}
}
