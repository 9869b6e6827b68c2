// Package jail runs Python, bash, Ruby and R cells in the OS sandbox.
//
// A cell reaches the host in five ways, and none is trusted: its output, its
// requests for tools, the proxy, the files that it leaves, and its exit code.
package jail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/proxy"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/tools"
)

// DefaultMemory is the memory limit of a sandboxed cell that sets none.
const DefaultMemory = 1 << 30

const (
	defaultProcesses = 256
	defaultDisk      = 256 << 20

	// minProcesses is process 1, Python and its reading thread.
	minProcesses = 3
)

// Jail makes sandboxes from one configuration. It is safe for concurrent use,
// and holds nothing that needs closing.
type Jail struct {
	cfg     sandbox.Config
	backend backend
	rules   proxy.Rules

	interpreters map[string]*once[interpreter]
	packages     once[string]
	bytecode     bytecode
	info         once[sandbox.Info]
}

// Cell is one program to run.
type Cell struct {
	Lang, Code  string
	Attachments []tools.Artifact
	Limits      limits.Limits // only MaxMemory is read here; the gate holds the rest
	Grant       sandbox.Grant
	Output      io.Writer
}

// Outcome is how a cell ended. Its files have gone to the gate.
type Outcome struct {
	cell.Outcome
	BlockedHosts []string
	// ExternalEffects says that the cell had a host, a writable path or a workspace.
	ExternalEffects bool
}

// New checks the configuration. It starts nothing.
func New(cfg sandbox.Config) (*Jail, error) {
	if cfg.MaxProcesses < limits.Unlimited || cfg.MaxDisk < limits.Unlimited {
		return nil, errors.New("sandbox: MaxProcesses or MaxDisk is negative; use 0 for the default or limits.Unlimited for no limit")
	}
	if cfg.MaxProcesses > 0 && cfg.MaxProcesses < minProcesses {
		return nil, fmt.Errorf("sandbox: a limit of %d on processes is too low: a cell needs %d to start", cfg.MaxProcesses, minProcesses)
	}
	cfg.MaxProcesses, cfg.MaxDisk = cmp.Or(cfg.MaxProcesses, defaultProcesses), cmp.Or(cfg.MaxDisk, defaultDisk)
	cfg.Hosts = slices.Clone(cfg.Hosts)
	j := &Jail{backend: newBackend(cfg.Bubblewrap), interpreters: map[string]*once[interpreter]{}}
	for _, lang := range languages {
		j.interpreters[lang.name] = &once[interpreter]{}
	}
	var errs [4]error
	j.rules, errs[0] = proxy.Parse(cfg.Hosts)
	cfg.ReadPaths, errs[1] = checkPaths(cfg.ReadPaths)
	cfg.WritePaths, errs[2] = checkPaths(cfg.WritePaths)
	errs[3] = checkPackages(&cfg)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	j.cfg = cfg
	return j, nil
}

// Prepare finds a language's interpreter and installs the packages, once.
// Run does so too, but on the cell's clock.
func (j *Jail) Prepare(ctx context.Context, lang string) error {
	_, err := j.toolchain(ctx, lang)
	return err
}

// Run runs a cell in a fresh sandbox, until the gate's context ends at the
// latest. The error is for the host's own failures and a cancelled context.
func (j *Jail) Run(g *gate.Gate, c Cell) (Outcome, error) {
	s := &Session{jail: j}
	defer s.Close()
	return s.Run(g, c)
}
