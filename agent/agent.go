// Package agent is what a model is offered, in no vendor's terms: the run_code
// tool, the tools that the model may call directly, and their handler.
//
// Give [Toolkit.Definitions] to the model's API, pass each tool call that the
// model makes to [Toolkit.Call], and send [Reply.Text] back.
package agent

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/sluice/sluice/agent/internal/offer"
	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

// RunCode is the name of the tool that runs a script.
const RunCode = offer.RunCode

// Options configures a [Toolkit]. The zero value runs each script afresh.
type Options struct {
	// Session keeps variables between scripts, and lets the model clear them.
	// The caller closes it, and saves it unless the runtime has AutoSave.
	Session *runtime.Session
	// MaxDeclarationBytes is the size up to which the catalog is declared in
	// run_code's description. A larger catalog is summarized, and the model
	// searches it. Zero means 4 KiB; limits.Unlimited always declares it.
	MaxDeclarationBytes int
	// Approve answers for calls that need approval, in place of the policy's
	// approver. With neither, a JavaScript cell pauses; other calls are refused.
	Approve bridge.Approver
	// OnEvent follows each script as it runs.
	OnEvent func(runtime.Event)
}

// Definition is one tool as a model's API wants it described.
type Definition struct {
	// Name is at most 64 letters, digits, underscores and hyphens.
	Name        string `json:"name"`
	Description string `json:"description"`
	// InputSchema is a JSON Schema whose type is "object".
	InputSchema json.RawMessage `json:"input_schema"`
	// Annotations are a direct tool's own; those of run_code assume the worst.
	Annotations tools.Annotations `json:"-"`
}

// Reply answers one of the model's tool calls.
type Reply struct {
	// Text is what the model should read.
	Text string
	// IsError says that the call failed, and that Text says why.
	IsError bool
	// Result has the whole value, the artifacts and any pending calls. It is
	// nil when nothing ran, as after input that does not meet the schema.
	Result *runtime.Result
}

// Toolkit offers a runtime to a model. It is cheap to make, so make one for
// each conversation, and it is safe for concurrent use.
type Toolkit struct {
	rt   *runtime.Runtime
	opts Options
}

// New returns a toolkit that runs the model's calls on rt.
func New(rt *runtime.Runtime, opts Options) *Toolkit {
	return &Toolkit{rt: rt, opts: opts}
}

// Definitions returns run_code and then the direct tools. They are generated
// from the limits, tools and policy that a cell run with ctx would have, and
// stay the same byte for byte while those do, so that prompt caches hold.
func (k *Toolkit) Definitions(ctx context.Context) ([]Definition, error) {
	caps, err := k.rt.Capabilities(ctx)
	if err != nil {
		return nil, err
	}
	var definitions []Definition
	for _, d := range offer.Definitions(caps, k.state(), k.opts.MaxDeclarationBytes) {
		definitions = append(definitions, Definition(d))
	}
	return definitions, nil
}

// Call runs a tool call that the model made. Whatever the model can put right
// (an unknown name, bad input, a script that fails) is a Reply. The error is
// for the host's own failures, such as [runtime.ErrBusy], and a cancelled ctx.
func (k *Toolkit) Call(ctx context.Context, name string, input json.RawMessage) (Reply, error) {
	result, err := k.call(ctx, name, input)
	if mistake, ok := errors.AsType[offer.Mistake](err); ok {
		return Reply{Text: string(mistake), IsError: true}, nil
	}
	if errors.Is(err, runtime.ErrPaused) {
		return Reply{Text: offer.StillPaused, IsError: true}, nil
	}
	if err != nil {
		return Reply{}, err
	}
	return Reply{Text: result.Text(), IsError: result.Status == runtime.StatusError, Result: result}, nil
}

// Reset clears the session, if there is one, and drops its pending calls.
func (k *Toolkit) Reset(ctx context.Context) error {
	if k.opts.Session == nil {
		return nil
	}
	return k.opts.Session.Reset(ctx)
}

func (k *Toolkit) call(ctx context.Context, name string, input json.RawMessage) (*runtime.Result, error) {
	if name != RunCode {
		return offer.CallDirect(ctx, k.rt, name, input, k.opts.Approve)
	}
	in, err := offer.Parse(input, k.state())
	if err != nil {
		return nil, err
	}
	return in.Run(ctx, k.rt, k.opts.Session, k.opts.Approve, k.opts.OnEvent)
}

func (k *Toolkit) state() offer.State {
	if k.opts.Session == nil {
		return offer.Fresh
	}
	return offer.Kept
}
