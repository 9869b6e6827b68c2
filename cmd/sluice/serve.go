package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/agent/mcpserver"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/snapshot"
)

// gateway is one run of "sluice serve".
type gateway struct {
	*options
	settings     mcpserver.Options
	web          webFlags
	maxWorkers   int
	maxQueue     int
	drainTimeout time.Duration

	server *mcpserver.Server
	logger *slog.Logger
}

func serveCommand(o *options) *cobra.Command {
	g := &gateway{options: o, drainTimeout: 75 * time.Second}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Offer the tools to an MCP client as one run_code tool",
		Long: `Offer the tools to an MCP client as one run_code tool, over standard input and
output, or with --http over streamable HTTP at /mcp, with /healthz beside it.

SIGTERM or Ctrl-C lets running cells finish; a second one exits at once.`,
		Example: `  sluice serve --config mcp.json
  sluice serve --config mcp.json --http :8080
  sluice serve --config mcp.json --http 0.0.0.0:8080 --token-file tokens`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return g.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	g.web.addFlags(flags)
	flags.BoolVar(&g.settings.NoElicitation, "no-elicitation", false, "never ask the client for approvals; they wait for 'sluice resume'")
	flags.Var(sizeOf(&g.settings.MaxDeclarationBytes), "max-declarations", "declare a catalog of up to this size to the model; it searches a larger one (default 4KiB)")
	flags.Var(amountOf(&g.maxWorkers, "N", false, parseCount), "max-workers", "JavaScript interpreters, running or idle (default 32)")
	flags.IntVar(&g.maxQueue, "max-queue", 1024, "`N` cells may wait for one; the next is told \"busy\"")
	flags.Var(durationOf(&g.drainTimeout, true), "drain-timeout", "how long running cells get to finish at shutdown (default 75s)")
	return cmd
}

func (g *gateway) run(cmd *cobra.Command) error {
	if err := g.checkFlags(cmd); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	h, err := g.prepare(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	if err := checkStateDir(ctx, h.config.Store); err != nil {
		return err
	}
	serve := g.serveStdio
	if g.web.address != "" {
		if _, onDisk := h.config.Store.(*stateDir); !cmd.Flags().Changed("replicated") {
			g.web.access.Replicated = !onDisk
		}
		// Listening comes first, so that a bad address is reported before any server starts.
		site, err := g.web.listen(ctx)
		if err != nil {
			return err
		}
		defer site.listener.Close()
		serve = func(ctx context.Context) error { return g.serveHTTP(ctx, site) }
	}
	if err := g.start(ctx, cmd, h); err != nil {
		return err
	}
	return serve(ctx)
}

// checkFlags refuses what serve would otherwise have to ignore.
func (g *gateway) checkFlags(cmd *cobra.Command) error {
	for _, name := range []string{"attach", "artifacts", "json", "trace"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s is for a single cell, and does not apply to serve", name)
		}
	}
	for _, name := range []string{"token-file", "http-host", "http-origin", "replicated"} {
		if cmd.Flags().Changed(name) && g.web.address == "" {
			return fmt.Errorf("--%s needs --http", name)
		}
	}
	switch {
	case g.session != "" && g.web.address != "":
		return errors.New("--session is for stdio; over --http, each call names its own session")
	case g.maxQueue < 0:
		return errors.New("--max-queue cannot be negative")
	}
	return nil
}

// checkStateDir reports now what would otherwise fail every cell, with its cause only in the log.
func checkStateDir(ctx context.Context, store snapshot.Store) error {
	folder, ok := store.(*stateDir)
	if !ok {
		return nil
	}
	_, unlock, err := folder.Lock(ctx, "serve/"+rand.Text())
	if err != nil {
		return fmt.Errorf("sessions cannot be kept; give a writable --state-dir: %w", err)
	}
	unlock()
	return nil
}

func (g *gateway) start(ctx context.Context, cmd *cobra.Command, h *host) (err error) {
	if err := g.connect(ctx, h); err != nil {
		return err
	}
	if h.config.Logger == nil {
		h.config.Logger = slog.New(slog.NewTextHandler(g.console, nil))
	}
	h.config.MaxWorkers, h.config.MaxQueue = g.maxWorkers, g.maxQueue
	if g.maxQueue == 0 {
		h.config.MaxQueue = -1
	}
	g.logger = h.config.Logger
	g.settings.Version = buildVersion()
	g.settings.ResumeCommand = func(session string) string { return g.resumeCommand(cmd, h.config.Store, session) }
	if g.server, err = mcpserver.New(h.config, g.settings); err != nil {
		return err
	}
	h.onClose(g.server.Close)
	go g.relayToolChanges(ctx, h.toolsChanged)
	return nil
}

func (g *gateway) relayToolChanges(ctx context.Context, changed <-chan struct{}) {
	for {
		select {
		case <-changed:
			g.server.ToolsChanged()
		case <-ctx.Done():
			return
		}
	}
}

// resumeCommand has to work in the person's own shell, which has neither the
// folder nor the environment in which their client started this process.
func (g *gateway) resumeCommand(cmd *cobra.Command, store snapshot.Store, session string) string {
	hint := resumeHint(cmd, session)
	command := strings.TrimSpace(hint[:strings.LastIndex(hint, " --approve")])
	var state string
	if folder, ok := store.(*stateDir); ok {
		state, _ = folder.path() // a cell has just been saved there
	}
	if state != "" && g.stateDir == "" && os.Getenv("SLUICE_STATE_DIR")+os.Getenv("XDG_STATE_HOME") != "" {
		command += " --state-dir=" + shellQuote(state)
	}
	relative := func(path string) bool { return path != "" && !filepath.IsAbs(path) }
	if dir, err := os.Getwd(); err == nil && (relative(state) || slices.ContainsFunc(g.configs, relative)) {
		command = "cd " + shellQuote(dir) + " && " + command
	}
	return command
}

func (g *gateway) serveStdio(ctx context.Context) error {
	protocol := os.Stdout
	os.Stdout = os.Stderr // a stray print must not corrupt the protocol
	// A client that has gone must give a write error, and not end the process before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// So must the closing of the client's terminal, or the session would stay on disk for good.
	hungUp := make(chan os.Signal, 1)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(hungUp, syscall.SIGHUP)
	}
	if isTerminal(os.Stdin) {
		g.console.say("waiting for an MCP client on standard input; --http serves over HTTP instead")
	}
	served := make(chan error, 1)
	go func() {
		served <- g.server.ServeStdio(context.WithoutCancel(ctx), os.Stdin, protocol, mcpserver.StdioOptions{Session: g.session})
	}()
	select {
	case err := <-served:
		return err
	case <-hungUp:
		return g.server.Close()
	case <-ctx.Done():
		g.drain()
		return nil
	}
}

func (g *gateway) drain() {
	g.logger.Info("draining")
	ctx := context.Background()
	if g.drainTimeout != limits.Unlimited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, g.drainTimeout)
		defer cancel()
	}
	if err := g.server.Shutdown(ctx); err != nil {
		g.logger.Warn("not every cell finished", "error", err)
	}
}
