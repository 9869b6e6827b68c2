package main

import (
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/toolinfo"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

const searchLimit = 10

func toolsCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "tools [WORDS]",
		Short: "Print the declarations of the tools that scripts see, or search them",
		Example: `  sluice tools --demo
  sluice tools --demo --lang python
  sluice tools --config mcp.json open pull requests`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, words []string) error {
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			h, err := o.open(ctx, func(config *runtime.Config) { config.Sandbox = nil })
			if err != nil {
				return err
			}
			defer h.close()
			catalog, err := h.scriptTools(ctx)
			if err != nil {
				return err
			}
			return o.printTools(catalog, strings.Join(words, " "))
		},
	}
}

func (o *options) printTools(catalog *tools.Catalog, words string) error {
	list := catalog.Tools()
	if len(list) == 0 {
		o.console.say("there are no tools; --config FILE and --demo add some")
	} else if words != "" {
		if list = catalog.Search(words, searchLimit); len(list) == 0 {
			o.console.say("no tool matches %q", words)
		}
	}
	switch {
	case o.json:
		return printJSON(toolRecords(list))
	case words != "":
		return printText(toolList(list))
	case o.lang == "python":
		return printText(catalog.Python())
	}
	return printText(catalog.TypeScript())
}

func toolList(list []tools.Tool) string {
	var out strings.Builder
	for _, tool := range list {
		out.WriteString(toolinfo.Signature(tool) + "\n")
		if summary := toolinfo.Summary(tool); summary != "" {
			out.WriteString("    " + summary + "\n")
		}
	}
	return out.String()
}

type toolRecord struct {
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	ReadOnly     bool            `json:"read_only"`
	InputSchema  json.RawMessage `json:"input_schema,omitempty"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
}

func toolRecords(list []tools.Tool) []toolRecord {
	records := make([]toolRecord, len(list))
	for i, tool := range list {
		records[i] = toolRecord{tool.FullName(), tool.Description, tool.Annotations.ReadOnly, tool.InputSchema, tool.OutputSchema}
	}
	return records
}
