package jail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/proxy"
	"github.com/sluice/sluice/limits"
)

// Session keeps what lasts between cells: a live Python, and files. Its
// methods take turns, except Live, which never waits.
type Session struct {
	jail    *Jail
	name    string
	lasting bool // false for a single run
	trial   bool // the host's own cell, which gets no workspace

	mu        sync.Mutex
	python    atomic.Pointer[instance] // frozen between cells
	stopGuard func()
	shelf     shelf
}

// Session returns a session that has run nothing yet.
func (j *Jail) Session(name string) *Session {
	return &Session{jail: j, name: name, lasting: true, shelf: shelf{kept: keptShelf(j.cfg.FilesDir, name)}}
}

// Live reports whether a Python process holds the session's variables.
func (s *Session) Live() bool {
	python := s.python.Load()
	return python != nil && python.alive()
}

// Evict ends the session's Python. Its files stay.
func (s *Session) Evict() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.evict()
}

func (s *Session) evict() {
	if python := s.takePython(); python != nil {
		s.python.Store(nil)
		python.close()
	}
}

func (s *Session) takePython() *instance {
	if s.stopGuard != nil {
		s.stopGuard()
		s.stopGuard = nil
	}
	return s.python.Load()
}

// Reset forgets the variables and the attachments. The workspace is the user's, and stays.
func (s *Session) Reset() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.evict()
	return s.shelf.clear()
}

// Close releases all that the session holds but the files in Config.FilesDir.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.evict()
	s.shelf.close()
}

// Run is like Jail.Run, but Python's variables and the returned files last.
func (s *Session) Run(g *gate.Gate, c Cell) (Outcome, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(c.Code) > cell.MaxSourceBytes {
		return Outcome{Outcome: cell.Outcome{Failure: cell.Stopped(cell.TooLarge("the source", cell.MaxSourceBytes))}}, nil
	}
	r, notes, err := s.begin(g, c)
	if limit, ok := errors.AsType[*limits.Error](err); ok {
		return Outcome{Outcome: cell.Outcome{Failure: cell.Stopped(limit), Notes: notes}}, nil
	}
	if err != nil {
		return Outcome{}, err
	}
	defer s.end(r)
	out, err := r.execute()
	if err != nil {
		return Outcome{}, err
	}
	out.ExternalEffects = len(r.policy.Rules) > 0 || slices.ContainsFunc(r.mounts, func(m mount) bool { return m.writable })
	files, skipped := r.collect(g)
	out.Notes = slices.Concat(notes, out.Notes, skipped)
	if s.lasting {
		out.Notes = append(out.Notes, s.shelf.keep(files, s.jail.cfg.MaxDisk)...)
	}
	if r.keep && !r.alive() {
		out.Notes = append(out.Notes, "Python ended, and its variables are gone")
	}
	return out, nil
}

// begin returns the cell's run, in a sandbox that is awake.
func (s *Session) begin(g *gate.Gate, c Cell) (r *run, notes []string, err error) {
	j, ctx := s.jail, g.Context()
	t, err := j.toolchain(ctx, c.Lang)
	if err != nil {
		return nil, nil, err
	}
	granted, err := proxy.Parse(c.Grant.Hosts)
	if err != nil {
		return nil, nil, err
	}
	r = &run{
		gate: g, code: unfence(c.Code), policy: j.policy(slices.Concat(j.rules, granted)),
		maxMemory: cmp.Or(c.Limits.MaxMemory, DefaultMemory), maxDisk: j.cfg.MaxDisk, keep: s.lasting && c.Lang == Python,
	}
	if len(r.policy.Rules) > 0 && t.python.path == "" {
		return nil, nil, errors.New("the sandbox needs python3 to reach the network, whatever the cell's language; install it")
	}
	program := t.spec()
	program.maxProcesses, program.maxDisk = j.cfg.MaxProcesses, j.cfg.MaxDisk
	if c.Lang != Python {
		program.files[t.script] = []byte(r.code)
	}
	mounts, err := s.mounts(ctx, r, c)
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, nil, err
	}
	program.mounts = append(program.mounts, mounts...)
	if r.keep {
		if r.instance, notes = s.wake(program.mounts); r.instance != nil {
			r.output.redirect(c.Output)
			r.thaw()
			return r, nil, nil
		}
	}
	if c.Lang == Python {
		maps.Copy(program.files, j.bytecode.get(ctx, t.own.path))
	}
	r.instance, err = j.start(ctx, program, c.Output)
	return r, notes, err
}

// wake returns the session's Python if it can run a cell with these mounts.
func (s *Session) wake(mounts []mount) (*instance, []string) {
	python := s.takePython()
	if python == nil || !python.alive() {
		s.evict()
		return nil, nil // the caller of Run has seen that it was not live
	}
	if !slices.Equal(python.mounts, mounts) {
		s.evict()
		return nil, []string{"Python was restarted because the granted paths changed; earlier variables are gone"}
	}
	python.awaitNewTimestamps()
	return python, nil
}

func (s *Session) end(r *run) {
	if r.keep && r.alive() {
		s.python.Store(r.instance)
		s.stopGuard = r.guard(r.maxMemory)
		return
	}
	s.python.CompareAndSwap(r.instance, nil)
	r.close()
}

// mounts returns the host paths that this cell sees.
func (s *Session) mounts(ctx context.Context, r *run, c Cell) ([]mount, error) {
	cfg := s.jail.cfg
	read, readErr := checkPaths(c.Grant.ReadPaths)
	write, writeErr := checkPaths(c.Grant.WritePaths)
	if err := cmp.Or(readErr, writeErr); err != nil {
		return nil, err
	}
	mounts := grantedMounts(append(read, cfg.ReadPaths...), append(write, cfg.WritePaths...))
	if s.lasting || len(c.Attachments) > 0 {
		if err := s.shelf.put(c.Attachments); err != nil {
			return nil, err
		}
		mounts = append(mounts, mount{host: s.shelf.dir, guest: workDir + "/" + attachmentsDir})
	}
	if cfg.Workspace == nil || s.trial {
		return mounts, nil
	}
	if dir := cfg.Workspace(s.name); dir != "" {
		dir, err := filepath.Abs(dir)
		if err = cmp.Or(err, os.MkdirAll(dir, 0o700)); err != nil {
			return nil, fmt.Errorf("the workspace: %w", err)
		}
		r.workspace = dir + "/" // so that a link to a folder is walked
		r.workspaceSize = folderSize(ctx, r.workspace)
		mounts = append(mounts, mount{host: dir, guest: workDir + "/" + workspaceDir, writable: true, granted: true})
	}
	return mounts, nil
}

var fence = regexp.MustCompile("(?s)^(\\s*)```[\\w+-]*[ \\t\\r]*(\\n.*\\n)[ \\t]*```\\s*$")

// unfence drops a code fence around the whole cell, and keeps the lines where they were.
func unfence(code string) string {
	if !strings.HasPrefix(strings.TrimSpace(code), "```") {
		return code
	}
	return fence.ReplaceAllString(code, "$1$2")
}
