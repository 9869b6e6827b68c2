package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice/sluice/internal/jail"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/snapshot"
)

// sandboxFlags set up the OS sandbox. Any one of them switches it on, as does a --lang that needs it.
type sandboxFlags struct {
	options   *options
	config    sandbox.Config
	on        bool
	workspace string

	flags *pflag.FlagSet
	// shared says that sessions belong to different people, as over HTTP.
	shared bool
}

func (s *sandboxFlags) addFlags(all *pflag.FlagSet) {
	c, flags := &s.config, pflag.NewFlagSet("sandbox", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.BoolVar(&s.on, "sandbox", false, "offer Python, bash, Ruby and R too, in the OS sandbox (Linux)")
	flags.Var(listOf(&c.Hosts), "allow-host", "let sandboxed cells reach `HOST`: a name, *.name, an address or range, or *, with an optional :port (repeatable)")
	flags.Var(listOf(&c.ReadPaths), "allow-read", "let sandboxed cells read `PATH` (repeatable)")
	flags.Var(listOf(&c.WritePaths), "allow-write", "let sandboxed cells change `PATH` (repeatable)")
	flags.Var(textOf(&s.workspace), "workspace", "show `DIR` to sandboxed cells as ./workspace; with --http, a folder in it for each session")
	flags.Var(textOf(&c.Python), "python", "run Python cells with `PROGRAM` (default python3)")
	flags.Var(listOf(&c.Packages), "pip", "install `PACKAGE`, a pip requirement or a wheel file, for sandboxed cells (repeatable)")
	flags.Var(textOf(&c.PackageIndex), "pip-index", "take packages from `INDEX`, a URL or a folder of wheels (default pip's)")
	flags.Var(countOf(&c.MaxProcesses), "max-processes", "processes and threads in a sandbox (default 256)")
	flags.Var(sizeOf(&c.MaxDisk), "max-disk", "size of each of a sandbox's writable folders (default 256MiB)")
	s.flags = flags
	all.AddFlagSet(flags)
}

// notice learns which command is about to run.
func (s *sandboxFlags) notice(cmd *cobra.Command, _ []string) { s.shared = cmd.Flags().Changed("http") }

func (s *sandboxFlags) apply(_ context.Context, _ *host, config *runtime.Config) error {
	wanted := s.on || config.Sandbox != nil
	s.flags.VisitAll(func(flag *pflag.Flag) { wanted = wanted || flag.Changed })
	if s.flags.Changed("sandbox") && !s.on {
		config.Sandbox = nil
	} else if wanted {
		config.Sandbox = s.settings(config.Store)
	}
	return nil
}

func (s *sandboxFlags) settings(store snapshot.Store) *sandbox.Config {
	config := s.config
	if s.workspace != "" {
		config.Workspace = s.workspaceOf
	}
	// Files are kept only where they end with their session: not for one that
	// expires, that another machine can reset, or whose name nobody chose.
	if _, local := store.(*stateDir); local && s.options.sessionTTL == 0 && (s.options.session != "" || s.shared) {
		config.FilesDir = s.filesDir()
	}
	return &config
}

func (s *sandboxFlags) workspaceOf(session string) string {
	switch {
	case !s.shared:
		return s.workspace
	case session == "":
		return ""
	}
	return filepath.Join(s.workspace, fmt.Sprintf("%.16x", sha256.Sum256([]byte(session))))
}

// filesDir is empty where there is no state folder; files then last as long as the process.
func (s *sandboxFlags) filesDir() string {
	state, err := s.options.statePath()
	if err != nil {
		return ""
	}
	return filepath.Join(state, "files")
}

// forgetFiles deletes what a session's cells would find under ./attachments.
func (s *sandboxFlags) forgetFiles(session string) error {
	j, err := jail.New(sandbox.Config{FilesDir: s.filesDir()})
	if err != nil {
		return err
	}
	return j.Session(session).Reset()
}
