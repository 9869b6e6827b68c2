package project

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

const module = "github.com/sluice/sluice"

// output runs a command in dir, with env added to the environment.
func output(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type goPackage struct {
	ImportPath, Name, Dir, Doc, Export string
	GoFiles, TestGoFiles, XTestGoFiles []string
	Imports, Deps                      []string
}

func (p goPackage) folder() string { return strings.TrimPrefix(p.ImportPath, module+"/") }

func (p goPackage) isPublic() bool {
	return p.Name != "main" && len(p.GoFiles) > 0 && p.folder() != p.ImportPath && !isInternal(p.folder())
}

func isInternal(folder string) bool { return strings.Contains("/"+folder+"/", "/internal/") }

func listPackages(t *testing.T, args ...string) (list []goPackage) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(output(t, testenv.Root(t), nil, append([]string{"go", "list", "-json"}, args...)...)))
	for decoder.More() {
		var p goPackage
		must(t, decoder.Decode(&p))
		list = append(list, p)
	}
	return list
}

func TestImportsRunOneWay(t *testing.T) {
	// What each top folder may reach, also by way of internal packages.
	below := map[string][]string{
		"limits":   {},
		"tools":    {"limits"},
		"bridge":   {"limits", "tools"},
		"snapshot": {"limits"},
		"sandbox":  {"limits", "tools", "bridge"},
		"internal": {"limits", "tools", "bridge", "snapshot", "sandbox"},
		"runtime":  {"limits", "tools", "bridge", "snapshot", "sandbox"},
		"agent":    {"limits", "tools", "bridge", "snapshot", "sandbox", "runtime"},
	}
	for _, p := range listPackages(t, "./...") {
		top, _, _ := strings.Cut(p.folder(), "/")
		allowed, ruled := below[top]
		if p.Name != "main" && !ruled && top != "cmd" && top != "examples" {
			t.Errorf("%s has no place in the layout", p.folder())
		}
		for _, dependency := range p.Deps {
			folder, ours := strings.CutPrefix(dependency, module+"/")
			other, _, _ := strings.Cut(folder, "/")
			switch {
			case !ours || other == top:
			case top == "examples" && isInternal(folder) && slices.Contains(p.Imports, dependency):
				t.Errorf("%s imports %s, which a user could not", p.folder(), folder)
			case ruled && (other != "internal" || top == "limits") && !slices.Contains(allowed, other):
				t.Errorf("%s may not depend on %s", p.folder(), folder)
			}
		}
	}
}

func TestRuntimePullsInNoOptionalCode(t *testing.T) {
	deps := listPackages(t, "./runtime")[0].Deps
	if !slices.Contains(deps, module+"/tools") {
		t.Fatalf("these are not the runtime's dependencies: %v", deps)
	}
	for _, dependency := range deps {
		for _, word := range []string{"modelcontextprotocol", "/mcp", "openapi", "jackc", "postgres", "tiktoken", "anthropic", "openai", "otel/sdk", "otel/exporters", "cobra", "testenv"} {
			if strings.Contains(dependency, word) {
				t.Errorf("runtime depends on %s", dependency)
			}
		}
	}
}
