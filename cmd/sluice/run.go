package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/runtime"
)

func runCommand(o *options) *cobra.Command {
	var code string
	cmd := &cobra.Command{
		Use:   "run [FILE | - | -e CODE]",
		Short: "Run one cell, and print what the model would read",
		Long: `Run one cell, and print what the model would read.

Exit codes: 0 ok, 1 the script failed, 2 bad usage or configuration, 3 paused for approval.`,
		Example: `  sluice run --demo examples/budget/budget.js
  sluice run --config mcp.json --session notes -e 'const page = await tools.wiki.read({title: "Home"})'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch inline := cmd.Flags().Changed("eval"); {
			case inline && len(args) > 0:
				return fmt.Errorf("give either -e or a file, not both (got %q)", args[0])
			case inline:
			case len(args) > 0:
				code, err = o.readScript(args[0])
			case isTerminal(os.Stdin):
				return errors.New("run needs a file, - for standard input, or -e CODE")
			default:
				code, err = o.readScript("-")
			}
			if err != nil {
				return err
			}
			return o.run(cmd, code)
		},
	}
	cmd.Flags().StringVarP(&code, "eval", "e", "", "run `CODE`")
	return cmd
}

func (o *options) run(cmd *cobra.Command, code string) error {
	request, err := o.request(code)
	if err != nil {
		return err
	}
	return o.oneCell(cmd, func(ctx context.Context, h *host) (*runtime.Result, error) {
		request.OnEvent = o.console.showProgress()
		if o.session == "" {
			return h.runtime.Run(ctx, request)
		}
		session, err := h.runtime.Session(ctx, o.session)
		if err != nil {
			return nil, err
		}
		defer session.Close()
		result, err := session.Run(ctx, request)
		if errors.Is(err, runtime.ErrPaused) {
			return nil, fmt.Errorf("session %q waits for approval, and takes no new cell until then\n%s", o.session, resumeHint(cmd, o.session))
		}
		return result, err
	})
}

// oneCell opens a host, runs a cell in it, and reports the result and its exit code.
func (o *options) oneCell(cmd *cobra.Command, cell func(context.Context, *host) (*runtime.Result, error)) error {
	if err := o.checkArtifactsDir(); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	h, err := o.open(ctx, func(config *runtime.Config) {
		if isTerminal(os.Stdin) && isTerminal(os.Stderr) {
			config.Policy.Approve = o.console.approver(readAnswers())
		}
	})
	if err != nil {
		return err
	}
	defer h.close()
	result, err := cell(ctx, h)
	if result != nil { // it can come with an error, such as a save that failed
		err = errors.Join(err, o.report(result))
	}
	switch {
	case err != nil:
		return err
	case result.Status == runtime.StatusPaused:
		o.console.say("paused\n%s", resumeHint(cmd, result.Session))
		return exitPaused
	case result.Status != runtime.StatusOK:
		return exitFailed
	}
	return nil
}

// report prints a result, and keeps its files.
func (o *options) report(result *runtime.Result) error {
	o.console.hideStatus()
	var err error
	if len(result.Artifacts) > 0 {
		if o.artifacts != "" {
			err = writeArtifacts(o.artifacts, result.Artifacts)
		} else {
			defer o.console.say("the cell returned %s; --artifacts DIR keeps them", counted(len(result.Artifacts), "file"))
		}
	}
	if o.trace {
		_, _ = o.console.Write([]byte(waterfall(result, o.console.width())))
	}
	if o.json {
		return errors.Join(err, printJSON(result))
	}
	return errors.Join(err, printText(result.Text()))
}
