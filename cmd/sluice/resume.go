package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

func resumeCommand(o *options) *cobra.Command {
	var approve, reject bool
	var reason string
	cmd := &cobra.Command{
		Use:   "resume --session NAME (--approve | --reject) [CALL_ID...]",
		Short: "Answer the calls that a paused cell waits on, and go on with it",
		Long: `Answer the calls that a paused cell waits on, and go on with it.

Without ids, the answer is for every waiting call. Give the same --config, --ask
and other flags as when the cell began: a session keeps no settings.`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, ids []string) error {
			switch {
			case o.session == "":
				return errors.New("resume needs --session NAME; 'sluice session list' shows the names")
			case approve == reject:
				return errors.New("resume needs either --approve or --reject; 'sluice session show' lists the waiting calls")
			}
			return o.resume(cmd, ids, approve, reason)
		},
	}
	cmd.Flags().BoolVar(&approve, "approve", false, "send the calls")
	cmd.Flags().BoolVar(&reject, "reject", false, "fail the calls with a ToolError")
	cmd.Flags().StringVar(&reason, "reason", "", "tell the script why, in the `TEXT` of that error")
	return cmd
}

func (o *options) resume(cmd *cobra.Command, ids []string, approve bool, reason string) error {
	// A tool that the cell waits on stays gated even if --ask is forgotten, or
	// approving the first call of a loop would send all the others.
	var pending []bridge.Call
	o.policy.Decide = func(_ context.Context, _ tools.Tool, call bridge.Call) (bridge.Decision, error) {
		if slices.ContainsFunc(pending, func(gated bridge.Call) bool { return gated.Tool == call.Tool }) {
			return bridge.Ask, nil
		}
		return bridge.Allow, nil
	}
	return o.oneCell(cmd, func(ctx context.Context, h *host) (*runtime.Result, error) {
		session, err := h.storedSession(ctx, o.session)
		if err != nil {
			return nil, err
		}
		defer session.Close()
		if pending, err = session.Pending(ctx); err != nil {
			return nil, err
		}
		return o.answer(ctx, h, session, ids, approve, reason)
	})
}

// answer approves or rejects some of a session's waiting calls, and goes on with its cell.
func (o *options) answer(ctx context.Context, h *host, session *runtime.Session, ids []string, approve bool, reason string) (*runtime.Result, error) {
	pending, err := session.Pending(ctx)
	if err != nil {
		return nil, err
	}
	if len(pending) == 0 {
		return nil, fmt.Errorf("session %q is not paused, so there is nothing to resume", session.Name())
	}
	chosen, err := choose(pending, ids)
	if err != nil {
		return nil, err
	}
	request := runtime.ResumeRequest{Reject: callIDs(chosen), Reason: reason}
	if approve {
		if err := h.checkReachable(ctx, chosen); err != nil {
			return nil, err
		}
		request = runtime.ResumeRequest{Approve: callIDs(chosen)}
	}
	request.OnEvent = o.console.showProgress()
	return session.Resume(ctx, request)
}

// choose returns the calls with those ids, or all of them when no id is given.
func choose(pending []bridge.Call, ids []string) ([]bridge.Call, error) {
	for _, id := range ids {
		if !slices.Contains(callIDs(pending), id) {
			return nil, fmt.Errorf("no call %q is waiting; these are: %s", id, strings.Join(callIDs(pending), ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(pending), func(call bridge.Call) bool {
		return len(ids) > 0 && !slices.Contains(ids, call.ID)
	}), nil
}

func callIDs(calls []bridge.Call) []string {
	ids := make([]string, len(calls))
	for i, call := range calls {
		ids[i] = call.ID
	}
	return ids
}

// checkReachable keeps a forgotten --config, or a server that is down, from using an approval up.
func (h *host) checkReachable(ctx context.Context, calls []bridge.Call) error {
	catalog, err := h.config.CatalogFor(ctx)
	if err != nil {
		return err
	}
	for _, call := range calls {
		if _, ok := catalog.Lookup(call.Tool); !ok {
			return fmt.Errorf("there is no tool %s here, so the cell stays paused; give the --config that it began with", call.Tool)
		}
	}
	return nil
}

// resumeHint spells out the command that goes on. It repeats this command's
// settings, because without its --ask the cell's other tools would run unasked.
func resumeHint(cmd *cobra.Command, session string) string {
	words := []string{"sluice", "resume", "--session", shellQuote(session)}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if cmd.Root().PersistentFlags().Lookup(flag.Name) == nil || slices.Contains([]string{"session", "lang", "attach"}, flag.Name) {
			return
		}
		values := []string{flag.Value.String()}
		switch value := flag.Value.(type) {
		case *flagValue:
			values = value.given
		case pflag.SliceValue:
			values = value.GetSlice()
		}
		for _, value := range values {
			switch {
			case strings.Contains(value, "://") || flag.Name == "store": // it may hold a password
				words = append(words, "--"+flag.Name, "...")
			case flag.NoOptDefVal == value:
				words = append(words, "--"+flag.Name)
			default:
				words = append(words, "--"+flag.Name+"="+shellQuote(value))
			}
		}
	})
	return "  " + strings.Join(words, " ") + " --approve    # or --reject"
}

var plainWord = regexp.MustCompile(`^[\w./:@%+,-]+$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
