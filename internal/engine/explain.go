package engine

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/sluice/sluice/internal/cell"
)

const (
	maxMessage   = 64 << 10
	maxNote      = 300
	maxNotes     = 6
	framesKept   = 6
	maxUnhandled = 1000
)

// mistake is something that a script did which is legal and probably wrong.
type mistake struct {
	key    string // the property that it read
	text   string
	frames []goja.StackFrame
}

// mistakes explain a failure, or become notes when the cell gets away with them.
type mistakes struct {
	unknownTool mistake
	unawaited   mistake
	unhandled   []*goja.Promise
	rounded     bool // JSON.parse lost an integer's digits
}

func (m *mistakes) handled(reason goja.Value) {
	m.unhandled = slices.DeleteFunc(m.unhandled, func(p *goja.Promise) bool { return p.Result().SameAs(reason) })
}

func (in *Interpreter) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if in.run == nil {
		return
	}
	m := &in.run.mistakes
	if operation == goja.PromiseRejectionHandle {
		m.unhandled = slices.DeleteFunc(m.unhandled, func(p *goja.Promise) bool { return p == promise })
	} else if len(m.unhandled) < maxUnhandled {
		m.unhandled = append(m.unhandled, promise)
	}
}

func (in *Interpreter) note(text string) {
	notes := &in.run.outcome.Notes
	if text = clip(text, maxNote); text != "" && len(*notes) < maxNotes && !slices.Contains(*notes, text) {
		*notes = append(*notes, text)
	}
}

func (in *Interpreter) noteMistakes() {
	m := in.run.mistakes
	in.run.mistakes = mistakes{}
	in.note(m.unknownTool.text)
	if m.unawaited.key != "" {
		in.note(brief(&cell.Failure{Message: "missing await? " + m.unawaited.key + " was used on a promise", Line: in.line(m.unawaited.frames)}))
	}
	if m.rounded {
		in.note("JSON.parse rounded an integer beyond 2^53; to copy a result, use structuredClone")
	}
	const shown = 2
	for _, promise := range m.unhandled[:min(len(m.unhandled), shown)] {
		in.note("unhandled rejection: " + brief(in.explain(promise.Result())))
	}
	if more := len(m.unhandled) - shown; more > 0 {
		in.note(fmt.Sprintf("%d more unhandled rejection(s)", more))
	}
}

func brief(failure *cell.Failure) string {
	if failure.Line == 0 {
		return failure.Message
	}
	return fmt.Sprintf("%s (line %d)", clip(failure.Message, maxNote-40), failure.Line)
}

// explain describes what a script threw. Getters on it may run.
func (in *Interpreter) explain(thrown goja.Value) *cell.Failure {
	failure := &cell.Failure{Kind: cell.Exception, Message: "the script threw a value that cannot be shown"}
	_ = in.vm.Try(func() { // a getter that throws leaves the message above
		err, ok := thrown.(*goja.Object)
		if !ok || kindOf(err) != errorObject {
			failure.Message, failure.Line = "threw "+clip(in.encodeThrown(thrown), maxMessage), in.run.throwLine()
			return
		}
		name, message := text(err.Get("name")), text(err.Get("message"))
		failure.Line = in.line(framesOf(err))
		if name == "ToolError" && err.Get("tool") != nil {
			failure.Kind, failure.Message = cell.Tool, clip(message, maxMessage)
			if failure.Line == 0 {
				failure.Line = in.lineInStack(text(err.Get("stack")))
			}
			return
		}
		if strings.HasPrefix(message, "Cannot read property") && strings.HasSuffix(message, "of undefined") {
			message += " or null" // goja says undefined for both
		}
		failure.Message = clip(strings.TrimSuffix(name+": "+message, ": "), maxMessage)
		cause, _ := err.Get("cause").(*goja.Object)
		if all, ok := err.Get("errors").(*goja.Object); ok && cause == nil {
			cause, _ = all.GetIdx(0).(*goja.Object)
		}
		if cause != nil && kindOf(cause) == errorObject {
			failure.Message += " (cause: " + clip(text(cause.Get("message")), maxNote) + ")"
		}
		in.addHint(failure, name, message)
	})
	return failure
}

func (in *Interpreter) addHint(failure *cell.Failure, name, message string) {
	m := &in.run.mistakes
	switch missing, undefined := strings.CutSuffix(message, " is not defined"); {
	case name == "TypeError" && m.unknownTool.text != "" &&
		(strings.Contains(message, "'"+m.unknownTool.key+"'") || strings.Contains(message, "undefined") && in.line(m.unknownTool.frames) == failure.Line):
		failure.Message, m.unknownTool = m.unknownTool.text, mistake{}
	case name == "TypeError" && m.unawaited.key != "" && strings.Contains(message, "'"+m.unawaited.key+"'"):
		failure.Message = fmt.Sprintf("TypeError: missing await: .%s was read from a promise", m.unawaited.key)
		m.unawaited = mistake{}
	case name == "TypeError" && strings.Contains(message, "not iterable"):
		failure.Message += " (not an array, or a missing await?)"
	case name == "ReferenceError" && undefined:
		failure.Message += in.undefinedHint(missing)
	}
}

func (in *Interpreter) undefinedHint(name string) string {
	switch name {
	case "fetch", "process", "XMLHttpRequest", "WebSocket", "Deno", "Bun", "fs", "window", "document", "module", "exports", "__dirname":
		return "; there is no I/O here except tools.*, and the last expression is the result"
	case "print":
		return "; use console.log"
	}
	if answer := (namespace{in: in}).resolve(name); answer.Found != "" {
		return "; did you mean tools." + strings.TrimSuffix(answer.Found, ".") + "?"
	}
	return ""
}

func (in *Interpreter) frames() []goja.StackFrame { return in.vm.CaptureCallStack(framesKept, nil) }

// line returns the innermost line of the running cell among frames, or 0.
func (in *Interpreter) line(frames []goja.StackFrame) int {
	for i := 0; i < len(frames) && in.run != nil; i++ {
		if position := frames[i].Position(); position.Filename == in.run.file {
			return min(position.Line, strings.Count(in.run.cell.Source, "\n")+1)
		}
	}
	return 0
}

func (in *Interpreter) lineInStack(stack string) int {
	match := regexp.MustCompile(`\tat ` + in.run.file + `:(\d+)$`).FindStringSubmatch(stack)
	if match == nil {
		return 0
	}
	line, _ := strconv.Atoi(match[1]) // out of range is as good as unknown
	return line
}

func text(value goja.Value) string {
	if isNothing(value) {
		return ""
	}
	return value.String()
}

// clip keeps both ends of a long text.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit*3/4], "") + "…" + strings.ToValidUTF8(s[len(s)-limit/4:], "")
}

// isAllocationPanic recognizes Go's refusal of a size that no machine has.
func isAllocationPanic(message string) bool {
	return slices.ContainsFunc([]string{"makeslice", "growslice", "too large", "overflow"}, func(sign string) bool {
		return strings.Contains(message, sign)
	})
}
