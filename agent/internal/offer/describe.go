package offer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/tools"
)

// describe writes run_code's description. The catalog comes last: if a client
// cuts the text, the rules survive. What an error can teach when it matters,
// such as the memory limit, is left to that error.
func describe(caps runtime.Capabilities, state State, maxDeclarations int) string {
	catalog := caps.Tools.Filter(func(t tools.Tool) bool { return t.Access != tools.Direct })
	hasTools := len(catalog.Tools()) > 0
	lines := []string{sentences(
		"Run JavaScript with top-level await.",
		when(hasTools, "Do the whole task in one script, calling tools in parallel."),
		"You see only the last expression and logs"+resultCap(caps.Limits)+".",
		stateRule(state),
		"No imports"+when(!caps.Clock, ", clock")+" or fetch.",
		limitRule(caps.Limits, hasTools),
	)}
	if others := sandboxed(caps); len(others) > 0 {
		lines = append(lines, describeSandbox(caps.Sandbox, others, state, hasTools))
	}
	if hasTools {
		lines = append(lines, describeCatalog(catalog, maxDeclarations))
	}
	return strings.Join(lines, "\n")
}

func resultCap(l limits.Limits) string {
	return when(l.MaxResultBytes > 0, ", up to "+cell.Size(int64(l.MaxResultBytes)))
}

func stateRule(state State) string {
	switch state {
	case Kept:
		return "Variables persist until reset; _ is the last value."
	case Named:
		return "Calls with the same session (a unique name you choose) share variables until reset; _ is the last value."
	default:
		return "Nothing persists."
	}
}

func limitRule(l limits.Limits, hasTools bool) string {
	list := join(", ",
		when(l.Timeout > 0, seconds(l.Timeout)),
		when(l.ComputeTimeout > 0 && (l.Timeout < 0 || l.ComputeTimeout < l.Timeout), seconds(l.ComputeTimeout)+" JS CPU"),
		when(hasTools && l.MaxToolCalls > 0, fmt.Sprintf("%d calls", l.MaxToolCalls)),
	)
	return when(list != "", "Limits: "+list+".")
}

// sandboxed returns the sandbox's languages that really run.
func sandboxed(caps runtime.Capabilities) []sandbox.Language {
	if caps.Sandbox == nil || caps.Sandbox.Problem != "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(caps.Sandbox.Languages), func(l sandbox.Language) bool { return l.Problem != "" })
}

func languages(caps runtime.Capabilities) []string {
	names := []string{javaScript}
	for _, language := range sandboxed(caps) {
		names = append(names, language.Name)
	}
	return names
}

func describeSandbox(info *sandbox.Info, list []sandbox.Language, state State, hasTools bool) string {
	var names, byCommand []string
	for _, language := range list {
		packages := strings.Join(language.Packages, ", ")
		names = append(names, language.Name+when(packages != "", " (has "+packages+")"))
		if language.Name != "python" {
			byCommand = append(byCommand, language.Name)
		}
	}
	hasPython := len(byCommand) < len(list)
	return sentences(
		"Or set language: "+strings.Join(names, ", ")+".",
		networkRule(info.Hosts),
		"Files written to . are returned"+when(state != Fresh, ", and later readable in ./attachments")+".",
		when(info.Workspace && state != Fresh, "./workspace persists."),
		when(len(info.ReadPaths) > 0, "Readable: "+strings.Join(info.ReadPaths, ", ")+"."),
		when(len(info.WritePaths) > 0, "Writable: "+strings.Join(info.WritePaths, ", ")+"."),
		when(hasPython && state != Fresh, "Python keeps its own variables."),
		when(hasPython && hasTools, "In python: await tools.NAME(arg=1)."),
		when(len(byCommand) > 0, "In "+strings.Join(byCommand, ", ")+": print the result"+when(hasTools, "; the command `tool NAME JSON` calls a tool")+"."),
	)
}

func networkRule(hosts []string) string {
	if len(hosts) == 0 {
		return "No network."
	}
	named := slices.Clone(hosts)
	if i := slices.Index(named, "*"); i >= 0 {
		named[i] = "any public host"
	}
	return "They reach only " + strings.Join(named, ", ") + ", by HTTP proxy."
}

func seconds(d time.Duration) string {
	return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) + "s"
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func sentences(parts ...string) string { return join(" ", parts...) }

// join leaves out empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
