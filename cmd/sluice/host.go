package main

import (
	"context"
	"errors"
	"slices"

	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/tools"
)

// host is a runtime with everything that was opened for it.
type host struct {
	runtime *runtime.Runtime
	config  runtime.Config // what runtime was made from
	// toolsChanged gets a value when a server announces that its tools have changed.
	toolsChanged chan struct{}
	closers      []func() error
	console      *console
}

// open starts the servers and makes the runtime that the flags describe. adjust,
// which may be nil, has the last word. ctx bounds only the opening.
func (o *options) open(ctx context.Context, adjust func(*runtime.Config)) (*host, error) {
	h, err := o.prepare(ctx)
	if err != nil {
		return nil, err
	}
	if err = o.connect(ctx, h); err == nil {
		err = h.start(adjust)
	}
	if err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

// prepare makes a host that has its configuration, but no tools and no runtime yet.
func (o *options) prepare(ctx context.Context) (*host, error) {
	h := &host{console: o.console, toolsChanged: make(chan struct{}, 1), config: runtime.Config{
		Policy:     o.policy,
		Limits:     o.limits,
		Clock:      !o.noClock,
		Store:      &stateDir{path: o.statePath},
		AutoSave:   true,
		SessionTTL: o.sessionTTL,
	}}
	if o.lang.sandboxed() {
		h.config.Sandbox = &sandbox.Config{}
	}
	for _, group := range o.groups {
		if err := group.apply(ctx, h, &h.config); err != nil {
			h.close()
			return nil, err
		}
	}
	return h, nil
}

func (h *host) start(adjust func(*runtime.Config)) (err error) {
	if adjust != nil {
		adjust(&h.config)
	}
	if h.runtime, err = runtime.New(h.config); err == nil {
		h.onClose(h.runtime.Close)
	}
	return err
}

// scriptTools returns the tools that a script sees.
func (h *host) scriptTools(ctx context.Context) (*tools.Catalog, error) {
	offered, err := h.runtime.Capabilities(ctx)
	if err != nil {
		return nil, err
	}
	return offered.Tools.Filter(func(tool tools.Tool) bool { return tool.Access != tools.Direct }), nil
}

func (h *host) onClose(closer func() error) { h.closers = append(h.closers, closer) }

// close ends everything, the last opened first. By now the command's work is
// done and saved, so a failure here is only worth a warning.
func (h *host) close() {
	var err error
	for _, closer := range slices.Backward(h.closers) {
		err = errors.Join(err, closer())
	}
	h.closers = nil
	if err != nil {
		h.console.warn(err)
	}
}
