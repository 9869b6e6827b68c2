package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/snapshot"
)

func sessionCommand(o *options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "session",
		Short: "List, show and reset stored sessions",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		&cobra.Command{
			Use: "list", Short: "List the stored sessions", Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
			RunE: func(cmd *cobra.Command, _ []string) error { return o.listSessions(cmd.Context()) },
		},
		o.namedSessionCommand("show", "Show a session's variables, and the calls that it waits on", o.showSession),
		o.namedSessionCommand("reset", "Delete a session, with any cell that is paused in it", o.resetSession),
	)
	return cmd
}

// namedSessionCommand makes a command that works on one stored session. It starts no server.
func (o *options) namedSessionCommand(verb, short string, action func(context.Context, *host) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.MaximumNArgs(1), ValidArgsFunction: o.completeSession,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				if o.session != "" && o.session != args[0] {
					return fmt.Errorf("two sessions are named: %q and %q", o.session, args[0])
				}
				o.session = args[0]
			}
			if o.session == "" {
				return fmt.Errorf("session %s needs a name; 'sluice session list' shows them", verb)
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			h, err := o.prepare(ctx)
			if err != nil {
				return err
			}
			defer h.close()
			if err := h.start(nil); err != nil {
				return err
			}
			return action(ctx, h)
		},
	}
}

func (o *options) storedSessions(ctx context.Context) ([]snapshot.Info, error) {
	h, err := o.prepare(ctx)
	if err != nil {
		return nil, err
	}
	defer h.close()
	return h.config.Store.List(ctx)
}

func (o *options) listSessions(ctx context.Context) error {
	list, err := o.storedSessions(ctx)
	switch {
	case err != nil:
		return err
	case o.json:
		return printJSON(orEmpty(list))
	case len(list) == 0:
		o.console.say("there are no sessions; run --session NAME starts one")
		return nil
	}
	rows := [][]string{{"NAME", "SIZE", "SAVED"}}
	for _, info := range list {
		rows = append(rows, []string{info.Name, cell.Size(info.Size), info.Updated.Local().Format(time.DateTime)})
	}
	return printText(columns(rows))
}

func (o *options) completeSession(cmd *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	list, _ := o.storedSessions(cmd.Context())
	var names []string
	for _, info := range list {
		if strings.HasPrefix(info.Name, prefix) && oneLine(info.Name) == info.Name {
			names = append(names, info.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func noSession(name string) error {
	return fmt.Errorf("there is no session %q; 'sluice session list' shows those in this --state-dir or --store", name)
}

// storedSession opens a session that must exist already, so that a misspelt name is an error.
func (h *host) storedSession(ctx context.Context, name string) (*runtime.Session, error) {
	if _, _, err := h.config.Store.Load(ctx, name); errors.Is(err, snapshot.ErrNotFound) {
		return nil, noSession(name)
	}
	return h.runtime.Session(ctx, name)
}

func (o *options) showSession(ctx context.Context, h *host) error {
	session, err := h.storedSession(ctx, o.session)
	if err != nil {
		return err
	}
	defer session.Close()
	pending, err := session.Pending(ctx)
	if err != nil {
		return err
	}
	vars, err := session.Vars(ctx)
	if err != nil {
		return err
	}
	if o.json {
		return printJSON(struct {
			Name    string        `json:"name"`
			Vars    []runtime.Var `json:"vars"`
			Pending []bridge.Call `json:"pending"`
		}{o.session, orEmpty(vars), orEmpty(pending)})
	}
	return printText(varTable(vars) + pendingList(pending))
}

// resetSession goes to the store itself, so that it also removes a session that no longer opens.
func (o *options) resetSession(ctx context.Context, h *host) error {
	store := h.config.Store
	if _, err := storedVersion(ctx, store, o.session); err != nil {
		return err
	}
	if locker, ok := store.(snapshot.Locker); ok {
		held, unlock, err := locker.Lock(ctx, o.session)
		if err != nil {
			return err
		}
		defer unlock()
		ctx = held
	}
	version, err := storedVersion(ctx, store, o.session) // a cell may have ended while we waited
	if err != nil {
		return err
	}
	return errors.Join(store.Delete(ctx, o.session, version), o.sandbox.forgetFiles(o.session))
}

func storedVersion(ctx context.Context, store snapshot.Store, name string) (snapshot.Version, error) {
	list, err := store.List(ctx)
	if err != nil {
		return "", err
	}
	for _, info := range list {
		if info.Name == name {
			return info.Version, nil
		}
	}
	return "", noSession(name)
}

func varTable(vars []runtime.Var) string {
	if len(vars) == 0 {
		return "no variables\n"
	}
	rows := [][]string{{"NAME", "TYPE", "SIZE"}}
	for _, v := range vars {
		rows = append(rows, []string{v.Name, v.Type, cell.Size(int64(v.Size))})
	}
	return columns(rows)
}

func pendingList(pending []bridge.Call) string {
	if len(pending) == 0 {
		return ""
	}
	var rows [][]string
	for _, call := range pending {
		rows = append(rows, []string{"", call.ID, describeCall(call)})
	}
	return "Waiting for approval:\n" + columns(rows)
}

func columns(rows [][]string) string {
	var out strings.Builder
	writer := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = oneLine(row[i])
		}
		fmt.Fprintln(writer, strings.Join(row, "\t"))
	}
	_ = writer.Flush() // a Builder cannot fail
	return out.String()
}

// orEmpty makes JSON say [] and not null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
