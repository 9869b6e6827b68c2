package main

import (
	"fmt"
	"math"
	"strconv"
)

// rowFormat is a row of a Markdown table, padded so that it reads well as it is printed.
const rowFormat = "| %-22s | %12s | %-20s | %12s | %6s | %-7s | %-6s |\n"

// figure is a measurement. The zero value is none.
type figure struct {
	value float64
	unit  string
}

func (f figure) String() string {
	if f.unit == "" {
		return ""
	}
	return significant(f.value) + " " + f.unit
}

// significant gives three significant digits, and never an exponent.
func significant(v float64) string {
	if v <= 0 {
		return "0"
	}
	return strconv.FormatFloat(v, 'f', max(0, 2-int(math.Floor(math.Log10(v)))), 64)
}

// goal bounds a ratio. The zero value does not.
type goal struct {
	sign  string
	bound float64
}

func atMost(bound float64) goal  { return goal{"≤", bound} }
func atLeast(bound float64) goal { return goal{"≥", bound} }

func (g goal) judge(ratio float64) (text, verdict string) {
	if g.sign == "" {
		return "", ""
	}
	text = fmt.Sprint(g.sign, " ", g.bound)
	if g.sign == "≤" && ratio <= g.bound || g.sign == "≥" && ratio >= g.bound {
		return text, "met"
	}
	return text, "MISSED"
}

func (b *bench) header() {
	fmt.Fprintf(b.out, rowFormat, "workload", "Sluice", "against", "", "ratio", "target", "")
	fmt.Fprintf(b.out, rowFormat, "---", "---:", "---", "---:", "---:", "---", "---")
}

func (b *bench) row(name string, ours figure, against string, theirs figure, g goal) {
	var ratio, target, verdict string
	if theirs.unit != "" {
		ratio = fmt.Sprintf("%.2f", ours.value/theirs.value)
		target, verdict = g.judge(ours.value / theirs.value)
	}
	fmt.Fprintf(b.out, rowFormat, name, ours, against, theirs, ratio, target, verdict)
}
