package scenario

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/tools"
)

const (
	documentCount    = 10000
	documentsPerPage = 1000
)

type document struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

type documentQuery struct {
	Page int `json:"page" jsonschema:"minimum=1"`
}

type documentPage struct {
	Documents []document `json:"documents"`
	Pages     int        `json:"pages"`
}

type scored struct {
	ID    string `json:"id"`
	Score int    `json:"score"`
}

// documents is 10,000 notes of 15 to 40 words. Each is scored as it is invented.
func documents() Scenario {
	words := strings.Fields(`the a our their customer team order account report service release after before during because and
		was is had needs asked about for with delayed resolved opened reviewed billing login export search mobile week today
		again still support engineer manager update request issue outage refund breach`)
	weights := map[string]int{"outage": 3, "refund": 2, "breach": 5}
	d := newDice(1)
	all, scores := make([]document, documentCount), make([]scored, documentCount)
	for i := range all {
		text := make([]string, 15+d.below(26))
		scores[i].ID = fmt.Sprintf("D%05d", i)
		for j := range text {
			text[j] = d.pick(words)
			scores[i].Score += weights[text[j]]
		}
		all[i] = document{scores[i].ID, strings.Join(text, " ")}
	}
	slices.SortStableFunc(scores, func(a, b scored) int { return cmp.Compare(b.Score, a.Score) })
	list := func(_ context.Context, in documentQuery) (documentPage, error) {
		first := min((in.Page-1)*documentsPerPage, len(all))
		return documentPage{all[first:min(first+documentsPerPage, len(all))], len(all) / documentsPerPage}, nil
	}
	return Scenario{
		Name:    "Scoring 10,000 documents",
		Prompt:  `Score every document: 5 for each "breach", 3 for each "outage", 2 for each "refund". Which ten score highest?`,
		Tools:   []tools.Tool{tools.Func("list_documents", "List documents, 1,000 a page.", list)},
		Scripts: []string{script("documents")},
		Answer:  scores[:10],
	}
}
