package main

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/peterh/liner"
	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/program"
	"github.com/sluice/sluice/runtime"
)

const replHelp = `.tools [WORDS]     list the tools, or search them
.vars              list the variables
.reset             forget everything in the session
.approve [ID...]   send the calls that a paused cell waits on
.reject [ID...]    fail them instead
.exit              leave, as Ctrl-D does
Tab completes names. Ctrl-C stops a cell, or drops what is typed, and keeps the session.`

func replCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:               "repl",
		Short:             "Run cells one after another, in one session",
		Long:              "Run cells one after another, in one session. With --session it is saved after each.\n\n" + replHelp,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return o.repl(cmd.Context()) },
	}
}

type repl struct {
	*options
	host     *host
	current  *runtime.Session
	editor   *editor
	template runtime.Request
	stopCell context.CancelFunc
}

func (o *options) repl(ctx context.Context) error {
	template, err := o.request("")
	if err = errors.Join(err, o.checkArtifactsDir()); err != nil {
		return err
	}
	r := &repl{options: o, template: template, editor: newEditor()}
	name := o.session
	opening, stop := interruptible(ctx)
	r.host, err = o.open(opening, func(config *runtime.Config) {
		if name == "" {
			name, config.Store, config.AutoSave = "repl", nil, false
		}
		if r.editor.interactive {
			config.Policy.Approve = o.console.approver(r.ask)
		}
	})
	stop()
	if err != nil {
		return err
	}
	defer r.host.close()
	if r.current, err = r.host.runtime.Session(ctx, name); err != nil {
		return err
	}
	defer r.current.Close()
	if r.editor.interactive {
		o.console.say("type a cell, or .help")
	}
	defer r.editor.start(o, r.completer(ctx))()
	return r.loop(ctx)
}

// loop ends with the input. When that is a pipe, a cell that failed makes the exit code 1.
func (r *repl) loop(ctx context.Context) error {
	var verdict error
	for {
		input, err := r.read()
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			continue
		case errors.Is(err, io.EOF) || input == ".exit":
			return verdict
		case err != nil:
			return err
		case input == "":
			continue
		}
		if err := r.handle(ctx, input); err != nil {
			r.complain(err)
			if !r.editor.interactive {
				verdict = exitFailed
			}
		}
	}
}

func (r *repl) complain(err error) {
	switch {
	case errors.Is(err, exitFailed): // the result has said why
	case errors.Is(err, context.Canceled):
		r.console.say("stopped; the session is kept")
	case errors.Is(err, runtime.ErrPaused):
		r.console.say("a cell waits for approval; type .approve, .reject or .reset")
	default:
		r.console.say("%v", err)
	}
}

var dotCommand = regexp.MustCompile(`^\.[a-z]+(\s|$)`)

// read returns a command, or as many lines as make a whole cell.
func (r *repl) read() (string, error) {
	var lines []string
	for prompt := "> "; ; prompt = "... " {
		line, err := r.editor.read(prompt)
		if errors.Is(err, io.EOF) && len(lines) > 0 && !r.editor.interactive {
			return strings.Join(lines, "\n"), nil // so that its fault is reported
		} else if err != nil {
			return "", err
		}
		r.editor.remember(line)
		if trimmed := strings.TrimSpace(line); len(lines) == 0 && (trimmed == "" || dotCommand.MatchString(trimmed)) {
			return trimmed, nil
		}
		if lines = append(lines, line); !r.incomplete(lines) {
			return strings.Join(lines, "\n"), nil
		}
	}
}

// opensBlock finds a line of Python, bash, Ruby or R that plainly is not the last.
var opensBlock = regexp.MustCompile(`[:\\({\[,|]\s*$|\b(do|then)\s*$|^\s*(@|def |class )|^[^"]*"""[^"]*$`)

// incomplete has no parser for the sandbox's languages. There, as in Python's own REPL, a blank line ends a block.
func (r *repl) incomplete(lines []string) bool {
	if !r.lang.sandboxed() {
		return program.Incomplete(strings.Join(lines, "\n"))
	}
	return opensBlock.MatchString(lines[0]) && strings.TrimSpace(lines[len(lines)-1]) != ""
}

func (r *repl) handle(ctx context.Context, input string) error {
	ctx, r.stopCell = r.editor.untilCtrlC(ctx)
	defer r.stopCell()
	defer r.console.hideStatus()
	if !dotCommand.MatchString(input) {
		request := r.template
		request.Code, request.OnEvent = input, r.console.showProgress()
		return r.show(r.current.Run(ctx, request))
	}
	switch words := strings.Fields(input); words[0] {
	case ".help":
		return printText(replHelp)
	case ".reset":
		return r.current.Reset(ctx)
	case ".vars":
		vars, err := r.current.Vars(ctx)
		if err != nil {
			return err
		}
		return printText(varTable(vars))
	case ".tools":
		return r.listTools(ctx, strings.Join(words[1:], " "))
	case ".approve", ".reject":
		return r.show(r.answer(ctx, r.host, r.current, words[1:], words[0] == ".approve", ""))
	default:
		return errors.New("there is no command " + words[0] + "; .help lists them")
	}
}

func (r *repl) show(result *runtime.Result, err error) error {
	if result != nil {
		err = errors.Join(err, r.report(result))
	}
	switch {
	case err != nil:
		return err
	case result.Status == runtime.StatusPaused:
		r.complain(runtime.ErrPaused)
	case result.Status != runtime.StatusOK:
		return exitFailed
	}
	return nil
}

func (r *repl) listTools(ctx context.Context, words string) error {
	catalog, err := r.host.scriptTools(ctx)
	if err != nil {
		return err
	}
	if list := catalog.Tools(); words == "" && len(list) > 0 {
		return printText(toolList(list))
	}
	return r.printTools(catalog, words)
}

// ask puts an approval's question through the editor, where Ctrl-C is a key and not a signal.
func (r *repl) ask(ctx context.Context, prompt string) (string, error) {
	stop := r.stopCell
	answer, err := r.editor.read(prompt)
	if errors.Is(err, liner.ErrPromptAborted) {
		stop()
		<-ctx.Done() // or the script might get this refusal first, and go on
	}
	return answer, err
}
