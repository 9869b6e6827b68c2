package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/cell"
)

const (
	maxListedCalls = 5  // more are counted by tool
	maxCallDetail  = 80 // bytes of a listed call's arguments, and of its error
)

func pendingLines(calls []bridge.Call) []piece {
	var pieces []piece
	for _, call := range calls {
		label := valid("- " + oneLine(call.Tool) + " (id " + call.ID + ") ")
		pieces = append(pieces, labelled(label, jsonPiece(call.Args, minor)))
	}
	return pieces
}

// madeLines lists the calls that have an outcome.
func madeLines(calls []bridge.Call, failure *cell.Failure) []piece {
	calls = withStatus(calls, bridge.OK, bridge.Failed, bridge.Refused)
	var pieces []piece
	if len(calls) > maxListedCalls {
		for _, t := range tallies(calls) {
			pieces = append(pieces, textPiece("- "+t.tool+": "+t.outcomes(), minor))
		}
		return pieces
	}
	for _, call := range calls {
		line := "- " + oneLine(call.Tool)
		if args := jsonPiece(call.Args, minor); args.size > len("{}") {
			line += " " + args.fit(maxCallDetail)
		}
		line += ": " + string(call.Status)
		if call.Error != "" && (failure == nil || !strings.Contains(failure.Message, call.Error)) {
			line += " (" + oneLine(abbreviate(valid(call.Error), maxCallDetail)) + ")"
		}
		pieces = append(pieces, textPiece(valid(line), minor))
	}
	return pieces
}

// unsettledLines names the calls whose effect nobody knows, however the cell ended.
func unsettledLines(calls []bridge.Call) []piece {
	var pieces []piece
	add := func(label string, calls []bridge.Call) {
		if len(calls) == 0 {
			return
		}
		var names []string
		for _, t := range tallies(calls) {
			names = append(names, t.tool+when(t.total > 1, " ×"+strconv.Itoa(t.total)))
		}
		pieces = append(pieces, labelled(label, textPiece(strings.Join(names, ", "), minor)))
	}
	add("Cancelled, may have taken effect: ", withStatus(calls, bridge.Cancelled, bridge.Running))
	add("Outcome unknown: ", withStatus(calls, bridge.Unknown))
	return pieces
}

func withStatus(calls []bridge.Call, statuses ...bridge.Status) []bridge.Call {
	var found []bridge.Call
	for i := range calls {
		if slices.Contains(statuses, calls[i].Status) {
			found = append(found, calls[i])
		}
	}
	return found
}

// A tally counts the calls of one tool.
type tally struct {
	tool     string
	total    int
	byStatus map[bridge.Status]int
}

// tallies returns a tally for each tool, in order of first call.
func tallies(calls []bridge.Call) []*tally {
	var list []*tally
	byTool := map[string]*tally{}
	for _, call := range calls {
		t := byTool[call.Tool]
		if t == nil {
			t = &tally{tool: valid(oneLine(call.Tool)), byStatus: map[bridge.Status]int{}}
			byTool[call.Tool], list = t, append(list, t)
		}
		t.total++
		t.byStatus[call.Status]++
	}
	return list
}

func (t *tally) outcomes() string {
	var counts []string
	for _, status := range []bridge.Status{bridge.OK, bridge.Failed, bridge.Refused} {
		if n := t.byStatus[status]; n > 0 {
			counts = append(counts, strconv.Itoa(n)+" "+string(status))
		}
	}
	return strings.Join(counts, ", ")
}
