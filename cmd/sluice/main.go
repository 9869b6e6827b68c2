// Sluice runs a model's program against real tools, and prints only what the
// model would read. "sluice help" lists its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// version is set by a release build, with -ldflags "-X main.version=...".
var version string

// exitCode, as an error, ends the command with that code and no further message.
type exitCode int

const (
	exitFailed      exitCode = 1 // the script failed
	exitUsage       exitCode = 2 // bad usage or configuration; any other error
	exitPaused      exitCode = 3
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func main() {
	o := newOptions()
	err := rootCommand(o).Execute()
	o.console.hideStatus()
	if err == nil {
		return
	}
	code, quiet := errors.AsType[exitCode](err)
	switch {
	case quiet:
	case errors.Is(err, context.Canceled):
		o.console.say("interrupted")
		code = exitInterrupted
	default:
		o.console.say("%v", err)
		code = exitUsage
	}
	os.Exit(int(code))
}

func rootCommand(o *options) *cobra.Command {
	root := &cobra.Command{
		Use:   "sluice",
		Short: "Run a model's program against real tools; only its final value comes back",
		Example: `  sluice run --demo -e '(await tools.get_team_members({department: "design"})).map(p => p.name)'
  sluice tools --config mcp.json
  sluice repl --config mcp.json`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath())
	})
	root.Flags().Bool("version", false, "print the version") // cobra's own takes -v, which reads as --verbose
	o.addFlags(root)
	root.PersistentPreRun = o.sandbox.notice
	root.AddCommand(
		runCommand(o),
		resumeCommand(o),
		serveCommand(o),

		replCommand(o),
		toolsCommand(o),
		costCommand(o),

		sessionCommand(o),
		doctorCommand(o),
	)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "" {
		return info.Main.Version
	}
	if version == "" {
		return "(devel)"
	}
	return version
}

// interruptible returns a context that ends at Ctrl-C or SIGTERM. A second signal ends the process at once.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	signalled, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancel(ctx) // so that the cause, too, is context.Canceled
	context.AfterFunc(signalled, func() { stop(); cancel() })
	return ctx, func() { stop(); cancel() }
}
