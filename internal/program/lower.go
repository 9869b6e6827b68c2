package program

import (
	"fmt"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"

	"github.com/sluice/sluice/internal/cell"
)

const (
	unexpectedEnd = "Unexpected end of input"
	// loweredFile is the file of frames that map to no line of the cell.
	loweredFile    = "sluice"
	defaultExport  = "$sluice_default"
	maxModuleWords = 200
)

var (
	exportForm = lazyPattern(`^export\b(?:\s+default\b(?:\s+(?:async\s+)?function\b\s*\*?\s*([\w$]+))?|\s*(?:type\s*)?\{[^}]*\})?`)
	typeImport = lazyPattern(`^import\s+type\s[^"']*["'][^"']*["']`)
	importName = lazyPattern(`^import\b[^"'(]*["']([^"']*)["']`)
	// esbuild drops a final `undefined`, which would make the statement before it the value.
	finalUndefined = lazyPattern(`(?:[;}]|[)\]]\s*\n)\s*undefined\s*;?\s*$`)
)

// NoModules is what a script is told when it asks for a module.
func NoModules(name string) string {
	return fmt.Sprintf("cannot load %q: there are no modules, files or network. Use tools.* and the built-in globals (URL, Buffer, Intl, crypto.randomUUID, setTimeout...)", name)
}

// parseLowered has esbuild turn TypeScript, and what goja lacks, into what goja runs.
func parseLowered(name, source string) (*tree, *cell.Failure) {
	lastLine := strings.Count(strings.TrimRight(source, " \t\r\n"), "\n") + 1
	tail := ""
	if finalUndefined().MatchString(source) {
		tail = "\n;return"
	}
	// Only the parser can tell the keywords import and export from the same
	// words in a string, so each is dealt with where esbuild stumbles on it.
	for range maxModuleWords {
		lowered := transform(name, wrapperOpen+source+tail+wrapperClose)
		if len(lowered.Errors) == 0 {
			return parseMapped(name, lowered, lastLine)
		}
		problem := lowered.Errors[0]
		failure := &cell.Failure{Kind: cell.Syntax, Message: problem.Text}
		if problem.Location == nil {
			return nil, failure
		}
		at := offset(wrapperOpen+source, problem.Location) - len(wrapperOpen)
		if failure.Line = min(problem.Location.Line, lastLine); at < 0 || at >= len(source) {
			// A string cannot go on in the next line, which is where the wrapper goes on.
			if problem.Location.Line > strings.Count(source, "\n")+1 {
				failure.Message = endProblem(name, source)
			}
			return nil, failure
		}
		at = moduleKeyword(source, at)
		rest := source[at:]
		if form := exportForm().FindStringSubmatch(rest); form != nil {
			replacement, entry := unexport(form)
			source = source[:at] + replacement + rest[len(form[0]):]
			if entry != "" {
				tail = fmt.Sprintf("\n;typeof %[1]s === 'function' ? %[1]s() : %[1]s", entry)
			}
		} else if statement := typeImport().FindString(rest); statement != "" {
			source = source[:at] + newlines(statement) + rest[len(statement):]
		} else {
			if module := importName().FindStringSubmatch(rest); module != nil {
				failure.Message = NoModules(module[1])
			}
			return nil, failure
		}
	}
	return nil, &cell.Failure{Kind: cell.Syntax, Message: "too many export statements; a cell is not a module"}
}

// moduleKeyword moves an error's position back to an import or export just before it.
func moduleKeyword(source string, at int) int {
	before := strings.TrimRight(source[:at], " \t")
	before = strings.TrimRight(strings.TrimSuffix(before, " type"), " \t")
	if strings.HasSuffix(before, "import") || strings.HasSuffix(before, "export") {
		return len(before) - len("import")
	}
	return at
}

// unexport returns what replaces the start of an export statement, and the name of a default export.
func unexport(form []string) (replacement, entry string) {
	whole, function := form[0], form[1]
	_, declaration, isDefault := strings.Cut(whole, "default")
	switch {
	case function != "":
		return declaration, function
	case isDefault && !strings.HasSuffix(whole, "}"):
		return "var " + defaultExport + " =" + newlines(whole), defaultExport
	}
	return newlines(whole), ""
}

// endProblem explains an error that the parser met only in the wrapper's closing text.
func endProblem(name, source string) string {
	if len(transform(name, wrapperOpen+source+"\n)").Errors) == 0 {
		return `Unexpected "}"`
	}
	return unexpectedEnd
}

func offset(text string, location *api.Location) int {
	at := 0
	for line := 1; line < location.Line; line++ {
		next := strings.IndexByte(text[at:], '\n')
		if next < 0 {
			return len(text)
		}
		at += next + 1
	}
	return at + location.Column
}

func transform(name, text string) api.TransformResult {
	return api.Transform(text, api.TransformOptions{
		Loader:         api.LoaderTS,
		Target:         api.ESNext,
		Charset:        api.CharsetUTF8,
		Sourcefile:     name,
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		LegalComments:  api.LegalCommentsNone,
		LogLevel:       api.LogLevelSilent,
		Supported:      map[string]bool{"async-generator": false, "using": false, "decorators": false, "dynamic-import": false},
	})
}

func parseMapped(name string, lowered api.TransformResult, lastLine int) (*tree, *cell.Failure) {
	positions, err := sourcemap.Parse("", lowered.Map)
	t, problem := parseWrapped(loweredFile, string(lowered.Code))
	if problem != nil {
		failure := &cell.Failure{Kind: cell.Syntax, Message: problem.Message}
		if err == nil && problem.File != nil {
			at := problem.File.Position(problem.Offset)
			_, _, line, _, _ := positions.Source(at.Line, at.Column)
			failure.Line = min(line, lastLine)
		}
		return nil, failure
	}
	if err == nil {
		t.file.SetSourceMap(positions)
	}
	t.name, t.lowered = name, true
	return t, nil
}
