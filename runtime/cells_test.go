package runtime_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/runtime"
)

// A file under testdata holds cases. A case is a line "## name" and then its
// cells. A cell is code, followed by what is expected of it:
//
//	=> JSON        the value, or nothing after the arrow for none
//	!! kind [line] the error
//	?? text        what the model reads holds this
//	-- text        and not this
type dataCell struct {
	code   string
	checks []string
}

func eachCase(t *testing.T, folder string, test func(*testing.T, []dataCell)) {
	files, err := filepath.Glob(filepath.Join("testdata", folder, "*.txt"))
	if err != nil || len(files) == 0 {
		t.Fatal("no cases", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(t, err)
		for _, one := range strings.Split("\n"+string(text), "\n## ")[1:] {
			name, body, _ := strings.Cut(one, "\n")
			t.Run(name, func(t *testing.T) { test(t, parseCells(body)) })
		}
	}
}

func parseCells(body string) (cells []dataCell) {
	for line := range strings.Lines(strings.TrimRight(body, "\n")) {
		switch mark, _, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case mark == "=>" || mark == "!!" || mark == "??" || mark == "--":
			cells[len(cells)-1].checks = append(cells[len(cells)-1].checks, strings.TrimSpace(line))
		case len(cells) == 0 || cells[len(cells)-1].checks != nil:
			cells = append(cells, dataCell{code: line})
		default:
			cells[len(cells)-1].code += line
		}
	}
	return cells
}

func (c dataCell) run(t *testing.T, e evaluator) {
	t.Helper()
	result := eval(t, e, c.code)
	if len(c.checks) == 0 {
		t.Fatal("a cell expects nothing")
	}
	for _, line := range c.checks {
		switch mark, want, _ := strings.Cut(line, " "); mark {
		case "=>":
			wantValue(t, result, want)
		case "??":
			wantText(t, result, want)
		case "--":
			if strings.Contains(result.Text(), want) {
				t.Errorf("the text holds %q: %s", want, result.Text())
			}
		default:
			if result.Error == nil || !strings.HasPrefix(fmt.Sprint(result.Error.Kind, " ", result.Error.Line, " "), want+" ") {
				t.Errorf("got %+v, want %s; text: %s", result.Error, want, result.Text())
			}
		}
	}
}

// A session compiles top-level names differently, and must not be told apart by it.
func TestCells(t *testing.T) {
	backends(t, func(t *testing.T, cfg runtime.Config) {
		rt := open(t, cfg)
		eachCase(t, "cells", func(t *testing.T, cells []dataCell) {
			for i, c := range cells {
				c.run(t, rt)
				if !strings.Contains(t.Name(), "stateless") {
					c.run(t, session(t, rt, fmt.Sprint(t.Name(), i)))
				}
			}
		})
	})
}

func TestSessionCells(t *testing.T) {
	backends(t, func(t *testing.T, cfg runtime.Config) {
		rt := open(t, cfg)
		eachCase(t, "sessions", func(t *testing.T, cells []dataCell) {
			live, restored := session(t, rt, t.Name()), session(t, rt, t.Name()+" restored")
			for _, c := range cells {
				c.run(t, live)
				c.run(t, restored)
				data, err := restored.Snapshot(t.Context())
				check(t, err)
				check(t, restored.Restore(t.Context(), data))
			}
		})
	})
}
