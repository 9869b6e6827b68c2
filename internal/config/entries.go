package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/sluice/sluice/internal/textfile"
	"github.com/sluice/sluice/tools/mcp"
)

// entries reads each entry of a section that is switched on. read returns the function that keeps it.
func (p *parser) entries(section node, read func(entry node, fields map[string]node) (keep func())) {
	for _, entry := range p.members(section) {
		if isComment(entry) {
			continue
		}
		fields := p.fields(entry)
		if p.boolean(fields["disabled"], false) || !p.boolean(fields["enabled"], true) {
			continue
		}
		if entry.key == "" {
			p.fail(entry, "an entry of %s has an empty name", section.path)
		} else if p.names[entry.key] {
			p.fail(entry, "the name %q is used twice", entry.key)
		}
		p.names[entry.key] = true

		p.obstacle = nil
		if keep := read(entry, fields); p.obstacle == nil {
			keep()
		} else {
			p.file.Warnings = append(p.file.Warnings, p.obstacle)
		}
	}
}

// isComment recognizes how people write remarks in strict JSON: "//": "text".
func isComment(entry node) bool {
	return entry.kind() == '"' && strings.IndexAny(entry.key, "/_#$") == 0
}

func (p *parser) server(entry node, fields map[string]node) func() {
	server := mcp.Server{Name: entry.key}
	address := cmp.Or(fields["url"], fields["serverUrl"], fields["httpUrl"])
	kind := cmp.Or(fields["type"], fields["transport"], fields["transportType"])
	local := !fields["command"].absent()
	switch name := p.literal(kind); strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)) {
	case "":
		if local && !address.absent() {
			p.fail(entry, `%s has both "command" and "url"; remove one, or choose with "type"`, entry.path)
		}
	case "stdio", "local":
		local = true
	case "http", "streamablehttp":
		local, server.Transport = false, mcp.StreamableHTTP
	case "sse":
		local, server.Transport = false, mcp.SSE
	case "remote":
		local = false
	default:
		p.skip(kind, `%s is %q, and only "stdio", "http" and "sse" are supported`, kind.path, name)
		return nil
	}
	switch {
	case local:
		p.program(&server, entry, fields)
	case !address.absent():
		server.URL, server.Headers = p.url(address), p.headers(fields["headers"])
	case kind.absent():
		p.fail(entry, `%s needs a "command" or a "url"`, entry.path)
	default:
		p.fail(entry, `%s needs a "url"`, entry.path)
	}
	disabled := p.list(cmp.Or(fields["disabledTools"], fields["excludeTools"]), p.literal)
	return func() {
		p.warnOfAllowlist(fields)
		p.file.Servers = append(p.file.Servers, server)
		if len(disabled) > 0 {
			p.file.DisabledTools[server.Name] = disabled
		}
	}
}

// warnOfAllowlist is for the unknown keys that, ignored in silence, would offer more tools than the file's author meant.
func (p *parser) warnOfAllowlist(fields map[string]node) {
	for _, key := range []string{"includeTools", "allowedTools", "enabledTools", "tools"} {
		if list := fields[key]; list.kind() == '[' && !strings.Contains(list.value.String(), `"*"`) {
			p.file.Warnings = append(p.file.Warnings, p.at(list, "%s is ignored, so it hides no tool; use --allow", list.path))
		}
	}
}

func (p *parser) program(server *mcp.Server, entry node, fields map[string]node) {
	server.Command = p.withHome(strings.TrimSpace(p.expanded(fields["command"])))
	if server.Command == "" && p.obstacle == nil {
		p.fail(entry, `%s needs a "command"`, entry.path)
	}
	server.Args = p.list(fields["args"], p.expanded)
	if words := strings.Fields(server.Command); server.Args == nil && len(words) > 1 && !strings.ContainsAny(server.Command, `"'`) {
		// Cursor takes a whole command line here.
		if _, err := os.Stat(server.Command); err != nil {
			server.Command, server.Args = words[0], words[1:]
		}
	}
	server.Dir = p.filePath(fields["cwd"])
	server.Env = p.envFile(fields["envFile"])
	maps.Copy(server.Env, p.table(fields["env"]))
}

func (p *parser) envFile(n node) map[string]string {
	path := p.filePath(n)
	if path == "" {
		return map[string]string{}
	}
	data, err := p.readFile(path)
	if err != nil {
		p.skip(n, "%s: %v", n.path, err)
		return map[string]string{}
	}
	env, err := godotenv.UnmarshalBytes(textfile.Normalize(data))
	if err != nil { // its message would quote the file's secrets
		p.skip(n, "%s: %s is not made of NAME=value lines", n.path, path)
		return map[string]string{}
	}
	return env
}

var apiKeys = []string{"spec", "baseUrl", "baseURL", "headers", "methods", "disabled", "enabled", "description"}

func (p *parser) api(entry node, fields map[string]node) func() {
	if fields["spec"].absent() {
		p.fail(entry, `%s needs a "spec": the file of its OpenAPI description`, entry.path)
	}
	// With a misspelt "baseUrl" ignored, the credentials would go to the description's own server.
	for _, field := range p.members(entry) {
		if !slices.Contains(apiKeys, field.key) && !isComment(field) {
			p.fail(field, `unknown setting %s; there are "spec", "baseUrl", "headers", "methods" and "disabled"`, field.path)
		}
	}
	if spec := p.expanded(fields["spec"]); strings.HasPrefix(spec, "http://") || strings.HasPrefix(spec, "https://") {
		p.fail(fields["spec"], "%s must be a file, not a URL: download the description", fields["spec"].path)
	}
	api := API{
		Name:    entry.key,
		Place:   fmt.Sprintf("%s:%d", p.path, p.lineAt(entry.value.StartOffset)),
		Spec:    p.filePath(fields["spec"]),
		BaseURL: p.url(cmp.Or(fields["baseUrl"], fields["baseURL"])),
		Headers: p.headers(fields["headers"]),
		Methods: p.list(fields["methods"], p.literal),
	}
	return func() { p.file.APIs = append(p.file.APIs, api) }
}

// url never quotes the value in a message, since it can hold a key.
func (p *parser) url(n node) string {
	text := strings.TrimSpace(p.expanded(n))
	if n.absent() || p.obstacle != nil {
		return ""
	}
	if address, err := url.Parse(text); err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		p.fail(n, "%s must be a URL that begins with http:// or https://", n.path)
	}
	return text
}

var headerName = regexp.MustCompile("^[0-9A-Za-z!#$%&'*+.^_`|~-]+$")

func (p *parser) headers(n node) map[string]string {
	headers := p.table(n)
	for _, header := range p.members(n) {
		value, ok := headers[header.key]
		if !ok {
			continue
		}
		value = strings.TrimSpace(value) // a token read from a file ends in a newline
		if !headerName.MatchString(header.key) || strings.ContainsAny(value, "\r\n\x00") {
			p.fail(header, "%s is not a valid HTTP header", header.path)
		}
		headers[header.key] = value
	}
	return headers
}
