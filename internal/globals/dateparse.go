package globals

import (
	"math"
	"slices"
	"strings"
	"time"
)

// parseDate returns the milliseconds since 1970 that Node's Date.parse gives,
// or NaN. Outside ISO 8601 the language leaves this to the engine, and goja's
// guesses are often wrong dates: it reads "1709632800.000100" as the year 100.
func parseDate(text string) float64 {
	p := dateParser{dateScanner: dateScanner{rest: text}, meridiem: unset, zoneHour: unset, zoneMinute: unset}
	p.next()
	if p.readISODate() {
		if p.ahead.text == "t" {
			if p.next(); !p.readISOTime() || !p.readISOZone() || p.ahead.kind != tokenEnd {
				return math.NaN()
			}
			p.iso = true
		} else if p.ahead.kind == tokenEnd {
			p.iso = true
			p.setZone(0)
		}
	}
	for p.sawNumber = len(p.day) > 0; p.ahead.kind != tokenEnd; {
		if !p.readLoosely(p.next()) {
			return math.NaN()
		}
	}
	return p.result()
}

const unset = -1

type dateParser struct {
	dateScanner
	iso       bool
	sawNumber bool  // unknown words are allowed only before the first number
	day       []int // the date's numbers, in the order written
	month     int   // from its name; 0 if there was none
	clock     []int // hour, minute, second, millisecond
	meridiem  int   // 0 for AM, 12 for PM

	zoneSign, zoneHour, zoneMinute int // the sign is 0 for local time
}

// readISODate takes as much of YYYY-MM-DD as there is, and reports whether it ended well.
func (p *dateParser) readISODate() bool {
	start, width, sign := p.dateScanner, 4, 1
	if p.ahead.isSign() {
		width, sign = 6, p.next().sign()
	}
	year, ok := p.digits(width, 0, 999999)
	if !ok {
		p.dateScanner = start
		return false
	}
	if sign < 0 && year == 0 {
		return false
	}
	p.day = append(p.day, sign*year)
	for _, most := range [...]int{12, 31} {
		if !p.skip('-') {
			break
		}
		n, ok := p.digits(2, 1, most)
		if !ok {
			return false
		}
		p.day = append(p.day, n)
	}
	return true
}

func (p *dateParser) readISOTime() bool {
	for _, most := range [...]int{24, 59, 59} {
		if len(p.clock) > 0 && !p.skip(':') {
			return len(p.clock) == 2
		}
		n, ok := p.digits(2, 0, most)
		if !ok {
			return false
		}
		p.clock = append(p.clock, n)
	}
	return !p.skip('.') || p.readFraction()
}

func (p *dateParser) readFraction() bool {
	if p.ahead.kind != tokenNumber {
		return false
	}
	p.endClock(p.next().milliseconds())
	return true
}

func (p *dateParser) readISOZone() bool {
	if p.ahead.text == "z" {
		p.next()
		p.setZone(0)
		return true
	}
	if !p.ahead.isSign() {
		return true
	}
	p.zoneSign = p.next().sign()
	if both, ok := p.digits(4, 0, 2359); ok {
		p.zoneHour, p.zoneMinute = both/100, both%100
		return p.zoneMinute < 60
	}
	var ok bool
	if p.zoneHour, ok = p.digits(2, 0, 23); !ok || !p.skip(':') {
		return false
	}
	p.zoneMinute, ok = p.digits(2, 0, 59)
	return ok
}

// readLoosely takes one token of a date in any other form, and reports whether it may stand there.
func (p *dateParser) readLoosely(token dateToken) bool {
	switch {
	case token.kind == tokenNumber:
		p.sawNumber = true
		return p.readNumber(token.number())
	case token.kind == tokenWord:
		return p.readWord(token.text)
	case token.isSign() && (len(p.clock) > 0 || p.zoneHour == 0 && p.zoneMinute == 0):
		p.sawNumber, p.zoneSign = true, token.sign()
		return p.readOffset()
	}
	return !p.sawNumber || !token.isSign() && token.kind != ')'
}

func (p *dateParser) readNumber(n int) bool {
	continuesClock := len(p.clock) == 3 && n < 1000 || (len(p.clock) == 1 || len(p.clock) == 2) && n < 60
	switch {
	case p.skip(':'):
		p.clock = append(p.clock, n)
		p.skip('.')
		return len(p.clock) <= 4
	case p.skip('.') && continuesClock:
		p.clock = append(p.clock, n)
		return p.readFraction()
	case p.zoneHour != unset && p.zoneMinute == unset && n < 60:
		p.zoneMinute = n
		return true
	case continuesClock:
		p.endClock(n)
		return p.ahead.kind == tokenEnd || p.ahead.kind == tokenSpace || p.ahead.text == "z" || p.ahead.isSign()
	}
	p.day = append(p.day, n)
	p.skip('-')
	return len(p.day) <= 3
}

func (p *dateParser) readWord(word string) bool {
	months := [...]string{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}
	month := slices.IndexFunc(months[:], func(name string) bool { return strings.HasPrefix(word, name) })
	hours, isZone := namedZone(word)
	switch {
	case word == "am" && len(p.clock) > 0:
		p.meridiem = 0
	case word == "pm" && len(p.clock) > 0:
		p.meridiem = 12
	case month >= 0:
		p.month = month + 1
		p.skip('-')
	case isZone && p.sawNumber:
		p.setZone(hours)
	default:
		return !p.sawNumber && p.ahead.kind != tokenNumber
	}
	return true
}

func namedZone(word string) (hours int, ok bool) {
	switch word {
	case "z", "ut", "utc", "gmt":
		return 0, true
	case "edt":
		return -4, true
	case "est", "cdt":
		return -5, true
	case "cst", "mdt":
		return -6, true
	case "mst", "pdt":
		return -7, true
	case "pst":
		return -8, true
	}
	return 0, false
}

// readOffset takes what follows a zone's sign: H, HH, HMM, HHMM, or the hours before a colon.
func (p *dateParser) readOffset() bool {
	var token dateToken
	if p.ahead.kind == tokenNumber {
		token = p.next()
	}
	switch n := token.number(); {
	case p.ahead.kind == ':':
		p.zoneHour, p.zoneMinute = n, unset
	case len(token.text) <= 2:
		p.zoneHour, p.zoneMinute = n, 0
		return token.text != ""
	default:
		p.zoneHour, p.zoneMinute = n/100, n%100
		return len(token.text) <= 4
	}
	return true
}

func (p *dateParser) setZone(hours int) {
	p.zoneSign, p.zoneHour, p.zoneMinute = -1, -hours, 0 // no named zone lies east of UTC
}

// endClock adds the time's last number, after which numbers belong to the date.
func (p *dateParser) endClock(n int) { p.clock = append(p.clock, n, 0, 0, 0)[:4] }

func (p *dateParser) result() float64 {
	year, month, day := p.date()
	p.endClock(0)
	hour, minute, second, millisecond := p.clock[0], p.clock[1], p.clock[2], p.clock[3]
	valid := len(p.day) > 0 && year < 300_000 && 1 <= month && month <= 12 && 1 <= day && day <= 31 &&
		(hour < 24 && minute < 60 && second < 60 && millisecond < 1000 || hour == 24 && minute+second+millisecond == 0)
	if !valid || p.meridiem != unset && hour > 12 {
		return math.NaN()
	}
	if p.meridiem != unset {
		hour = hour%12 + p.meridiem
	}
	zone := time.Local
	if p.zoneSign != 0 {
		zone = time.UTC
		minute -= p.zoneSign * (p.zoneHour*60 + max(p.zoneMinute, 0))
	}
	moment := float64(time.Date(year, time.Month(month), day, hour, minute, second, millisecond*1e6, zone).UnixMilli())
	if math.Abs(moment) > 8.64e15 {
		return math.NaN()
	}
	return moment
}

// date decides which number is which: the year is first only if it cannot be a day.
func (p *dateParser) date() (year, month, day int) {
	n := [3]int{1, 1, 1}
	copy(n[:], p.day)
	yearFirst := p.iso || n[0] < 1 || n[0] > 31
	switch {
	case p.month == 0 && yearFirst:
		year, month, day = n[0], n[1], n[2]
	case p.month == 0:
		month, day, year = n[0], n[1], n[2]
	case yearFirst:
		year, month, day = n[0], p.month, n[1]
	default:
		day, month, year = n[0], p.month, n[1]
	}
	if !p.iso && 0 <= year && year < 100 {
		year = 1950 + (year+50)%100
	}
	return year, month, day
}
