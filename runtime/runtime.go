// Package runtime runs a model's program against the host's tools, and gives
// back only what the model needs to read.
//
// A [Runtime] runs cells: JavaScript or TypeScript in confined worker
// processes, and other languages in an OS sandbox. A [Session] keeps names from
// one cell to the next, across processes too, and can pause for an approval.
//
// A worker is this program's own executable, started again and taken over
// before main runs. See [Config.WorkerPath] if that does not suit it.
package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/jail"
	"github.com/sluice/sluice/internal/pool"
	"github.com/sluice/sluice/internal/state"
	"github.com/sluice/sluice/internal/telemetry"
	"github.com/sluice/sluice/internal/worker"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/snapshot"
	"github.com/sluice/sluice/tools"
)

// Errors of the host's side. Test for them with [errors.Is].
var (
	// ErrBusy says that the queue is full, or that a cell waited in it for its whole timeout. Nothing ran.
	ErrBusy = pool.ErrBusy
	// ErrClosed says that the runtime or the session has been closed.
	ErrClosed = pool.ErrClosed
	// ErrPaused refuses a new cell while an earlier one waits for approval.
	ErrPaused = errors.New("a cell of this session waits for approval: resume it, or reset the session")
	// ErrNotPaused refuses a resume when no cell waits, or not on a call that it names.
	ErrNotPaused = errors.New("no cell of this session waits for approval, so there is nothing to resume")
	// ErrSnapshotCorrupt says that a snapshot is truncated, damaged, or not a snapshot. It is left untouched.
	ErrSnapshotCorrupt = state.ErrCorrupt
	// ErrSnapshotNewer says that a later release wrote a snapshot. It is left untouched.
	ErrSnapshotNewer = state.ErrNewer
)

const (
	defaultMaxWorkers  = 32
	defaultMaxQueue    = 1024
	defaultIdleTimeout = 5 * time.Minute
)

// Runtime runs cells. It is safe for concurrent use.
type Runtime struct {
	cfg       Config
	catalog   *tools.Catalog
	store     snapshot.Store
	pool      *pool.Pool
	jail      *jail.Jail // nil without a sandbox
	sandboxes pool.Lot   // of idle sessions
	telemetry *telemetry.Recorder

	closing context.Context
	close   context.CancelCauseFunc
	active  sync.WaitGroup // added to under mu, and only before closing ends

	mu       sync.Mutex
	sessions map[string]*session
}

// New checks cfg and starts a first worker, to learn early whether it can. Close the runtime when done.
func New(cfg Config) (*Runtime, error) {
	if err := errors.Join(cfg.check(), engine.Supported()); err != nil {
		return nil, err
	}
	cfg.MaxWorkers, cfg.MaxQueue = cmp.Or(cfg.MaxWorkers, defaultMaxWorkers), cmp.Or(cfg.MaxQueue, defaultMaxQueue)
	cfg.IdleTimeout = cmp.Or(cfg.IdleTimeout, defaultIdleTimeout)
	cfg.Policy.Allow, cfg.Policy.Deny, cfg.Policy.Ask = slices.Clone(cfg.Policy.Allow), slices.Clone(cfg.Policy.Deny), slices.Clone(cfg.Policy.Ask)
	rt := &Runtime{cfg: cfg, store: cfg.Store, sessions: map[string]*session{}}
	if rt.store == nil {
		rt.store = snapshot.NewMemory()
	}
	var err error
	if rt.catalog, err = tools.NewCatalog(cfg.Tools...); err != nil {
		return nil, err
	}
	if cfg.Sandbox != nil {
		if rt.jail, err = jail.New(*cfg.Sandbox); err != nil {
			return nil, err
		}
	}
	rt.pool = pool.New(worker.Options{Path: cfg.WorkerPath, InProcess: cfg.InProcess}, cfg.MaxWorkers, cfg.MaxQueue)
	first, err := rt.pool.Get(rt.limits(limits.Limits{}, javascript).MaxMemory)
	if err != nil {
		return nil, err
	}
	rt.pool.Put(first)
	rt.telemetry, err = telemetry.New(telemetry.Config{
		Logger: cfg.Logger, TracerProvider: cfg.TracerProvider, MeterProvider: cfg.MeterProvider, RecordPayloads: cfg.RecordPayloads,
	})
	if err != nil {
		rt.pool.Close()
		return nil, err
	}
	rt.telemetry.ObserveWorkers(rt.pool.Load)
	rt.closing, rt.close = context.WithCancelCause(context.Background())
	rt.active.Go(rt.tidy)
	return rt, nil
}

func (cfg *Config) check() error {
	p := cfg.Policy
	hasPolicy := len(p.Allow)+len(p.Deny)+len(p.Ask) > 0 || p.AskUnlessReadOnly || p.Decide != nil || p.Approve != nil
	switch {
	case cfg.CatalogFor != nil && len(cfg.Tools) > 0:
		return errors.New("runtime: set Config.Tools or Config.CatalogFor, not both")
	case cfg.PolicyFor != nil && hasPolicy:
		return errors.New("runtime: set Config.Policy or Config.PolicyFor, not both")
	case cfg.InProcess && cfg.WorkerPath != "":
		return errors.New("runtime: set Config.InProcess or Config.WorkerPath, not both")
	case cfg.MaxWorkers < 0 || cfg.IdleTimeout < 0 || cfg.SessionTTL < 0:
		return errors.New("runtime: Config.MaxWorkers, IdleTimeout and SessionTTL cannot be negative")
	}
	return cfg.Limits.Validate()
}

// Close stops the running cells, which return [ErrClosed], and ends every
// process of the runtime. It saves no session, and leaves the store open.
func (rt *Runtime) Close() error {
	rt.mu.Lock()
	closed := rt.closing.Err() != nil
	rt.close(ErrClosed)
	rt.mu.Unlock()
	if rt.active.Wait(); closed {
		return nil
	}
	rt.pool.Close()
	for rt.sandboxes.EvictOldest(0) {
	}
	rt.mu.Lock()
	open := rt.sessions
	rt.sessions = map[string]*session{}
	rt.mu.Unlock()
	for _, s := range open {
		s.closeSandbox()
	}
	return rt.telemetry.Close()
}

// enter begins an operation that Close must stop and wait for.
func (rt *Runtime) enter(ctx context.Context) (_ context.Context, leave func(), _ error) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.closing.Err() != nil {
		return nil, nil, ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	rt.active.Add(1)
	// The caller's cause is replaced by its plain error: if it were a
	// *limits.Error, as in a tool that runs cells, it would pass for this cell's own.
	inner, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stopCaller := context.AfterFunc(ctx, func() { cancel(ctx.Err()) })
	stopClose := context.AfterFunc(rt.closing, func() { cancel(ErrClosed) })
	return withDeadlineOf{inner, ctx}, func() {
		stopCaller()
		stopClose()
		cancel(nil)
		rt.active.Done()
	}, nil
}

// withDeadlineOf lets tools see the caller's deadline.
type withDeadlineOf struct {
	context.Context
	caller context.Context
}

func (c withDeadlineOf) Deadline() (time.Time, bool) { return c.caller.Deadline() }

// Capabilities returns what a cell run with ctx would be given. With a sandbox, the first call probes it.
func (rt *Runtime) Capabilities(ctx context.Context) (Capabilities, error) {
	catalog, policy, err := rt.rules(ctx)
	if err != nil {
		return Capabilities{}, err
	}
	capabilities := Capabilities{
		Tools:  catalog.Filter(func(tool tools.Tool) bool { return gate.Permits(policy, tool, catalog) }),
		Limits: rt.limits(limits.Limits{}, javascript),
		Clock:  rt.cfg.Clock,
	}
	if rt.jail != nil {
		info := rt.jail.Info(ctx)
		info.MaxMemory = rt.limits(limits.Limits{}, jail.Python).MaxMemory
		capabilities.Sandbox = &info
	}
	return capabilities, nil
}

// rules chooses a cell's catalog and policy.
func (rt *Runtime) rules(ctx context.Context) (catalog *tools.Catalog, policy bridge.Policy, err error) {
	catalog, policy = rt.catalog, rt.cfg.Policy
	if rt.cfg.CatalogFor != nil {
		if catalog, err = rt.cfg.CatalogFor(ctx); err != nil {
			return nil, policy, fmt.Errorf("choosing the tools: %w", err)
		}
		catalog = cmp.Or(catalog, rt.catalog)
	}
	if rt.cfg.PolicyFor != nil {
		if policy, err = rt.cfg.PolicyFor(ctx); err != nil {
			return nil, policy, fmt.Errorf("choosing the policy: %w", err)
		}
	}
	return catalog, policy, nil
}

func (rt *Runtime) limits(own limits.Limits, lang string) limits.Limits {
	defaults := limits.Default()
	if lang != javascript {
		defaults.MaxMemory = jail.DefaultMemory
	}
	return own.Or(rt.cfg.Limits).Or(defaults)
}
