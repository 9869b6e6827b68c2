package runtime

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/snapshot"
	"github.com/sluice/sluice/tools"
)

// Config says what scripts may do. The zero value grants nothing: no tools, no
// clock and no sandbox.
type Config struct {
	// Tools are what scripts can call.
	Tools []tools.Tool
	// CatalogFor chooses the tools for each cell, in place of Tools. It is
	// called often: keep catalogs and return them again. A nil catalog is empty.
	CatalogFor func(context.Context) (*tools.Catalog, error)
	// Policy narrows the tools and gates their calls.
	Policy bridge.Policy
	// PolicyFor chooses the policy for each cell, in place of Policy.
	PolicyFor func(context.Context) (bridge.Policy, error)
	// Hooks run around every call.
	Hooks bridge.Hooks
	// Limits bound each cell. A zero field means the default.
	Limits limits.Limits
	// Clock lets JavaScript read the time, which tells it when it runs and lets it time things.
	Clock bool
	// Sandbox adds Python, bash, Ruby and R, on Linux. Nil means JavaScript only.
	Sandbox *sandbox.Config

	// Store keeps saved sessions. Nil keeps them in this Runtime's memory.
	Store snapshot.Store
	// AutoSave makes the store the truth, so that processes can share it: each
	// cell takes the session's lock, starts from the stored state, and is saved
	// before it returns.
	AutoSave bool
	// SessionTTL deletes a stored session this long after its last save. Zero keeps it.
	SessionTTL time.Duration
	// IdleTimeout is how long an unused session keeps its worker and its
	// Python process. Zero means 5 minutes.
	IdleTimeout time.Duration

	// MaxWorkers bounds the interpreters, running or idle. Zero means 32.
	MaxWorkers int
	// MaxQueue bounds the cells that wait for one; more get [ErrBusy] at once.
	// Zero means 1,024, and a negative number that none waits.
	MaxQueue int
	// WorkerPath is a sluice binary of the same version, to run JavaScript in.
	// Empty means this program's own executable.
	WorkerPath string
	// InProcess runs JavaScript inside this process, for trusted code only:
	// memory is not limited, a long built-in cannot be stopped, a script can
	// crash the process, and the host's time zone shows.
	InProcess bool

	// Logger gets a record for each cell and call. Nil logs nothing.
	Logger *slog.Logger
	// TracerProvider gets a span for each cell and call. Nil means OpenTelemetry's global one.
	TracerProvider trace.TracerProvider
	// MeterProvider gets the metrics. Nil means OpenTelemetry's global one.
	MeterProvider metric.MeterProvider
	// RecordPayloads adds code, arguments and results to logs and spans. They may hold secrets.
	RecordPayloads bool
}

// Capabilities is what a cell would be given, for describing it to a model.
type Capabilities struct {
	// Tools are those that the policy leaves, whatever their Access.
	Tools *tools.Catalog
	// Limits has no zero fields. MaxMemory is JavaScript's.
	Limits limits.Limits
	Clock  bool
	// Sandbox is nil when there is none.
	Sandbox *sandbox.Info
}
