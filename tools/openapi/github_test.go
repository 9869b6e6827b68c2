package openapi_test

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/tools"
	"github.com/sluice/sluice/tools/openapi"
)

func githubSpec(tb testing.TB) []byte {
	tb.Helper()
	spec, err := os.ReadFile(testenv.NPM(tb, "@octokit/openapi/generated/api.github.com.json"))
	if err != nil {
		tb.Fatal(err)
	}
	return spec
}

var sharedGitHub struct {
	sync.Once
	catalog *tools.Catalog
	*recorder
}

// github loads GitHub's description once, aimed at a loopback server that lives as long as the tests.
func github(t *testing.T) (*tools.Catalog, *recorder) {
	t.Helper()
	spec := githubSpec(t)
	sharedGitHub.Do(func() {
		sharedGitHub.recorder = startRecorder()
		sharedGitHub.catalog = load(t, openapi.Config{
			Name: "github", Spec: spec, BaseURL: sharedGitHub.URL, Methods: []string{"*"},
			Headers: map[string]string{"Authorization": "Bearer " + token},
		})
	})
	if sharedGitHub.catalog == nil {
		t.Fatal("the description did not load")
	}
	return sharedGitHub.catalog, sharedGitHub.recorder
}

// topFive returns the share of a file's requests that find one of their operations among the first five.
func topFive(t *testing.T, catalog *tools.Catalog, file string) float64 {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	hits, total := 0, 0
	for line := range strings.Lines(string(text)) {
		request, answers, ok := strings.Cut(line, "\t")
		if !ok {
			continue
		}
		total++
		var found []string
		for _, tool := range catalog.Search(request, 5) {
			found = append(found, tool.Name)
		}
		if slices.ContainsFunc(strings.Fields(answers), func(name string) bool { return slices.Contains(found, name) }) {
			hits++
		} else {
			t.Logf("missed %q: %v", request, found)
		}
	}
	t.Logf("%s: %d of %d in the top five", file, hits, total)
	return float64(hits) / float64(total)
}

func TestSearchFindsGitHubOperations(t *testing.T) {
	catalog, _ := github(t)
	if share := topFive(t, catalog, "testdata/requests.tsv"); share < 0.9 {
		t.Errorf("%.0f%% of the requests are answered in the top five, want at least 90%%", 100*share)
	}
}

func BenchmarkLoadGitHub(b *testing.B) {
	spec := githubSpec(b)
	for i := 0; b.Loop(); i++ {
		// Compiled schemas are cached by their text, so each round changes every one of them.
		b.StopTimer()
		fresh := []byte(strings.ReplaceAll(string(spec), `"description": "`, `"description": "`+strings.Repeat(".", i)))
		b.StartTimer()
		if catalog := load(b, openapi.Config{Name: "github", Spec: fresh, Methods: []string{"*"}}); len(catalog.Tools()) != 1223 {
			b.Fatalf("got %d tools, want 1223", len(catalog.Tools()))
		}
	}
}
