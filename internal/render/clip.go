package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/names"
)

const ellipsis = "…"

func valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func cutMark(bytes int64) string { return "…[" + strconv.FormatInt(bytes, 10) + " bytes cut]…" }

// clip shortens s to at most n bytes. It keeps both ends when there is room.
func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	room := n - len(cutMark(int64(len(s))))
	if room < 8 {
		return abbreviate(s, n)
	}
	head := prefix(s, room-room/2)
	tail := suffix(s, room-len(head))
	return head + cutMark(int64(len(s)-len(head)-len(tail))) + tail
}

// abbreviate shortens s to at most n bytes, keeping its start.
func abbreviate(s string, n int) string {
	if n < len(ellipsis) && n < len(s) {
		return ".."[:max(n, 0)]
	}
	return names.Clip(s, n)
}

// prefix returns the whole characters in the first n bytes of s.
func prefix(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// suffix returns the whole characters in the last n bytes of s.
func suffix(s string, n int) string {
	start := max(len(s)-n, 0)
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

// A piece is text that can be made shorter.
type piece struct {
	size   int                // in full
	floor  int                // what it gets before the rest is shared
	weight int                // its claim on the rest
	fit    func(n int) string // at most n bytes; all of it when n >= size
}

func textPiece(s string, weight int) piece {
	return piece{size: len(s), weight: weight, fit: func(n int) string { return clip(s, n) }}
}

// share fits pieces into n bytes together; their floors must fit. The least
// demanding go first, so that what they leave passes to the others.
func share(pieces []piece, n int) []string {
	order, weight := make([]int, len(pieces)), 0
	for i, p := range pieces {
		order[i], weight, n = i, weight+p.weight, n-p.floor
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := pieces[i], pieces[j]
		return cmp.Compare((a.size-a.floor)*b.weight, (b.size-b.floor)*a.weight)
	})
	texts := make([]string, len(pieces))
	for _, i := range order {
		p := pieces[i]
		texts[i] = p.fit(p.floor + n/weight*p.weight + n%weight*p.weight/weight)
		n, weight = n+p.floor-len(texts[i]), weight-p.weight
	}
	return texts
}

// lines joins pieces into one, a line for each. When they are too many for
// each to say something, the last ones are only counted.
func lines(pieces []piece, weight int) piece {
	const useful = 64
	size := len(pieces) - 1
	for _, p := range pieces {
		size += p.size
	}
	return piece{size: size, weight: weight, fit: func(n int) string {
		kept, need := 0, -1
		for kept < len(pieces) && need+1+min(pieces[kept].size, useful) <= n {
			kept, need = kept+1, need+1+min(pieces[kept].size, useful)
		}
		more := ""
		if kept = max(kept, 1); kept < len(pieces) {
			kept = max(kept-1, 1)
			more = "\n… and " + strconv.Itoa(len(pieces)-kept) + " more"
		}
		if len(more)+kept > n {
			return pieces[0].fit(n)
		}
		return strings.Join(share(pieces[:kept], n-len(more)-(kept-1)), "\n") + more
	}}
}

// labelled puts label before p.
func labelled(label string, p piece) piece {
	return piece{size: len(label) + p.size, weight: p.weight, fit: func(n int) string {
		if n < len(label)+min(p.size, len(ellipsis)) {
			return abbreviate(label+ellipsis, n)
		}
		return label + p.fit(n-len(label))
	}}
}
