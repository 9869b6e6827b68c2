package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/runtime"
)

// options holds the flags that every command shares.
type options struct {
	configs      []string
	demo         bool
	policy       bridge.Policy
	direct, both []string
	startTimeout time.Duration
	verbose      bool

	session    string
	stateDir   string
	sessionTTL time.Duration

	limits  limits.Limits
	noClock bool

	lang      language
	attach    []string
	artifacts string
	json      bool
	trace     bool

	groups  []flagGroup
	console *console
	sandbox *sandboxFlags
}

// flagGroup is some shared flags that live in a file of their own.
type flagGroup interface {
	addFlags(flags *pflag.FlagSet)
	// apply changes the runtime's configuration, and passes what must be closed to h.onClose.
	apply(ctx context.Context, h *host, config *runtime.Config) error
}

func newOptions() *options {
	o := &options{console: newConsole()}
	o.sandbox = &sandboxFlags{options: o}
	o.groups = []flagGroup{o.sandbox, &storeFlags{stateDir: &o.stateDir}, &telemetryFlags{console: o.console}}
	return o
}

func (o *options) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.SortFlags = false

	flags.Var(listOf(&o.configs), "config", "read MCP servers and OpenAPI descriptions from `FILE` (repeatable)")
	flags.BoolVar(&o.demo, "demo", false, "add the built-in sample tools")
	flags.Var(listOf(&o.policy.Allow), "allow", "offer only the tools whose source.tool matches `GLOB` (repeatable)")
	flags.Var(listOf(&o.policy.Deny), "deny", "hide the tools that match `GLOB`, even allowed ones (repeatable)")
	flags.Var(listOf(&o.policy.Ask), "ask", "need approval for the tools that match `GLOB` (repeatable)")
	flags.BoolVar(&o.policy.AskUnlessReadOnly, "ask-unless-read-only", false, "need approval for every tool that is not marked read-only")
	flags.Var(listOf(&o.direct), "direct", "offer the tools that match `GLOB` to the model directly, and not to scripts (repeatable)")
	flags.Var(listOf(&o.both), "both", "offer the tools that match `GLOB` directly and to scripts (repeatable)")
	flags.Var(durationOf(&o.startTimeout, false), "start-timeout", "how long an MCP server may take to start (default 30s)")
	flags.BoolVar(&o.verbose, "verbose", false, "show what MCP servers write to standard error, and every warning")

	flags.Var(textOf(&o.session), "session", "keep variables in the session `NAME`")
	flags.Var(textOf(&o.stateDir), "state-dir", "keep sessions in `DIR` (default $SLUICE_STATE_DIR, or the user's state folder)")
	flags.Var(durationOf(&o.sessionTTL, false), "session-ttl", "delete a session this long after its last cell, such as 7d (default never)")

	flags.Var(durationOf(&o.limits.Timeout, true), "timeout", "wall time of a cell (default 60s)")
	flags.Var(durationOf(&o.limits.ComputeTimeout, true), "compute-timeout", "time spent running JavaScript in a cell (default 10s)")
	flags.Var(sizeOf(&o.limits.MaxMemory), "max-memory", "memory of a cell (default 256MiB; 1GiB in the sandbox)")
	flags.Var(countOf(&o.limits.MaxToolCalls), "max-tool-calls", "tool calls in a cell (default 1000)")
	flags.Var(countOf(&o.limits.MaxConcurrency), "max-concurrency", "tool calls in flight; the rest queue (default 32)")
	flags.Var(sizeOf(&o.limits.MaxResultBytes), "max-result", "size of the text that the model reads (default 8KiB)")
	flags.BoolVar(&o.noClock, "no-clock", false, "do not let JavaScript read the time")

	flags.Var(&o.lang, "lang", "javascript, python, bash, ruby or r (default by the file's extension, else javascript)")
	flags.Var(listOf(&o.attach), "attach", "give a sandboxed cell `FILE`, under ./attachments (repeatable)")
	flags.Var(textOf(&o.artifacts), "artifacts", "write the files that a cell returns to `DIR`")
	flags.BoolVar(&o.json, "json", false, "print JSON")
	flags.BoolVar(&o.trace, "trace", false, "draw a cell's calls as a waterfall on standard error")

	for _, group := range o.groups {
		group.addFlags(flags)
	}
	// These fail only for a flag that does not exist.
	_ = root.MarkPersistentFlagDirname("state-dir")
	_ = root.MarkPersistentFlagDirname("artifacts")
	_ = root.RegisterFlagCompletionFunc("lang", cobra.FixedCompletions(languageNames, cobra.ShellCompDirectiveNoFileComp))
	_ = root.RegisterFlagCompletionFunc("session", o.completeSession)
}
