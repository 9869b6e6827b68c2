package names

import (
	"cmp"
	"slices"
	"strings"
)

// maxCompared bounds the quadratic work that a script's misspelling can cause.
const maxCompared = 200

// Nearest returns up to limit candidates that name may have meant, best first.
func Nearest(name string, candidates []string, limit int) []string {
	gaps := map[string]int{}
	var near []string
	for _, candidate := range candidates {
		if gap, ok := Gap(name, candidate); ok {
			gaps[candidate] = gap
			near = append(near, candidate)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(gaps[a], gaps[b]) })
	return near[:min(limit, len(near))]
}

// Gap says how far name is from candidate, ignoring case and punctuation, and
// whether it is near enough to suggest: a few typos, or a part of the other.
func Gap(name, candidate string) (gap int, near bool) {
	if len(name) > maxCompared || len(candidate) > maxCompared {
		return 0, false
	}
	a, b := strings.Join(Words(name), ""), strings.Join(Words(candidate), "")
	gap = distance([]rune(a), []rune(b))
	shorter := min(len(a), len(b))
	contained := shorter >= 3 && (strings.Contains(a, b) || strings.Contains(b, a))
	return gap, contained || gap <= (shorter+1)/3
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			substitution := last[j]
			if a[i] != b[j] {
				substitution++
			}
			row[j+1] = min(substitution, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
