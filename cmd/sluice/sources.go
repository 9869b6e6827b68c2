package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/demo"
	"github.com/sluice/sluice/tools"
	"github.com/sluice/sluice/tools/mcp"
	"github.com/sluice/sluice/tools/openapi"
)

// parentConfigs, in a server's environment, lists the config files of every Sluice above it.
const parentConfigs = "SLUICE_PARENT_CONFIGS"

// connect gathers the tools that the flags name, and gives them to h's configuration.
func (o *options) connect(ctx context.Context, h *host) error {
	file, err := o.loadConfigs()
	if err != nil {
		return err
	}
	o.console.showStatus(func() string { return "starting the tools' servers" })
	defer o.console.hideStatus()
	local, err := o.localTools(file)
	if err != nil {
		return err
	}
	settings := mcp.Config{
		Servers: file.Servers, Extra: local, Access: accessBy(file), StartTimeout: o.startTimeout, Warn: o.console.warn,
		OnChange: func() {
			select {
			case h.toolsChanged <- struct{}{}:
			default:
			}
		},
	}
	if o.verbose {
		settings.Stderr = o.console
	}
	client, err := mcp.Connect(ctx, settings)
	if err != nil {
		return err
	}
	h.onClose(client.Close)
	h.config.CatalogFor = client.Catalog
	for server, names := range file.DisabledTools {
		for _, name := range names {
			h.config.Policy.Deny = append(slices.Clip(h.config.Policy.Deny), server+"."+name)
		}
	}
	catalog, err := client.Catalog(ctx)
	if err != nil {
		return err
	}
	for _, glob := range slices.Concat(o.policy.Unmatched(catalog), bridge.Policy{Ask: slices.Concat(file.Direct, file.Both)}.Unmatched(catalog)) {
		o.console.warn(fmt.Errorf("the pattern %q matches no tool%s", glob, patternHint(glob, catalog)))
	}
	return nil
}

func patternHint(glob string, catalog *tools.Catalog) string {
	for _, tool := range catalog.Tools() {
		for _, mended := range []string{tool.Source + "." + glob, glob + ".*"} {
			if bridge.Match(mended, tool) {
				return fmt.Sprintf("; did you mean %q?", mended)
			}
		}
	}
	if strings.Contains(glob, ",") {
		return "; repeat the flag for each pattern"
	}
	return ""
}

// loadConfigs merges the config files with the flags that add to them.
func (o *options) loadConfigs() (*config.File, error) {
	all := &config.File{Direct: slices.Clone(o.direct), Both: slices.Clone(o.both), DisabledTools: map[string][]string{}}
	lineage := filepath.SplitList(os.Getenv(parentConfigs))
	for _, path := range o.configs {
		if slices.ContainsFunc(lineage, func(parent string) bool { return sameFile(parent, path) }) {
			return nil, fmt.Errorf("%s is already in use by the Sluice that started this one, and is not loaded recursively", path)
		}
		file, err := config.Load(path)
		if err != nil {
			return nil, err
		}
		for _, warning := range file.Warnings {
			o.console.warn(warning)
		}
		all.Servers = append(all.Servers, slices.DeleteFunc(file.Servers, o.isThisGateway)...)
		all.APIs = append(all.APIs, file.APIs...)
		all.Direct, all.Both = append(all.Direct, file.Direct...), append(all.Both, file.Both...)
		for server, names := range file.DisabledTools {
			all.DisabledTools[server] = append(all.DisabledTools[server], names...)
		}
	}
	for _, path := range o.configs {
		if absolute, err := filepath.Abs(path); err == nil {
			lineage = append(lineage, absolute)
		}
	}
	for _, server := range all.Servers {
		if server.Command != "" {
			server.Env[parentConfigs] = strings.Join(lineage, string(filepath.ListSeparator))
		}
	}
	return all, nil
}

// isThisGateway recognizes the entry by which a client starts "sluice serve"
// on this very file. parentConfigs catches one that hides in a script.
func (o *options) isThisGateway(server mcp.Server) bool {
	if !slices.Contains(server.Args, "serve") {
		return false
	}
	for i, arg := range server.Args {
		path, isConfig := strings.CutPrefix(arg, "--config=")
		if !filepath.IsAbs(path) {
			path = filepath.Join(server.Dir, path)
		}
		isConfig = isConfig || (i > 0 && server.Args[i-1] == "--config")
		if isConfig && slices.ContainsFunc(o.configs, func(ours string) bool { return sameFile(ours, path) }) {
			return true
		}
	}
	return false
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// localTools returns the tools that need no MCP server.
func (o *options) localTools(file *config.File) ([]tools.Tool, error) {
	var list []tools.Tool
	if o.demo {
		list = demo.Tools()
	}
	for _, api := range file.APIs {
		operations, err := o.loadAPI(api)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", api.Place, api.Spec, err)
		}
		list = append(list, operations...)
	}
	access := accessBy(file)
	for i := range list {
		list[i].Access = access(list[i])
	}
	return list, nil
}

func (o *options) loadAPI(api config.API) ([]tools.Tool, error) {
	const shown = 3 // a large description can earn hundreds of warnings, at every start
	spec, err := os.ReadFile(api.Spec)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	}
	warnings := 0
	list, err := openapi.Load(openapi.Config{
		Name: api.Name, Spec: spec, BaseURL: api.BaseURL, Headers: api.Headers, Methods: api.Methods,
		Warn: func(err error) {
			if warnings++; warnings <= shown || o.verbose {
				o.console.warn(err)
			}
		},
	})
	if warnings > shown && !o.verbose {
		o.console.warn(fmt.Errorf("openapi %s: --verbose shows %d more", api.Name, warnings-shown))
	}
	return list, err
}

func accessBy(file *config.File) func(tools.Tool) tools.Access {
	return func(tool tools.Tool) tools.Access {
		matches := func(glob string) bool { return bridge.Match(glob, tool) }
		switch {
		case slices.ContainsFunc(file.Both, matches):
			return tools.Both
		case slices.ContainsFunc(file.Direct, matches):
			return tools.Direct
		}
		return tools.FromCode
	}
}
