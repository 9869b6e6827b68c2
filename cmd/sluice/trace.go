package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/runtime"
)

// waterfall draws one row for each call, on the cell's time line, in about width columns.
func waterfall(result *runtime.Result, width int) string {
	const figures = 24 // the columns beside the name and the bar
	span, nameWidth := max(result.Usage.Duration, 1), 0
	for _, call := range result.Calls {
		span = max(span, call.Start+call.Duration)
		nameWidth = max(nameWidth, runewidth.StringWidth(oneLine(call.Tool)))
	}
	nameWidth = min(nameWidth, width/3)
	barWidth := min(max(width-nameWidth-figures, 10), 60)

	var out strings.Builder
	for _, call := range result.Calls {
		name := runewidth.FillRight(runewidth.Truncate(oneLine(call.Tool), nameWidth, "…"), nameWidth)
		outcome := string(call.Status)
		if call.Status == bridge.OK {
			outcome = cell.Size(int64(call.ResultBytes))
		}
		fmt.Fprintf(&out, "%s │%s│ %8s  %s\n", name, timeBar(call, span, barWidth), brief(call.Duration), outcome)
	}
	fmt.Fprintf(&out, "%s in %s: tools returned %s, the model reads %s\n", counted(len(result.Calls), "call"),
		brief(result.Usage.Duration), cell.Size(result.Usage.ToolBytes), cell.Size(result.Usage.ModelBytes))
	return out.String()
}

// timeBar is blank for a call that was never sent, and at least one column for any other.
func timeBar(call bridge.Call, span time.Duration, width int) string {
	if call.Status == bridge.Refused || call.Status == bridge.Pending {
		return strings.Repeat(" ", width)
	}
	column := func(at time.Duration) int { return int(float64(max(at, 0)) / float64(span) * float64(width)) }
	from := min(column(call.Start), width-1)
	to := max(column(call.Start+call.Duration), from+1)
	fill := "█"
	if call.Status != bridge.OK {
		fill = "░"
	}
	return strings.Repeat(" ", from) + strings.Repeat(fill, to-from) + strings.Repeat(" ", width-to)
}

func brief(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}
