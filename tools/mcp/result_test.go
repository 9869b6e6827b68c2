package mcp_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/internal/callctx"
	"github.com/sluice/sluice/internal/mcpfixture"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/tools/mcp"
)

// files is a call that keeps what is attached to it.
type files struct {
	kept []string
	err  error
}

func (*files) ID() string { return "call" }

func (f *files) Attach(name, mediaType string, data []byte) (string, error) {
	f.kept = append(f.kept, fmt.Sprintf("%s %s %s", name, mediaType, data))
	return name, f.err
}

func TestUnwrapping(t *testing.T) {
	const image = `{"type":"image","mimeType":"image/png","data":"UE5H"}`
	text := func(s string) string { return fmt.Sprintf(`{"type":"text","text":%q}`, s) }
	content := func(blocks string) string { return `{"content":[` + blocks + `]}` }
	c := connect(t, fixture("fx"))
	for _, test := range []struct {
		result, want string
		files        []string
	}{
		{`{"content":[` + text("no") + `],"structuredContent":{"z":12345678901234567890,"a":1.10}}`, `{"z":12345678901234567890,"a":1.10}`, nil},
		{`{"structuredContent":false}`, `false`, nil},
		{`{"content":[` + text("yes") + `],"structuredContent":null}`, `"yes"`, nil},
		{content(text(" {\n\"z\": 12345678901234567890, \"a\": []}\n")), `{"z":12345678901234567890,"a":[]}`, nil},
		{content(text("007")), `"007"`, nil},
		{content(text("true")), `"true"`, nil},
		{content(text("")), `""`, nil},
		{content(text("[1] and <more>")), `"[1] and <more>"`, nil},
		{content(text("[1,") + "," + text("2]")), `"[1,\n2]"`, nil},
		{content(""), `null`, nil},
		{`{"isError":false,"_meta":{}}`, `null`, nil},
		{`{"rows":[1],"next":null}`, `{"rows":[1],"next":null}`, nil},
		{content(`{"type":"resource","resource":{"uri":"a:b","text":"[1]"}}`), `[1]`, nil},
		{content(`{"type":"resource_link","uri":"a:b"}`), `{"type":"resource_link","uri":"a:b"}`, nil},
		{content(`{"type":"hologram","depth":3}`), `{"type":"hologram","depth":3}`, nil},
		{content(image), `{"artifact":"verbatim.png","media_type":"image/png","bytes":3}`, []string{"verbatim.png image/png PNG"}},
		{content(text("a caption") + "," + image), `"a caption"`, []string{"verbatim.png image/png PNG"}},
		{
			content(`{"type":"audio","mimeType":"audio/wav","data":"data:audio/wav;base64,aGk="},{"type":"resource","resource":{"uri":"file:///../a b.pdf?v=1","blob":"aGk"}}`),
			`[{"artifact":"verbatim.wav","media_type":"audio/wav","bytes":2},{"artifact":"a_b.pdf","media_type":"application/octet-stream","bytes":2}]`,
			[]string{"verbatim.wav audio/wav hi", "a_b.pdf application/octet-stream hi"},
		},
	} {
		var call files
		got, err := c.call(callctx.With(t.Context(), &call), "fx.verbatim", `{"result":`+test.result+`}`)
		if err != nil || got != test.want || !slices.Equal(call.kept, test.files) {
			t.Errorf("%s: got %s, %q, %v; want %s, %q", test.result, got, call.kept, err, test.want, test.files)
		}
	}
}

func TestFailures(t *testing.T) {
	c := connect(t, fixture("fx"))
	ctx := callctx.With(t.Context(), &files{err: errors.New("too many")})
	for _, test := range []struct{ tool, args, want string }{
		{"fx.fail", `{}`, "out of credit"},
		{"fx.refuse", `{}`, "the fixture does not do that"},
		{"fx.garble", `{}`, "the server's answer is not valid JSON, or is nested too deeply"},
		{"fx.verbatim", `{"result":{"isError":true,"structuredContent":{"code":7}}}`, `{"code":7}`},
		{"fx.verbatim", `{"result":{"isError":true}}`, "the tool reported an error without a message"},
		{"fx.verbatim", `{"result":[1]}`, "the server's result is not an object: [1]; the call may have taken effect"},
		{"fx.screenshot", `{}`, "the tool ran, but a file that it returned was not kept: too many"},
	} {
		if _, err := c.call(ctx, test.tool, test.args); fmt.Sprint(err) != test.want {
			t.Errorf("%s(%s): got %v, want %s", test.tool, test.args, err, test.want)
		}
	}
}

func TestAnAnswerTooLargeToReadIsASizeLimit(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "remote", Version: "1"}, nil)
	addEcho(server, "echo", new(atomic.Int32))
	// The flood is written below the SDK, which would take seconds to encode it.
	flooding := func(handler http.Handler) mcp.Server {
		return listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.ServeHTTP(floodWriter{w}, r) }))
	}
	for name, source := range map[string]mcp.Server{
		"stdio":      fixture("web", "-quirk", "flood"),
		"streamed":   flooding(streamable(server, nil)),
		"plain JSON": flooding(streamable(server, &sdk.StreamableHTTPOptions{JSONResponse: true})),
		"SSE":        flooding(sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil)),
	} {
		t.Run(name, func(t *testing.T) {
			c := connect(t, source)
			_, err := c.call(t.Context(), "web.echo", `{"a":"FLOOD"}`)
			if limit, ok := errors.AsType[*limits.Error](err); !ok || limit.Kind != limits.Size {
				t.Errorf("got %v", err)
			}
			eventually(t, "the server answered again", func() bool {
				got, _ := c.call(t.Context(), "web.echo", `{}`)
				return got == `{}`
			})
		})
	}
}

type floodWriter struct{ http.ResponseWriter }

func (w floodWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w floodWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.ResponseWriter, mcpfixture.Flood(string(p)))
	return len(p), err
}
