// Package config reads the file in which people list their MCP servers, as
// Claude Desktop, Cursor, VS Code and their relatives write it, with two
// sections of our own: "openapi" and "sluice".
package config

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/tools/mcp"
)

const maxFileBytes = 16 << 20

// File is what a config file says, with its variables expanded.
type File struct {
	Servers []mcp.Server
	APIs    []API
	// DisabledTools holds, for each server's name, the tools that are switched off.
	DisabledTools map[string][]string
	// Direct and Both are globs over the tools that a model calls directly, and either way.
	Direct, Both []string
	// Warnings name the entries that were left out, and why.
	Warnings []error
}

// API is an entry of the "openapi" section.
type API struct {
	Name    string
	Place   string // the entry's file:line
	Spec    string // a file's path
	BaseURL string
	Headers map[string]string
	Methods []string // allowed beside GET and HEAD
}

// Error is a fault at one line of a file.
type Error struct {
	Path    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message) }

// Load reads the file at path.
func Load(path string) (*File, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, data, surroundings{lookup: os.LookupEnv, readFile: readFile})
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %s", path, cell.Size(maxFileBytes))
	}
	return data, err
}

// surroundings is everything that parsing takes from outside the file.
type surroundings struct {
	lookup   func(name string) (string, bool)
	readFile func(path string) ([]byte, error)
}

// parser keeps the first fault in err and carries on with zero values, so that
// its readers need no error handling of their own.
type parser struct {
	surroundings
	path      string
	text      []byte
	workspace string // what relative paths start from
	file      File
	names     map[string]bool
	err       error
	obstacle  error // why the current entry cannot be used here, though it is well written
}

func parse(path string, data []byte, around surroundings) (*File, error) {
	p := &parser{surroundings: around, path: path, workspace: workspaceOf(path), names: map[string]bool{}}
	p.file.DisabledTools = map[string][]string{}
	root, err := p.syntax(data)
	if err != nil {
		return nil, err
	}
	p.sections(root)
	if p.err != nil {
		return nil, p.err
	}
	return &p.file, nil
}

// workspaceOf returns the file's folder, or the project's when an editor keeps the file in a folder of its own.
func workspaceOf(path string) string {
	dir := filepath.Dir(path)
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	switch filepath.Base(dir) {
	case ".vscode", ".cursor", ".roo", ".gemini":
		return filepath.Dir(dir)
	}
	return dir
}

func (p *parser) sections(root node) {
	found := false
	for _, section := range p.members(root) {
		switch section.key {
		case "mcpServers", "servers", "mcp.servers":
			p.entries(section, p.server)
		case "mcp": // VS Code's settings.json
			servers := p.fields(section)["servers"]
			if servers.absent() {
				continue
			}
			p.entries(servers, p.server)
		case "openapi":
			p.entries(section, p.api)
		case "sluice":
			p.settings(section)
		default:
			continue
		}
		found = true
	}
	if !found {
		p.file.Warnings = append(p.file.Warnings, p.at(root, `there is no "mcpServers", "servers" or "openapi" section, so the file adds no tools`))
	}
}

// settings refuses unknown keys, unlike the rest: no other program writes this section, so one is a slip.
func (p *parser) settings(section node) {
	for _, setting := range p.members(section) {
		switch setting.key {
		case "direct":
			p.file.Direct = append(p.file.Direct, p.list(setting, p.literal)...)
		case "both":
			p.file.Both = append(p.file.Both, p.list(setting, p.literal)...)
		default:
			p.fail(setting, `unknown setting %s; there are "direct" and "both"`, setting.path)
		}
	}
}
