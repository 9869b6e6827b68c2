package cost

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Caveat belongs beside every figure of this package.
const Caveat = "No model is in the loop: the scripts really ran, and both conversations were counted from their calls."

const barCells = 30

// Table returns the comparisons as text with bars, and the [Caveat]. Zero prices are left out.
func Table(comparisons []Comparison, prices Prices) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', tabwriter.AlignRight)
	priced := prices != Prices{}
	fmt.Fprint(table, "\tturns\tinput\tread again\toutput\ttokens\t")
	if priced {
		fmt.Fprint(table, "price\t")
	}
	fmt.Fprintln(table)
	for _, c := range comparisons {
		for _, s := range c.sides() {
			fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%s\t", s.name, s.Turns, grouped(s.Input), grouped(s.Cached), grouped(s.Output), grouped(s.Total()))
			if priced {
				fmt.Fprintf(table, "%.4f\t", prices.Of(s.Tally))
			}
			fmt.Fprintf(table, "  %s\n", bar(s.share))
		}
	}
	_ = table.Flush() // a strings.Builder cannot fail

	// The headings go in afterwards, or each would start a new set of columns.
	rows := strings.SplitAfter(out.String(), "\n")
	text := rows[0]
	for i, c := range comparisons {
		text += c.Name + ": " + change(c.Saving(), "fewer", "more") + " tokens"
		if direct := prices.Of(c.Direct); direct > 0 {
			text += ", " + change(1-prices.Of(c.Sluice)/direct, "cheaper", "dearer")
		}
		text += "\n" + rows[1+2*i] + rows[2+2*i]
	}
	return text + "\n" + Caveat + "\n"
}

// side is one half of a comparison. share is its part of the larger half.
type side struct {
	Tally
	name  string
	share float64
}

func (c Comparison) sides() [2]side {
	larger := float64(max(1, c.Direct.Total(), c.Sluice.Total()))
	return [2]side{{c.Direct, "direct", float64(c.Direct.Total()) / larger}, {c.Sluice, "Sluice", float64(c.Sluice.Total()) / larger}}
}

func bar(share float64) string {
	eighths := max(1, int(math.Round(share*barCells*8)))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

// change words a saving. It rounds down, so that 94.99% never reads as 95%, nor 99.99% as all.
func change(saving float64, gain, loss string) string {
	percent := math.Floor(saving*1000+1e-9) / 10
	if percent < 0 {
		return fmt.Sprintf("%.1f%% %s", -percent, loss)
	}
	return fmt.Sprintf("%.1f%% %s", percent, gain)
}

func grouped(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
