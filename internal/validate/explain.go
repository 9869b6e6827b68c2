package validate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/sluice/sluice/internal/jsontext"
	"github.com/sluice/sluice/internal/names"
)

const (
	maxProblems     = 4
	maxChoices      = 12
	maxQuoted       = 60
	maxProblemBytes = 300
)

// problem is one thing wrong at one place.
type problem struct {
	path  []string
	text  string   // used when there is no want
	want  []string // the types or values that would do
	got   string
	shape bool // the value is of the wrong type altogether
}

// explainer words the library's tree of errors.
type explainer struct{ schema any }

func explainSchemaError(err error) error {
	var load *jsonschema.LoadURLError
	if errors.As(err, &load) {
		return fmt.Errorf("$ref %q is outside the schema, and is never fetched", strings.TrimPrefix(load.URL, "tool:///"))
	}
	var meta *jsonschema.SchemaValidationError
	var invalid *jsonschema.ValidationError
	if errors.As(err, &meta) && errors.As(meta.Err, &invalid) {
		return errors.New(explainer{}.explain(invalid))
	}
	return errors.New(strings.ReplaceAll(err.Error(), location, ""))
}

func (e explainer) explain(err *jsonschema.ValidationError) string {
	lines := e.lines(e.problems(err))
	if extra := len(lines) - maxProblems; extra > 0 {
		lines = append(lines[:maxProblems], fmt.Sprintf("and %d more", extra))
	}
	return strings.Join(lines, "; ")
}

// lines words problems in a stable order: the library visits properties in map order.
func (e explainer) lines(problems []problem) []string {
	lines := make([]string, len(problems))
	slices.SortStableFunc(problems, func(a, b problem) int {
		return slices.CompareFunc(a.path, b.path, func(x, y string) int {
			return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		})
	})
	for i, p := range problems {
		if p.want != nil {
			p.text = "want " + choices(p.want) + ", got " + p.got
		}
		lines[i] = names.Clip(fieldName(p.path)+": "+p.text, maxProblemBytes)
	}
	return slices.Compact(lines)
}

func (e explainer) problems(err *jsonschema.ValidationError) []problem {
	at := err.InstanceLocation
	switch k := err.ErrorKind.(type) {
	case *kind.Type:
		return []problem{{path: at, want: k.Want, got: k.Got, shape: true}}
	case *kind.Enum:
		return []problem{{path: at, want: quoteAll(k.Want), got: quote(k.Got)}}
	case *kind.Const:
		return []problem{{path: at, want: []string{quote(k.Want)}, got: quote(k.Got)}}
	case *kind.Required:
		return forFields(at, k.Missing, func(string) string { return "required" })
	case *kind.AdditionalProperties:
		return forFields(at, k.Properties, e.unknownField(err.SchemaURL))
	case *kind.AnyOf, *kind.OneOf:
		return e.alternatives(err)
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		var all []problem
		for _, cause := range err.Causes {
			all = append(all, e.problems(cause)...)
		}
		return all
	}
	return []problem{{path: at, text: constraint(err.ErrorKind)}}
}

func forFields(parent, fields []string, text func(string) string) []problem {
	problems := make([]problem, len(fields))
	for i, field := range fields {
		problems[i] = problem{path: append(slices.Clone(parent), field), text: text(field)}
	}
	return problems
}

func (e explainer) unknownField(schemaURL string) func(string) string {
	_, pointer, _ := strings.Cut(schemaURL, "#")
	node := e.schema
	for _, step := range strings.Split(pointer+"/properties", "/")[1:] {
		step, _ = url.PathUnescape(step)
		node = child(node, strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
	}
	properties, _ := node.(map[string]any)
	known, budget := slices.Sorted(maps.Keys(properties)), 100
	return func(field string) string {
		if budget--; budget >= 0 {
			if near := names.Nearest(field, known, 1); len(near) > 0 {
				return "unknown field (did you mean " + near[0] + "?)"
			}
		}
		return "unknown field"
	}
}

func child(node any, step string) any {
	if list, ok := node.([]any); ok {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			return list[i]
		}
	}
	object, _ := node.(map[string]any)
	return object[step]
}

// alternatives explains a failed anyOf or oneOf: as one choice when every branch
// wants something else in the same place, otherwise by the branches that came closest.
func (e explainer) alternatives(err *jsonschema.ValidationError) []problem {
	at := err.InstanceLocation
	if len(err.Causes) == 0 {
		return []problem{{path: at, text: "fits more than one of the oneOf forms"}}
	}
	var all, closest [][]problem
	for _, cause := range err.Causes {
		branch := e.problems(cause)
		all = append(all, branch)
		switch {
		case closest == nil || misfit(branch, at) < misfit(closest[0], at):
			closest = [][]problem{branch}
		case misfit(branch, at) == misfit(closest[0], at):
			closest = append(closest, branch)
		}
	}
	for _, branches := range [][][]problem{all, closest} {
		if choice, ok := oneChoice(branches); ok {
			return []problem{choice}
		}
	}
	if len(closest) == 1 {
		return closest[0]
	}
	var forms []string
	for _, branch := range closest {
		forms = append(forms, strings.Join(e.lines(branch), ", "))
	}
	return []problem{{path: at, text: "fits no form: " + strings.Join(slices.Compact(forms), "; or ")}}
}

// misfit ranks a branch: the wrong type is worst, then the wrong tag of a tagged union.
func misfit(branch []problem, at []string) int {
	score := len(branch)
	for _, p := range branch {
		if p.shape && len(p.path) == len(at) {
			return 1 << 30
		}
		if !p.shape && len(p.want) == 1 && len(p.path) == len(at)+1 {
			score += 1 << 10
		}
	}
	return score
}

// oneChoice merges what the branches want, when all of them object to the same place.
func oneChoice(branches [][]problem) (problem, bool) {
	for _, first := range branches[0] {
		merged, found := problem{path: first.path, got: first.got, shape: true}, 0
		for _, branch := range branches {
			i := slices.IndexFunc(branch, func(p problem) bool { return p.want != nil && slices.Equal(p.path, first.path) })
			if i < 0 {
				break
			}
			found++
			merged.want = append(merged.want, branch[i].want...)
			if !branch[i].shape {
				merged.got, merged.shape = branch[i].got, false
			}
		}
		if found == len(branches) && found > 1 {
			merged.want = slices.Compact(merged.want)
			return merged, true
		}
	}
	return problem{}, false
}

func constraint(k jsonschema.ErrorKind) string {
	switch k := k.(type) {
	case *kind.Minimum:
		return bound("at least", k.Want, k.Got)
	case *kind.Maximum:
		return bound("at most", k.Want, k.Got)
	case *kind.ExclusiveMinimum:
		return bound("more than", k.Want, k.Got)
	case *kind.ExclusiveMaximum:
		return bound("less than", k.Want, k.Got)
	case *kind.MultipleOf:
		return bound("a multiple of", k.Want, k.Got)
	case *kind.MinLength:
		return fmt.Sprintf("want at least %d characters, got %d", k.Want, k.Got)
	case *kind.MaxLength:
		return fmt.Sprintf("want at most %d characters, got %d", k.Want, k.Got)
	case *kind.MinItems:
		return fmt.Sprintf("want at least %d items, got %d", k.Want, k.Got)
	case *kind.MaxItems:
		return fmt.Sprintf("want at most %d items, got %d", k.Want, k.Got)
	case *kind.Pattern:
		return fmt.Sprintf("want a match of /%s/, got %s", names.Clip(k.Want, 2*maxQuoted), quote(k.Got))
	case *kind.FalseSchema, *kind.Not:
		return "not allowed"
	}
	return k.LocalizedString(message.NewPrinter(language.English))
}

func bound(relation string, want, got *big.Rat) string {
	return "want " + relation + " " + decimal(want) + ", got " + decimal(got)
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return names.Clip(number.FloatString(min(digits, maxQuoted)), maxQuoted)
}

func fieldName(path []string) string {
	if len(path) == 0 {
		return "arguments"
	}
	var name strings.Builder
	for i, step := range path {
		_, err := strconv.ParseUint(step, 10, 32)
		switch {
		case i > 0 && err == nil:
			name.WriteString("[" + step + "]")
		case i > 0:
			name.WriteString("." + names.Clip(step, maxQuoted))
		default:
			name.WriteString(names.Clip(step, maxQuoted))
		}
	}
	return name.String()
}

func choices(want []string) string {
	if extra := len(want) - maxChoices; extra > 0 {
		return fmt.Sprintf("%s | … %d more", strings.Join(want[:maxChoices], " | "), extra)
	}
	return strings.Join(want, " | ")
}

func quoteAll(values []any) []string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	return quoted
}

func quote(value any) string {
	text, _ := jsontext.Marshal(value) // it came from JSON
	return names.Clip(string(text), maxQuoted)
}
