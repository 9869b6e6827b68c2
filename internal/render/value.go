package render

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// valuePiece shows a lone string as its text, and anything else as jsonPiece does.
func valuePiece(value json.RawMessage, weight int) piece {
	if value = bytes.TrimSpace(value); len(value) > len(`""`) && value[0] == '"' {
		return textPiece(valid(gjson.ParseBytes(value).Str), weight)
	}
	return jsonPiece(value, weight)
}

// jsonPiece shows compact JSON, cut by structure.
func jsonPiece(value json.RawMessage, weight int) piece {
	raw := compact(value)
	return piece{size: len(raw), weight: weight, fit: func(n int) string {
		c := cutter{work: 8*len(raw) + 1<<24}
		return c.fit(raw, n)
	}}
}

// compact drops the white space between tokens, and makes the text valid UTF-8.
func compact(value []byte) string {
	var out strings.Builder
	out.Grow(len(value))
	start, quoted := 0, false
	for i := 0; i < len(value); i++ {
		switch b := value[i]; {
		case b == '"':
			quoted = !quoted
		case b == '\\':
			i++
		case b <= ' ' && !quoted:
			out.Write(value[start:i])
			start = i + 1
		}
	}
	out.Write(value[start:])
	return valid(out.String())
}

// A cutter shortens compact JSON. Each level of nesting scans its text again,
// so work bounds the bytes scanned, which keeps the whole linear.
type cutter struct{ work int }

func (c *cutter) fit(raw string, n int) string {
	switch {
	case len(raw) <= n:
		return raw
	case raw[0] == '"':
		return cutString(raw, n)
	case raw[0] != '[' && raw[0] != '{', c.work < 0:
		return clip(raw, n)
	}
	c.work -= len(raw)
	if raw[0] == '[' {
		return c.array(raw, n)
	}
	return c.object(raw, n)
}

func (c *cutter) member(label, raw string, floor int) piece {
	p := labelled(label, piece{size: len(raw), weight: 1, fit: func(n int) string { return c.fit(raw, n) }})
	p.floor = len(label) + min(floor, len(raw))
	return p
}

// A selection gathers the members of a container while their floors fit.
type selection struct {
	members []piece
	used    int // by the floors and the commas between them
}

func (s *selection) fits(floor, room int) bool { return s.used+floor <= room }

func (s *selection) add(p piece) {
	s.members, s.used = append(s.members, p), s.used+p.floor+len(",")
}

// array keeps the first items: small ones whole, and large ones cut in turn.
func (c *cutter) array(raw string, n int) string {
	var kept selection
	count, room := 0, n-len("[]")
	gjson.Parse(raw).ForEach(func(_, item gjson.Result) bool {
		floor := len(item.Raw)
		if floor > max(n/4, min(n/2, 256)) {
			floor = min(floor, max(n/8, 24))
		}
		if len(kept.members) == count && kept.fits(floor, room) {
			kept.add(c.member("", item.Raw, floor))
		}
		count++
		return true
	})
	return kept.join("[", count, "item", "]", n)
}

// object keeps every key if they all fit, however little of the values that
// leaves. Otherwise it keeps the keys that fit with a glimpse of their values.
func (c *cutter) object(raw string, n int) string {
	const glimpse = 24
	var all, some selection
	count, room := 0, n-len("{}")
	gjson.Parse(raw).ForEach(func(key, value gjson.Result) bool {
		label := len(key.Raw) + len(":")
		if len(all.members) == count && all.fits(label+min(len(value.Raw), len(ellipsis)), room) {
			all.add(c.member(key.Raw+":", value.Raw, len(ellipsis)))
		}
		if some.fits(label+min(len(value.Raw), glimpse), room) {
			some.add(c.member(key.Raw+":", value.Raw, glimpse))
		}
		count++
		return true
	})
	if len(all.members) == count && len(some.members) < count {
		some = all
	}
	return some.join("{", count, "key", "}", n)
}

// join writes the container in n bytes, with its count if members are missing.
func (s *selection) join(open string, count int, noun, shut string, n int) string {
	room, mark := n-len(open)-len(shut), ""
	if len(s.members) < count {
		mark = "… " + plural(count, noun) + " in all"
		for len(s.members) > 0 && !s.fits(len(mark), room) {
			last := len(s.members) - 1
			s.members, s.used = s.members[:last], s.used-s.members[last].floor-len(",")
		}
	}
	if len(s.members) == 0 {
		return firstThatFits(n, open+ellipsis+plural(count, noun)+shut, open+ellipsis+shut)
	}
	if mark != "" {
		mark = "," + mark
	}
	texts := share(s.members, room-len(mark)-(len(s.members)-1))
	return open + strings.Join(texts, ",") + mark + shut
}

func firstThatFits(n int, texts ...string) string {
	for _, text := range texts {
		if len(text) <= n {
			return text
		}
	}
	return abbreviate(ellipsis, n)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// cutString keeps both ends of a JSON string, and splits no escape.
func cutString(raw string, n int) string {
	room := n - len(cutMark(int64(len(raw))))
	if room < 8 {
		if n < len(`"…"`) {
			return abbreviate(ellipsis, n)
		}
		return raw[:boundary(raw, n-len(`…"`))] + `…"`
	}
	head := boundary(raw, room-room/2)
	tail := boundary(raw, len(raw)-(room-head))
	if len(raw)-tail > room-head {
		tail += unitSize(raw[tail:])
	}
	return raw[:head] + cutMark(int64(tail-head)) + raw[tail:]
}

// boundary returns the last offset up to n at which a JSON string can be cut.
func boundary(raw string, n int) int {
	for i := 0; ; {
		plain := strings.IndexByte(raw[i:n], '\\')
		if plain < 0 {
			return len(prefix(raw, n))
		}
		i += plain
		size := unitSize(raw[i:])
		if i+size > n {
			return i
		}
		i += size
	}
}

// unitSize returns the length of the character, escape or escaped surrogate
// pair that s starts with.
func unitSize(s string) int {
	size := len(`\n`)
	switch {
	case s[0] != '\\':
		_, size = utf8.DecodeRuneInString(s)
	case len(s) >= 12 && strings.EqualFold(s[:3], `\ud`) && strings.EqualFold(s[6:9], `\ud`) && strings.ContainsAny(s[3:4], "89abAB"):
		size = 12
	case strings.HasPrefix(s, `\u`):
		size = 6
	}
	return len(s) - len(suffix(s, max(len(s)-size, 0)))
}
