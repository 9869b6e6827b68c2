package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	// A default may hold references of its own, one level deep.
	reference = regexp.MustCompile(`\$?\$\{(?:[^{}]|\$\{[^{}]*\})*\}`)
	variable  = regexp.MustCompile(`(?s)^(?:env:([^:]+)|([A-Za-z_]\w*))(?::-(.*))?$`)
	notInName = regexp.MustCompile(`\W`)
)

// expanded returns n's text with its references replaced. What they give is not expanded again.
func (p *parser) expanded(n node) string {
	return p.expand(n, p.literal(n))
}

func (p *parser) expand(n node, text string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name := match[2 : len(match)-1]
		if value, ok := p.editorVariable(name); ok {
			return value
		}
		if id, ok := strings.CutPrefix(name, "input:"); ok {
			return p.input(n, id)
		}
		parts := variable.FindStringSubmatch(name)
		if parts == nil {
			return match // such as a shell's ${1} or ${name%.txt}
		}
		value, set := p.lookup(parts[1] + parts[2])
		if value == "" && strings.Contains(name, ":-") {
			return p.expand(n, parts[3])
		}
		if !set {
			p.skip(n, "%s needs the environment variable %s, which is not set", n.path, parts[1]+parts[2])
		}
		return value
	})
}

func (p *parser) editorVariable(name string) (string, bool) {
	switch name {
	case "workspaceFolder", "workspaceRoot":
		return p.workspace, true
	case "workspaceFolderBasename":
		return filepath.Base(p.workspace), true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	case "userHome":
		home, err := os.UserHomeDir()
		return home, err == nil
	}
	return "", false
}

// input stands in for a value that VS Code would prompt for.
func (p *parser) input(n node, id string) string {
	name := "SLUICE_INPUT_" + strings.ToUpper(notInName.ReplaceAllString(id, "_"))
	value, set := p.lookup(name)
	if !set {
		p.skip(n, "%s needs the input %q; give it in the environment variable %s", n.path, id, name)
	}
	return value
}

// filePath returns n's text as an absolute path, or "" when there is none.
func (p *parser) filePath(n node) string {
	path := p.withHome(p.expanded(n))
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.workspace, path)
}

func (p *parser) withHome(path string) string {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return home + path[1:]
}
