package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/tools/mcp"
)

var machine = surroundings{
	lookup: func(name string) (string, bool) {
		value, ok := map[string]string{"TOKEN": "s3cret", "EMPTY": "", "NESTED": "${TOKEN}", "SLUICE_INPUT_API_KEY": "typed"}[name]
		return value, ok
	},
	readFile: func(path string) ([]byte, error) {
		if filepath.Base(path) == ".env" {
			return []byte("\uFEFF# keys\r\nA=from file\r\nexport B=\"quoted\"\r\n"), nil
		}
		return nil, fs.ErrNotExist
	},
}

func mustParse(t *testing.T, text string) *File {
	t.Helper()
	file, err := parse(".vscode/mcp.json", []byte(text), machine)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

const plain = `{"mcpServers": {"fx": {"command": "run", "args": ["é", "a//b"]}}}`

func forms(t testing.TB) map[string]string {
	t.Helper()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	const fx = `"fx": {"command": "run", "args": ["é", "a//b"]}`
	return map[string]string{
		"Claude Desktop":      plain,
		"UTF-16":              utf16,
		"VS Code":             "\uFEFF{\r\n// note\r\n\"inputs\": [], /* x */ \"servers\": {\"fx\": {\"type\": \"stdio\", \"command\": \"run\", \"args\": [\"é\", \"a//b\",],},},\r\n} // end",
		"VS Code's settings":  `{"editor.tabSize": 2, "mcp": {"servers": {` + fx + `}}}`,
		"a dotted key":        `{"mcp.servers": {` + fx + `}}`,
		"stray spaces":        `{"mcpServers": {"fx": {"command": " run ", "args": ["é", "a//b"]}}}`,
		"one command line":    `{"mcpServers": {"fx": {"command": "run é a//b"}}}`,
		"unknown keys, nulls": `{"theme": 1, "mcpServers": {"//": "note", "fx": {"command": "run", "args": ["é", "a//b"], "env": null, "url": null, "autoApprove": []}}}`,
		"entries that are off": `{"mcpServers": {"a": {"disabled": true, "command": "${UNSET}"}, "b": {"enabled": false}, ` +
			`"c": {"disabled": "true"}, ` + fx + `}}`,
	}
}

func TestEveryFormGivesTheSameServer(t *testing.T) {
	want := []mcp.Server{{Name: "fx", Command: "run", Args: []string{"é", "a//b"}, Env: map[string]string{}}}
	for name, text := range forms(t) {
		if file := mustParse(t, text); !reflect.DeepEqual(file.Servers, want) || file.Warnings != nil {
			t.Errorf("%s: got %+v", name, file)
		}
	}
}

func TestVariables(t *testing.T) {
	workspace, _ := os.Getwd()
	for text, want := range map[string]string{
		"${TOKEN}":                "s3cret",
		"a ${env:TOKEN} b":        "a s3cret b",
		"${EMPTY}":                "",
		"${UNSET:-x y}":           "x y",
		"${EMPTY:-x}":             "x",
		"${UNSET:-}":              "",
		"${TOKEN:-${UNSET}}":      "s3cret",
		"${env:UNSET:-${TOKEN}}!": "s3cret!",
		"${NESTED}":               "${TOKEN}",
		"$${TOKEN} $TOKEN ${1}":   "${TOKEN} $TOKEN ${1}",
		"${input:api-key}":        "typed",
		"${workspaceFolder}${/}a": filepath.Join(workspace, "a"),
	} {
		file := mustParse(t, `{"servers": {"fx": {"command": "run", "args": ["`+text+`"]}}}`)
		if len(file.Servers) != 1 || file.Servers[0].Args[0] != want {
			t.Errorf("%s: got %+v, want %q", text, file, want)
		}
	}
}

func TestEverySetting(t *testing.T) {
	workspace, _ := os.Getwd()
	got := mustParse(t, `{
	  "mcpServers": {
	    "local": {"command": "run", "args": ["-p", 8080], "cwd": "sub", "envFile": ".env", "env": {"A": "wins", "DEBUG": true}, "disabledTools": ["rm"]},
	    "web": {"type": "streamable-http", "url": "https://example.com/mcp", "headers": {"Authorization": "Bearer ${TOKEN}\n"}},
	    "old": {"type": "sse", "serverUrl": "http://example.com/sse"}
	  },
	  "openapi": {"api": {"spec": "api.yaml", "baseUrl": "https://example.com/v1", "headers": {"X-Key": "${TOKEN}"}, "methods": ["POST"]}},
	  "sluice": {"direct": ["web.*"], "both": ["old.find"]}
	}`)
	want := &File{
		Servers: []mcp.Server{
			{Name: "local", Command: "run", Args: []string{"-p", "8080"}, Dir: filepath.Join(workspace, "sub"), Env: map[string]string{"A": "wins", "B": "quoted", "DEBUG": "true"}},
			{Name: "web", URL: "https://example.com/mcp", Transport: mcp.StreamableHTTP, Headers: map[string]string{"Authorization": "Bearer s3cret"}},
			{Name: "old", URL: "http://example.com/sse", Transport: mcp.SSE, Headers: map[string]string{}},
		},
		APIs: []API{{
			Name: "api", Place: ".vscode/mcp.json:7", Spec: filepath.Join(workspace, "api.yaml"), BaseURL: "https://example.com/v1",
			Headers: map[string]string{"X-Key": "s3cret"}, Methods: []string{"POST"},
		}},
		DisabledTools: map[string][]string{"local": {"rm"}},
		Direct:        []string{"web.*"},
		Both:          []string{"old.find"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAnEntryThatCannotRunHereIsLeftOutAlone(t *testing.T) {
	for entry, want := range map[string]string{
		`{"command": "run", "env": {"K": "${UNSET}"}}`: "servers.bad.env.K needs the environment variable UNSET",
		`{"command": "${UNSET}"}`:                      "UNSET",
		`{"url": "${UNSET}/mcp"}`:                      "UNSET",
		`{"command": "run", "args": ["${input:pat}"]}`: "SLUICE_INPUT_PAT",
		`{"command": "run", "envFile": "gone"}`:        "does not exist",
		`{"type": "ws", "url": "ws://example.com"}`:    `"ws"`,
	} {
		file := mustParse(t, "{\"servers\": {\n\"bad\": "+entry+",\n\"good\": {\"command\": \"run\"}}}")
		if len(file.Servers) != 1 || file.Servers[0].Name != "good" || len(file.Warnings) != 1 {
			t.Fatalf("%s: got %+v", entry, file)
		}
		if got := file.Warnings[0].Error(); !strings.Contains(got, "mcp.json:2: ") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
	if file := mustParse(t, `{"mcpservers": {}}`); len(file.Warnings) != 1 {
		t.Errorf("a file with no known section: got %+v", file)
	}
}

func TestAnIgnoredAllowlistGetsAWarning(t *testing.T) {
	for setting, warnings := range map[string]int{`"includeTools": ["a"]`: 1, `"tools": []`: 1, `"tools": ["*"]`: 0, `"autoApprove": ["a"]`: 0} {
		if file := mustParse(t, `{"servers": {"fx": {"command": "run", `+setting+`}}}`); len(file.Servers) != 1 || len(file.Warnings) != warnings {
			t.Errorf("%s: got %+v", setting, file)
		}
	}
}

var faults = map[string]string{
	"":                                  "1: the file is empty",
	"```json\n{}\n```":                  "1: remove the Markdown fence",
	"[]":                                "1: the file must be an object, not an array",
	"{\n\"mcpServers\": {\n\"fx\" {}}}": "3: invalid character '{'",
	"{\r\n\"a\": 1\r\n\"b\": 2}":        "3: a comma is missing",
	"{\n\"servers\": {\n":               "2: the file ends too early",
	"{\n'a': 1}":                        "2: text must stand in straight double quotes",
	"{\n“a”: 1}":                        "2: text must stand in straight double quotes",
	"{\n\"a\": \"C:\\s3cret\"}":         "2: a string is not closed on its line, or holds a tab or a lone backslash",
	"{\n\"a\": s3cret}":                 "2: this is not a JSON value",
	"{\n\"a\": \"caf\xe9\"}":            "2: the text is neither UTF-8 nor UTF-16",
	"{\n\"servers\": []}":               "2: servers must be an object, not an array",
	"{\"servers\": {\n\"fx\": {}}}":     `2: servers.fx needs a "command" or a "url"`,
	"{\"servers\": {\n\"fx\": {\"type\": \"http\"}}}":                                       `2: servers.fx needs a "url"`,
	"{\"servers\": {\"fx\": {\"command\": \"a\",\n\"args\": \"-x\"}}}":                      "2: servers.fx.args must be an array of strings, not a string",
	"{\"servers\": {\"fx\": {\"command\": \"a\", \"args\": [\n[]]}}}":                       "2: servers.fx.args[0] must be a string",
	"{\"servers\": {\"fx\": {\n\"disabled\": \"perhaps\"}}}":                                "2: servers.fx.disabled must be true or false",
	"{\"servers\": {\"fx\": {\n\"url\": \"example.com/s3cret\"}}}":                          "2: servers.fx.url must be a URL",
	"{\"servers\": {\n\"fx\": {\"command\": \"a\", \"url\": \"http://a\"}}}":                "2: servers.fx has both",
	"{\"servers\": {\"a\": {\"command\": \"a\"},\n\"a\": {\"command\": \"b\"}}}":            `2: the name "a" is used twice`,
	"{\"servers\": {\"a\": {\"url\": \"http://a\", \"headers\": {\n\"X\": \"a\\nB: c\"}}}}": "2: servers.a.headers.X is not a valid HTTP header",
	"{\"openapi\": {\n\"a\": {}}}":                                                          `2: openapi.a needs a "spec"`,
	"{\"openapi\": {\"a\": {\"spec\": \"a\",\n\"base_url\": \"http://a\"}}}":                "2: unknown setting openapi.a.base_url",
	"{\"openapi\": {\"a\": {\n\"spec\": \"https://a/s3cret\"}}}":                            "2: openapi.a.spec must be a file",
	"{\"sluice\": {\n\"drect\": []}}":                                                       "2: unknown setting sluice.drect",
}

func TestAFaultNamesItsLineAndCause(t *testing.T) {
	for text, want := range faults {
		_, err := parse("mcp.json", []byte(text), machine)
		if err == nil || !strings.HasPrefix(err.Error(), "mcp.json:"+want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	if _, err := parse("mcp.json", []byte(strings.Repeat("[", 1<<20)), machine); err == nil {
		t.Error("endless nesting was accepted")
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range forms(f) {
		f.Add([]byte(text))
	}
	for text := range faults {
		f.Add([]byte(text))
	}
	f.Add([]byte(`{"servers": {"a": {"command": "${A:-${env:B}}", "envFile": ".env", "cwd": "~/${input:c}"}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := parse("mcp.json", data, machine)
		if err != nil {
			if fault, ok := errors.AsType[*Error](err); !ok || fault.Line < 1 || fault.Line > len(data)+1 {
				t.Fatalf("an error without a line of the file: %v", err)
			}
			return
		}
		seen := map[string]bool{"": true}
		for _, server := range file.Servers {
			if seen[server.Name] || (server.Command == "") == (server.URL == "") {
				t.Fatalf("a server that mcp.Connect would refuse: %+v", server)
			}
			seen[server.Name] = true
		}
	})
}
