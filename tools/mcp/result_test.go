package mcp_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/callctx"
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
		{"fx.screenshot", `{}`, "the tool ran, but a file that it returned was not kept: too many"},
	} {
		if _, err := c.call(ctx, test.tool, test.args); fmt.Sprint(err) != test.want {
			t.Errorf("%s(%s): got %v, want %s", test.tool, test.args, err, test.want)
		}
	}
}
