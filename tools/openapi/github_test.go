package openapi_test

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/toolinfo"
	"github.com/sluice/sluice/internal/typecheck"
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

// The floor only guards against a collapse: these requests must never be tuned for.
func TestSearchCarriesOverToUnseenRequests(t *testing.T) {
	catalog, _ := github(t)
	if share := topFive(t, catalog, "testdata/requests-held-out.tsv"); share < 0.75 {
		t.Errorf("only %.0f%% of the held-out requests are answered in the top five", 100*share)
	}
}

func TestGitHubDeclarationsPassTSC(t *testing.T) {
	catalog, _ := github(t)
	typecheck.TypeScript(t, catalog.TypeScript(), `
		const issues = await tools.github["issues/list-for-repo"]({owner: "o", repo: "r", state: "open"});
		const title: string = issues[0].title, author: string | undefined = issues[0].user?.login;
		// @ts-expect-error: no such state
		await tools.github["issues/list-for-repo"]({owner: "o", repo: "r", state: "shut"});
		// @ts-expect-error: the title is required
		await tools.github["issues/create"]({owner: "o", repo: "r"});`)
}

func TestEveryGitHubOperationIsDescribedWithinTheResultLimit(t *testing.T) {
	catalog, _ := github(t)
	for i, tool := range catalog.Tools() {
		if text := toolinfo.Describe(tool, []string{"javascript", "python"}[i%2]); len(text) > 8<<10 || !strings.Contains(text, tool.Name) {
			t.Errorf("%s is described in %d bytes:\n%.300s", tool.Name, len(text), text)
		}
	}
}

func TestALargeResultStillShowsItsNestedFields(t *testing.T) {
	catalog, _ := github(t)
	for name, field := range map[string]string{"issues/list-for-repo": "login: string", "search/repos": "stargazers_count: number"} {
		tool, _ := catalog.Lookup("github." + name)
		if text := toolinfo.Describe(tool, "javascript"); !strings.Contains(text, field) {
			t.Errorf("no %s in:\n%s", field, text)
		}
	}
}

func TestGitHubCallsAreEncoded(t *testing.T) {
	catalog, server := github(t)
	for _, c := range []struct{ tool, args, line, body string }{
		{"issues_list_for_repo", `{"owner":"o","repo":"r","labels":"bug,help wanted","per_page":5}`, "GET /repos/o/r/issues?labels=bug%2Chelp%20wanted&per_page=5", ""},
		{"repos/get-content", `{"owner":"o","repo":"r","path":"docs/read me#1.md","ref":"a&b"}`, "GET /repos/o/r/contents/docs%2Fread%20me%231.md?ref=a%26b", ""},
		{"repos/get-content", `{"owner":"o","repo":"r","path":""}`, "GET /repos/o/r/contents/", ""},
		{"repos/compare-commits", `{"owner":"o","repo":"r","base":"main","head":"fork:fix"}`, "GET /repos/o/r/compare/main...fork%3Afix", ""},
		{"searchCode", `{"q":"a+b repo:o/r"}`, "GET /search/code?q=a%2Bb%20repo%3Ao%2Fr", ""},
		{"actions/get-workflow-run", `{"owner":"o","repo":"r","run_id":9007199254740993}`, "GET /repos/o/r/actions/runs/9007199254740993", ""},
		{"issues/create", `{"owner":"o","repo":"r","title":"<b>","body":"é","labels":["x"]}`, "POST /repos/o/r/issues", `{"title":"<b>","body":"é","labels":["x"]}`},
		{"issues/update", `{"owner":"o","repo":"r","issue_number":1,"milestone":null}`, "PATCH /repos/o/r/issues/1", `{"milestone":null}`},
		{"issues/add-labels", `{"owner":"o","repo":"r","issue_number":1,"labels":["x"]}`, "POST /repos/o/r/issues/1/labels", `{"labels":["x"]}`},
		{"actions/update-repo-variable", `{"owner":"o","repo":"r","name":"OLD","body_name":"NEW"}`, "PATCH /repos/o/r/actions/variables/OLD", `{"name":"NEW"}`},
		{"markdown/render-raw", `{"body":"# hi"}`, "POST /markdown/raw", "# hi"},
		{"repos/upload-release-asset", `{"owner":"o","repo":"r","release_id":1,"name":"a.bin","body":{"base64":"AAH/"}}`, "POST /repos/o/r/releases/1/assets?name=a.bin", "\x00\x01\xff"},
		{"repos/delete", `{"owner":"o","repo":"r"}`, "DELETE /repos/o/r", ""},
	} {
		got := server.sent(t, catalog, "github."+c.tool, c.args)
		if got.line != c.line || got.body != c.body || got.header.Get("Authorization") != "Bearer "+token {
			t.Errorf("%s sent %+v, want %s with body %q", c.tool, got, c.line, c.body)
		}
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
