package jail

import (
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/toolinfo"
)

var undefinedName = regexp.MustCompile(`^NameError: name '(\w{1,100})' is not defined`)

// suggestTools adds the nearest tools to Python's error for an unknown name that the cell uses like one.
func suggestTools(g *gate.Gate, code string, out cell.Outcome) cell.Outcome {
	if out.Failure == nil {
		return out
	}
	match := undefinedName.FindStringSubmatch(out.Failure.Message)
	if match == nil || !strings.Contains(code, match[1]+"(") && !strings.Contains(code, "await "+match[1]+".") {
		return out
	}
	nearest := toolinfo.Nearest(g.Tools(), match[1])
	if source, ok := toolinfo.Source(g.Tools(), match[1]); ok {
		nearest = []string{source}
	}
	if len(nearest) > 0 {
		out.Failure.Message = match[0] + "; did you mean tools." + strings.Join(nearest, ", tools.") + "?" + out.Failure.Message[len(match[0]):]
	}
	return out
}

var (
	mainDefinition = regexp.MustCompile(`(?m)^(async )?def main\(`)
	mainMention    = regexp.MustCompile(`\bmain\b`)
	plotShown      = regexp.MustCompile(`(?m)^[^#\n]*\b(plt|pyplot)\.show\(`)
)

// noteOmissions says why a Python cell that did not fail has less to show than its author meant.
func noteOmissions(code string, out cell.Outcome) cell.Outcome {
	if out.Failure != nil {
		return out
	}
	if mainDefinition.MatchString(code) && len(mainMention.FindAllStringIndex(code, 2)) == 1 {
		out.Notes = append(out.Notes, "main() was defined but not called")
	}
	if strings.Contains(code, ".show(") && !strings.Contains(code, "savefig") && plotShown.MatchString(code) {
		out.Notes = append(out.Notes, `plt.show() shows nothing here; plt.savefig("name.png") returns the figure`)
	}
	return out
}
