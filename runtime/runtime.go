// Package runtime runs a model's program against the host's tools.
package runtime

import (
	"context"
	"errors"

	"github.com/sluice/sluice/bridge"
)

// Errors of the host's side.
var (
	ErrBusy      = errors.New("busy")
	ErrClosed    = errors.New("closed")
	ErrPaused    = errors.New("paused")
	ErrNotPaused = errors.New("not paused")
	errTODO      = errors.New("runtime: not built yet")
)

type Runtime struct{}
type Session struct{}

func New(Config) (*Runtime, error)                                      { return nil, errTODO }
func (*Runtime) Close() error                                           { return errTODO }
func (*Runtime) Eval(context.Context, string) (*Result, error)          { return nil, errTODO }
func (*Runtime) Run(context.Context, Request) (*Result, error)          { return nil, errTODO }
func (*Runtime) Call(context.Context, CallRequest) (*Result, error)     { return nil, errTODO }
func (*Runtime) Capabilities(context.Context) (Capabilities, error)     { return Capabilities{}, errTODO }
func (*Runtime) Session(context.Context, string) (*Session, error)      { return nil, errTODO }
func (*Session) Name() string                                           { return "" }
func (*Session) Eval(context.Context, string) (*Result, error)          { return nil, errTODO }
func (*Session) Run(context.Context, Request) (*Result, error)          { return nil, errTODO }
func (*Session) Resume(context.Context, ResumeRequest) (*Result, error) { return nil, errTODO }
func (*Session) Pending(context.Context) ([]bridge.Call, error)         { return nil, errTODO }
func (*Session) Vars(context.Context) ([]Var, error)                    { return nil, errTODO }
func (*Session) Reset(context.Context) error                            { return errTODO }
func (*Session) Save(context.Context) error                             { return errTODO }
func (*Session) Snapshot(context.Context) ([]byte, error)               { return nil, errTODO }
func (*Session) Restore(context.Context, []byte) error                  { return errTODO }
func (*Session) Close() error                                           { return errTODO }
