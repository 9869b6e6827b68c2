// Package render turns the outcome of a cell into the text that a model reads,
// within a number of bytes.
package render

import (
	"bytes"
	"encoding/json"
	"mime"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/tools"
)

// Report is everything that a cell has to tell. Any field may be empty.
type Report struct {
	Value     json.RawMessage
	Output    *Capture
	Failure   *cell.Failure
	Source    string // to quote Failure.Line
	Calls     []bridge.Call
	Pending   []bridge.Call
	Shapes    []ToolShape // shown only with a Failure
	Artifacts []tools.Artifact
	Notes     []string
}

// ToolShape is the [Shape] of what a tool returned.
type ToolShape struct{ Tool, Shape string }

// When the text is too long, each section's claim on the room is its weight.
const (
	minor = 1
	major = 3
)

const (
	maxQuoteBytes = 160     // of a source line
	maxShownFile  = 4 << 10 // a larger text file is only described
)

// Text renders r as valid UTF-8 of at most limit bytes; a negative limit means
// none. truncated reports that something, captured output included, is left out.
func Text(r Report, limit int) (text string, truncated bool) {
	sections := r.sections()
	size := len(sections) - 1
	for _, section := range sections {
		size += section.size
	}
	if limit >= 0 && size > limit {
		sections = sections[:min(len(sections), limit/16+1)]
		return strings.Join(share(sections, limit-(len(sections)-1)), "\n"), true
	}
	if len(sections) == 1 {
		return sections[0].fit(size), r.Output.Truncated()
	}
	texts := make([]string, len(sections))
	for i, section := range sections {
		texts[i] = section.fit(section.size)
	}
	return strings.Join(texts, "\n"), r.Output.Truncated()
}

// sections returns at least one piece.
func (r Report) sections() []piece {
	var sections []piece
	add := func(label string, p piece) {
		if label != "" {
			p = labelled(label, p)
		}
		sections = append(sections, p)
	}
	addLines := func(label string, weight int, pieces []piece) {
		if len(pieces) > 0 {
			add(label, lines(pieces, weight))
		}
	}
	if r.Failure != nil {
		add("", failurePiece(r.Failure))
		addLines("", minor, quoteLine(r.Source, r.Failure))
		addLines("", 2*minor, shapeLines(r.Shapes))
	}
	addLines("Paused until a person approves or rejects:\n", major, pendingLines(r.Pending))
	stopped := len(sections) > 0
	if output := r.Output.read().piece(2 * minor); output.size > 0 {
		add(when(stopped, "Output:\n"), output)
	}
	if len(r.Value) > 0 {
		add(when(len(sections) > 0, "=> "), valuePiece(r.Value, major))
	}
	if stopped {
		addLines("Calls made:\n", minor, madeLines(r.Calls, r.Failure))
	}
	addLines("", minor, unsettledLines(r.Calls))
	addLines("", 2*minor, artifactLines(r.Artifacts))
	if len(sections) == 0 {
		add("", textPiece("(no value)", minor))
	}
	addLines("", major, noteLines(r.Notes))
	return sections
}

func when(condition bool, s string) string {
	if condition {
		return s
	}
	return ""
}

func failurePiece(f *cell.Failure) piece {
	label := "Error (" + f.Kind + when(f.Line > 0, ", line "+strconv.Itoa(f.Line)) + "): "
	return labelled(valid(label), textPiece(valid(strings.TrimSpace(f.Message)), major))
}

// quoteLine quotes the line that failed, unless a traceback has done so.
func quoteLine(source string, f *cell.Failure) []piece {
	number := 0
	for line := range strings.Lines(source) {
		if number++; number != f.Line {
			continue
		}
		line = strings.TrimSpace(line)
		if line == "" || strings.Contains(f.Message, "  "+line+"\n") {
			break
		}
		return []piece{textPiece(strconv.Itoa(number)+" | "+abbreviate(valid(line), maxQuoteBytes), minor)}
	}
	return nil
}

func shapeLines(shapes []ToolShape) []piece {
	var pieces []piece
	for _, s := range shapes {
		pieces = append(pieces, textPiece(valid(s.Tool+" returned "+s.Shape), minor))
	}
	return pieces
}

func noteLines(notes []string) []piece {
	var pieces []piece
	for _, note := range notes {
		pieces = append(pieces, textPiece("Note: "+valid(note), minor))
	}
	return pieces
}

// artifactLines describes each file. A small text file follows its description
// whole or not at all, since half a file reads as a whole one.
func artifactLines(artifacts []tools.Artifact) []piece {
	var pieces []piece
	for _, a := range artifacts {
		about := valid("File " + oneLine(a.Name) + " (" + oneLine(a.MediaType) + ", " + cell.Size(int64(len(a.Data))) + ")")
		whole := about
		if isSmallText(a) {
			whole += ":\n" + strings.TrimSuffix(string(a.Data), "\n")
		}
		pieces = append(pieces, piece{size: len(whole), weight: minor, fit: func(n int) string {
			if len(whole) <= n {
				return whole
			}
			return abbreviate(about, n)
		}})
	}
	return pieces
}

func isSmallText(a tools.Artifact) bool {
	if len(a.Data) == 0 || len(a.Data) > maxShownFile || !utf8.Valid(a.Data) || bytes.IndexByte(a.Data, 0) >= 0 {
		return false
	}
	mediaType, _, _ := mime.ParseMediaType(a.MediaType) // an unreadable type is no text type
	family, format, _ := strings.Cut(mediaType, "/")
	switch format[strings.LastIndexAny(format, "+-")+1:] {
	case "json", "ndjson", "jsonl", "xml", "yaml", "toml", "sql", "javascript", "sh":
		return family == "application" || family == "text"
	}
	return family == "text"
}

// oneLine quotes a name that could pass for further lines of the result.
func oneLine(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }) {
		return strconv.Quote(name)
	}
	return name
}
