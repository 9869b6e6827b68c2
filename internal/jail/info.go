package jail

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/tools"
)

const surveyTimeout = time.Minute

// Info runs a cell in each language to learn what works. The answer is kept,
// so that what a model is told stays the same, unless ctx ended first.
func (j *Jail) Info(ctx context.Context) sandbox.Info {
	info, err := j.info.get(ctx, func() (sandbox.Info, error) { return j.survey(ctx), context.Cause(ctx) })
	if err != nil {
		return sandbox.Info{Problem: err.Error()}
	}
	info.Hosts, info.ReadPaths, info.WritePaths = slices.Clone(j.cfg.Hosts), slices.Clone(j.cfg.ReadPaths), slices.Clone(j.cfg.WritePaths)
	info.Languages = slices.Clone(info.Languages)
	return info
}

func (j *Jail) survey(ctx context.Context) sandbox.Info {
	info := sandbox.Info{
		Languages: make([]sandbox.Language, len(languages)), Workspace: j.cfg.Workspace != nil,
		MaxMemory: DefaultMemory, MaxProcesses: j.cfg.MaxProcesses, MaxDisk: j.cfg.MaxDisk,
	}
	shared := j.Prepare(ctx, "bash") // what all need: asked once, since a failed install is slow
	var surveys sync.WaitGroup
	for i, lang := range languages {
		surveys.Go(func() { info.Languages[i] = j.surveyLanguage(ctx, lang, shared) })
	}
	surveys.Wait()
	if !slices.ContainsFunc(info.Languages, func(l sandbox.Language) bool { return l.Problem == "" }) {
		info.Problem = info.Languages[1].Problem // bash's: it needs nothing of its own
	}
	return info
}

func (j *Jail) surveyLanguage(ctx context.Context, lang language, err error) sandbox.Language {
	var words []string
	if err == nil {
		words, err = j.trial(ctx, lang)
	}
	if err != nil {
		return sandbox.Language{Name: lang.name, Problem: err.Error()}
	}
	found := sandbox.Language{Name: lang.name, Version: words[0]}
	if lang.name == Python {
		found.Packages = packageNames(j.cfg.Packages)
	}
	for _, name := range words[1:] {
		if !slices.Contains(found.Packages, name) {
			found.Packages = append(found.Packages, name)
		}
	}
	return found
}

// trial returns the words that the language's survey prints: at least one.
func (j *Jail) trial(ctx context.Context, lang language) ([]string, error) {
	g, err := toollessGate(ctx, surveyTimeout)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	var output tail
	s := &Session{jail: j, trial: true}
	outcome, err := s.Run(g, Cell{Lang: lang.name, Code: lang.survey, Output: &output})
	if err != nil {
		return nil, err
	}
	lines := strings.Split(output.String(), "\n")
	words := strings.Fields(lines[len(lines)-1])
	if outcome.Failure != nil || len(words) == 0 {
		return nil, errors.New(lang.name + " does not run in the sandbox: " + output.explain(outcome))
	}
	return words, nil
}

// toollessGate is for the host's own cells.
func toollessGate(ctx context.Context, timeout time.Duration) (*gate.Gate, error) {
	none, err := tools.NewCatalog()
	if err != nil {
		return nil, err
	}
	return gate.Open(ctx, gate.Config{Catalog: none, Limits: limits.Limits{Timeout: timeout}.Or(limits.Default())}), nil
}

// tail keeps the end of some output, where the cause of a failure is.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2 << 10
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-keep):]
	return len(p), nil
}

func (t *tail) String() string { return strings.TrimSpace(strings.ToValidUTF8(string(t.text), "")) }

func (t *tail) explain(outcome Outcome) string {
	parts := slices.Clone(outcome.Notes)
	if outcome.Failure != nil {
		parts = append(parts, outcome.Failure.Message)
	}
	return strings.TrimSpace(strings.Join(append(parts, t.String()), "\n"))
}
