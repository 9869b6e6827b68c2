package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/sandbox"
)

// check is one line of the doctor's report.
type check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`

	needed bool // the flags ask for it, so its failure is the command's
}

func doctorCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Report what works on this machine, and how to mend the rest",
		Long: `Run a cell in every language, with the flags given, and report what works.

The exit code is 1 when JavaScript does not run, or something that the flags ask for does not.`,
		Example: `  sluice doctor
  sluice doctor --lang python --python /usr/bin/python3`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			checks, err := o.examine(ctx)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if o.json {
				err = printJSON(checks)
			} else {
				err = printText(checkList(checks))
			}
			if err == nil && slices.ContainsFunc(checks, func(c check) bool { return c.needed && !c.OK }) {
				return exitFailed
			}
			return err
		},
	}
}

func (o *options) examine(ctx context.Context) ([]check, error) {
	h, err := o.prepare(ctx)
	if err != nil {
		return nil, err
	}
	defer h.close()
	if err := o.connect(ctx, h); err != nil {
		return nil, err
	}
	checks := []check{checkJavaScript(ctx, h.config)}
	sandboxNeeded := h.config.Sandbox != nil
	// In process, so that the rest is still examined where no worker starts.
	if err := h.start(func(c *runtime.Config) { c.Sandbox, c.InProcess = o.sandbox.settings(c.Store), true }); err != nil {
		return nil, err
	}
	offered, err := h.runtime.Capabilities(ctx)
	if err != nil {
		return nil, err
	}
	if count := len(offered.Tools.Tools()); o.demo || len(o.configs) > 0 {
		checks = append(checks, check{Name: "tools", OK: count > 0, Detail: counted(count, "tool"), needed: true})
	}
	return append(checks, checkSandbox(*offered.Sandbox, sandboxNeeded, o.lang.String())...), nil
}

func checkJavaScript(ctx context.Context, config runtime.Config) check {
	c := check{Name: "javascript", needed: true}
	rt, err := runtime.New(runtime.Config{Limits: config.Limits})
	var result *runtime.Result
	if err == nil {
		defer rt.Close()
		result, err = rt.Eval(ctx, "6 * 7")
	}
	switch {
	case err != nil:
		c.Detail = err.Error()
	case string(result.Value) != "42":
		c.Detail = result.Text()
	default:
		c.OK, c.Detail = true, "in a worker process"
	}
	return c
}

func checkSandbox(info sandbox.Info, needed bool, neededLanguage string) []check {
	if info.Problem != "" {
		return []check{{Name: "sandbox", Detail: info.Problem, needed: needed}}
	}
	network, disk := "no network", "any size"
	if len(info.Hosts) > 0 {
		network = "may reach " + strings.Join(info.Hosts, ", ")
	}
	if info.MaxDisk != limits.Unlimited {
		disk = cell.Size(info.MaxDisk)
	}
	checks := []check{{Name: "sandbox", OK: true, Detail: network + "; folders of " + disk}}
	for _, lang := range info.Languages {
		detail := cmp.Or(lang.Problem, lang.Version)
		if len(lang.Packages) > 0 {
			detail += " with " + strings.Join(lang.Packages, ", ")
		}
		checks = append(checks, check{Name: lang.Name, OK: lang.Problem == "", Detail: detail, needed: lang.Name == neededLanguage})
	}
	return checks
}

func checkList(checks []check) string {
	const layout = "%-3s %-11s %s\n"
	var out strings.Builder
	for _, c := range checks {
		mark, name := "no", c.Name
		if c.OK {
			mark = "ok"
		}
		for line := range strings.SplitSeq(c.Detail, "\n") {
			fmt.Fprintf(&out, layout, mark, name, line)
			mark, name = "", ""
		}
	}
	return out.String()
}
