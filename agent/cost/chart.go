package cost

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"
)

// The chart's geometry, in pixels.
const (
	chartWidth  = 760
	chartMargin = 24
	chartTop    = 64
	groupHeight = 68
	barLeft     = 76
	barWidth    = 570
	barHeight   = 15
)

var barColours = [2]string{"#9aa4b2", "#0b6bcb"}

// SVG returns the comparisons as a bar chart, with the [Caveat]. It has its own
// background, so that it reads on light and dark pages.
func SVG(comparisons []Comparison) []byte {
	var out bytes.Buffer
	bottom := chartTop + groupHeight*len(comparisons)
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">`+"\n", chartWidth, bottom+52)
	const title = "Tokens for a whole task: direct tool calls against Sluice"
	fmt.Fprintf(&out, "<title>%s</title>\n"+`<rect width="100%%" height="100%%" rx="8" fill="#ffffff"/>`+"\n", title)
	label(&out, chartMargin, 36, ` font-size="17" font-weight="bold"`, title)
	for i, c := range comparisons {
		drawComparison(&out, chartTop+groupHeight*i, c)
	}
	const muted = ` font-size="11" fill="#59636e"`
	label(&out, chartMargin, bottom+14, muted, "Each pair has its own scale. Context that is read again on later turns is counted.")
	label(&out, chartMargin, bottom+31, muted, Caveat)
	out.WriteString("</svg>\n")
	return out.Bytes()
}

func drawComparison(out *bytes.Buffer, top int, c Comparison) {
	colour := barColours[1]
	if c.Saving() < 0 {
		colour = "#b42318"
	}
	const heading = ` font-size="13" font-weight="bold"`
	label(out, chartMargin, top+10, heading, c.Name)
	label(out, chartWidth-chartMargin, top+10, heading+` text-anchor="end" fill="`+colour+`"`, change(c.Saving(), "fewer", "more"))
	for i, s := range c.sides() {
		y, width := top+18+i*(barHeight+3), max(1, int(s.share*barWidth))
		label(out, chartMargin, y+12, "", s.name)
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", barLeft, y, width, barHeight, barColours[i])
		label(out, barLeft+width+6, y+12, "", grouped(s.Total()))
	}
}

func label(out *bytes.Buffer, x, y int, attributes, text string) {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a strings.Builder cannot fail
	fmt.Fprintf(out, `<text x="%d" y="%d"%s>%s</text>`+"\n", x, y, attributes, escaped.String())
}
