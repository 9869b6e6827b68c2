// Package typecheck lets tests hand generated declarations to the real compilers.
package typecheck

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

// TypeScript fails the test unless tsc, in strict mode and with the DOM's
// global names present, accepts the declarations and a script that uses them.
func TypeScript(t *testing.T, declarations, script string) {
	t.Helper()
	run(t, map[string]string{"tools.d.ts": declarations, "script.ts": script + "\nexport {};\n"},
		testenv.Node(t), testenv.NPM(t, "typescript/bin/tsc"),
		"--noEmit", "--strict", "--skipDefaultLibCheck", "--target", "es2022", "--module", "es2022", "--moduleResolution", "bundler", "tools.d.ts", "script.ts")
}

// Python fails the test unless Python compiles the stubs.
func Python(t *testing.T, stubs string) {
	t.Helper()
	run(t, map[string]string{"tools.py": stubs}, testenv.Need(t, "python3"), "-W", "error", "-m", "py_compile", "tools.py")
}

func run(t *testing.T, files map[string]string, program string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(command.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%.4000s", filepath.Base(program), err, output)
	}
}
