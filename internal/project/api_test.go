package project

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

var update = flag.Bool("update", false, "write api.txt")

const apiHeader = "# The exported API: Go names, commands, flags and JSON fields. Written by `make api`.\n" +
	"# A line that goes or changes is an incompatible change.\n"

func TestAPI(t *testing.T) {
	current := slices.Concat(goAPI(t), commandAPI(t, testenv.Sluice(t)), jsonAPI(t))
	slices.Sort(current)
	current = slices.Compact(current)
	path := filepath.Join(testenv.Root(t), "api.txt")
	if *update {
		must(t, os.WriteFile(path, []byte(apiHeader+strings.Join(current, "\n")+"\n"), 0o644))
	}
	text, err := os.ReadFile(path)
	must(t, err)
	promised := strings.Split(strings.TrimSpace(strings.TrimPrefix(string(text), apiHeader)), "\n")
	for _, line := range without(promised, current) {
		t.Errorf("incompatible change; this is gone or different: %s", line)
	}
	for _, line := range without(current, promised) {
		t.Errorf("not in api.txt; run `make api` to promise it: %s", line)
	}
	for _, line := range current {
		if strings.Contains(line, "goja") || strings.Contains(line, "internal/") {
			t.Errorf("machinery shows in the API: %s", line)
		}
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func goAPI(t *testing.T) (lines []string) {
	packages, exports := listPackages(t, "-export", "-deps", "./..."), map[string]string{}
	for _, p := range packages {
		exports[p.ImportPath] = p.Export
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, p := range slices.DeleteFunc(packages, func(p goPackage) bool { return !p.isPublic() }) {
		pkg, err := compiled.Import(p.ImportPath)
		must(t, err)
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				for _, line := range declare(pkg.Scope().Lookup(name)) {
					lines = append(lines, "go "+p.folder()+": "+line)
				}
			}
		}
	}
	return lines
}

func declare(object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", object.Name(), typeText(object.Type()), object.Val().ExactString())}
	case *types.Func:
		return []string{"func " + object.Name() + signature(object.Signature())}
	case *types.TypeName:
		return declareType(object.Name(), object.Type())
	}
	return []string{"var " + object.Name() + " " + typeText(object.Type())}
}

// declareType gives each field and method a line, since more may be added. An
// interface has one line for all, since a new method breaks its implementations.
func declareType(name string, typ types.Type) (lines []string) {
	switch underlying := typ.Underlying().(type) {
	case *types.Interface:
		var methods []string
		for method := range underlying.Methods() {
			methods = append(methods, method.Name()+signature(method.Signature()))
		}
		return []string{"type " + name + " interface { " + strings.Join(methods, "; ") + " }"}
	case *types.Struct:
		lines = append(lines, "type "+name+" struct")
		for i := range underlying.NumFields() {
			if field := underlying.Field(i); field.Exported() {
				key, _, _ := strings.Cut(reflect.StructTag(underlying.Tag(i)).Get("json"), ",")
				lines = append(lines, strings.TrimSuffix(fmt.Sprintf("field %s.%s %s json:%s", name, field.Name(), typeText(field.Type()), key), " json:"))
			}
		}
	default:
		lines = append(lines, "type "+name+" "+typeText(underlying))
	}
	for method := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		receiver := "*" + name
		if types.NewMethodSet(typ).Lookup(nil, method.Obj().Name()) != nil {
			receiver = name
		}
		if method.Obj().Exported() {
			lines = append(lines, "method ("+receiver+") "+method.Obj().Name()+signature(method.Type().(*types.Signature)))
		}
	}
	return lines
}

func typeText(typ types.Type) string {
	if sig, ok := typ.(*types.Signature); ok {
		return "func" + signature(sig)
	}
	return types.TypeString(typ, func(p *types.Package) string { return strings.TrimPrefix(p.Path(), module+"/") })
}

// signature leaves out the parameters' names, which may change.
func signature(sig *types.Signature) string {
	list := func(tuple *types.Tuple) (texts []string) {
		for v := range tuple.Variables() {
			texts = append(texts, typeText(v.Type()))
		}
		return texts
	}
	var generic []string
	for p := range sig.TypeParams().TypeParams() {
		generic = append(generic, p.Obj().Name()+" "+typeText(p.Constraint()))
	}
	params := list(sig.Params())
	if sig.Variadic() {
		params[len(params)-1] = strings.Replace(params[len(params)-1], "[]", "...", 1)
	}
	text := fmt.Sprintf("[%s](%s) (%s)", strings.Join(generic, ", "), strings.Join(params, ", "), strings.Join(list(sig.Results()), ", "))
	return strings.TrimSuffix(strings.TrimPrefix(text, "[]"), " ()")
}

var (
	commandSection = regexp.MustCompile(`(?m)^.*Commands:\n(  .*\n)+`)
	commandLine    = regexp.MustCompile(`(?m)^  (\S+)`)
	flagLine       = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)`)
)

// commandAPI reads the help of a command and of all those under it.
func commandAPI(t *testing.T, binary string, path ...string) []string {
	help := output(t, "", nil, slices.Concat([]string{binary}, path, []string{"--help"})...)
	name := strings.Join(append([]string{"command sluice"}, path...), " ")
	lines := []string{name}
	own, _, _ := strings.Cut(help, "Global Flags:") // those are listed once, under the command that shares them
	for _, match := range flagLine.FindAllStringSubmatch(own, -1) {
		for _, spelling := range match[1:] {
			if spelling != "" && spelling != "-h" && spelling != "--help" {
				lines = append(lines, name+" "+spelling)
			}
		}
	}
	for _, match := range commandLine.FindAllStringSubmatch(strings.Join(commandSection.FindAllString(help, -1), ""), -1) {
		if match[1] != "help" {
			lines = append(lines, commandAPI(t, binary, append(slices.Clone(path), match[1])...)...)
		}
	}
	return lines
}

// jsonAPI lists the JSON fields of the packages that write or read a user's
// JSON through types that are not exported.
func jsonAPI(t *testing.T) (lines []string) {
	tag := regexp.MustCompile("`json:\"(\\w+)")
	for _, p := range listPackages(t, "./runtime", "./cmd/sluice", "./internal/config") {
		for _, match := range tag.FindAllStringSubmatch(source(t, p, p.GoFiles), -1) {
			lines = append(lines, "json "+filepath.Base(p.Dir)+": "+match[1])
		}
	}
	return lines
}

func source(t *testing.T, p goPackage, files []string) string {
	var all strings.Builder
	for _, name := range files {
		text, err := os.ReadFile(filepath.Join(p.Dir, name))
		must(t, err)
		all.Write(text)
	}
	return all.String()
}

func TestPublicPackagesHaveDocsAndExamples(t *testing.T) {
	runnable := regexp.MustCompile(`(?s)\nfunc Example.*// (Unordered o|O)utput:`)
	for _, p := range listPackages(t, "./...") {
		if p.isPublic() && (p.Doc == "" || !runnable.MatchString(source(t, p, append(p.TestGoFiles, p.XTestGoFiles...)))) {
			t.Errorf("%s lacks a doc comment or an Example with its output", p.folder())
		}
	}
}
