package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/limits"
)

//go:embed workloads.js
var scripts string

const (
	quickJS    = "quickjs-emscripten"
	isolatedVM = "isolated-vm"
	langChain  = "langchain"
	vercelRun  = "run"

	napTime = 50 * time.Millisecond
)

// workload is one script, its tools' data, and the answer that Go works out for it.
type workload struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	// Answers holds the ready JSON of each call, under the tool's name and its arguments.
	Answers map[string]string `json:"answers"`

	want   string
	limits limits.Limits
}

// target is the most that Sluice may take: a multiple of a peer's time or, with no peer, of napTime.
type target struct {
	name     string
	build    func() workload
	peer     string
	multiple float64
	also     []string // peers that are shown beside it
}

var targets = []target{
	{"cold", cold, quickJS, 0.5, nil},
	{"calls", calls, isolatedVM, 1, nil},
	{"fanout", fanout, "", 1.1, nil},
	{"budget", budget, quickJS, 0.5, nil},
	{"bigfilter", func() workload { return bigfilter(20000) }, quickJS, 0.4, []string{isolatedVM}},
	{"compute", compute, langChain, 1, nil},
	{"snapshot", snapshot, vercelRun, 0.25, nil},
}

func newWorkload(name, want string, answers map[string]string) workload {
	function := regexp.MustCompile(`(?ms)^export async function ` + name + `\(\) \{\r?\n(.*?)^\}`)
	return workload{Name: name, Source: function.FindStringSubmatch(scripts)[1], Answers: answers, want: want}
}

func cold() workload { return workload{Name: "cold", Source: "1+1", want: "2"} }

func calls() workload { return newWorkload("calls", fmt.Sprint(999*1000/2), nil) }

func fanout() workload {
	w := newWorkload("fanout", "100", nil)
	w.limits.MaxConcurrency = 100
	return w
}

func budget() workload {
	limit := func(level int) int { return 41000 + 1000*level }
	answers := map[string]string{}
	var over []string
	answers["team{}"] = array(20, func(id int) string {
		spent := 0
		answers[fmt.Sprintf(`expenses{"id":%d}`, id)] = array(200, func(i int) string {
			amount := (id*131+i*37)%400 + id
			spent += amount
			return expense(id, i, amount)
		})
		if spent > limit(id%3) {
			over = append(over, fmt.Sprintf(`"emp%d"`, id))
		}
		answers[fmt.Sprintf(`budget{"level":"L%d"}`, id%3)] = fmt.Sprintf(`{"limit":%d}`, limit(id%3))
		return fmt.Sprintf(`{"id":%d,"name":"emp%[1]d","level":"L%d"}`, id, id%3)
	})
	return newWorkload("budget", "["+strings.Join(over, ",")+"]", answers)
}

func expense(employee, i, amount int) string {
	return fmt.Sprintf(`{"id":"exp-%[1]d-%[2]d","employee":%[1]d,"date":"2026-08-15","category":%[3]q,"amount":%[4]d,`+
		`"currency":"USD","merchant":"Merchant number %[2]d","status":"approved","receipt":"receipts/2026/q3/%[1]d/%[2]d.pdf",`+
		`"description":"Client visit, ground transport and incidentals, as agreed with the line manager in Q3 plan"}`,
		employee, i, []string{"travel", "meals", "lodging"}[i%3], amount)
}

func bigfilter(rows int) workload {
	var open []int
	total := 0
	for id := 0; id < rows; id += 4 {
		open = append(open, id)
		total += customerAmount(id)
	}
	slices.SortStableFunc(open, func(a, b int) int { return cmp.Compare(customerAmount(b), customerAmount(a)) })
	want := fmt.Sprintf("[%d,%s]", total, array(5, func(i int) string { return fmt.Sprint(open[i]) }))
	return newWorkload("bigfilter", want, map[string]string{"customers{}": array(rows, customer)})
}

func customerAmount(id int) int { return id * 7919 % 100003 }

func customer(id int) string {
	return fmt.Sprintf(`{"id":%[1]d,"name":"customer-%[1]d","email":"user%[1]d@example.com","status":%q,"amount":%d,"qty":%d,"active":%t,`+
		`"created":"2026-07-01T12:00:00Z","note":"lorem ipsum dolor sit amet, consec","address":{"city":"City%d","zip":"%d"}}`,
		id, []string{"open", "closed", "pending", "void"}[id%4], customerAmount(id), id%17, id%3 == 0, id%50, 10000+id)
}

func compute() workload {
	numbers, groups, seed := make([]int64, 100000), map[int64]int{}, int64(1)
	for i := range numbers {
		seed = seed * 48271 % 2147483647
		numbers[i] = seed
		groups[seed%100]++
	}
	slices.Sort(numbers)
	return newWorkload("compute", fmt.Sprintf("[%d,%d,%d]", numbers[50000], len(groups), groups[7]), nil)
}

func snapshot() workload {
	return newWorkload("snapshot", "[4000,42]", map[string]string{"customers{}": array(4000, customer)})
}

func (w workload) dataBytes() (n int) {
	for _, answer := range w.Answers {
		n += len(answer)
	}
	return n
}

func array(n int, element func(int) string) string {
	elements := make([]string, n)
	for i := range elements {
		elements[i] = element(i)
	}
	return "[" + strings.Join(elements, ",") + "]"
}
