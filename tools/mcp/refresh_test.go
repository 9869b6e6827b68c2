package mcp_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/internal/mcpfixture"
	"github.com/sluice/sluice/tools/mcp"
)

func (c *client) has(name string) bool {
	_, ok := c.catalog().Lookup(name)
	return ok
}

func TestAServerThatFailedAtStartJoinsLater(t *testing.T) {
	late := fixture("late")
	late.Dir = filepath.Join(t.TempDir(), "not yet")
	var changes atomic.Int32
	c := connectWith(t, mcp.Config{Servers: []mcp.Server{late}, OnChange: func() { changes.Add(1) }})
	c.Hurry(time.Hour)
	if c.has("late.echo") || strings.Count(c.warned(), "\n") != 1 || changes.Load() != 0 {
		t.Fatalf("%d changes; warnings: %s", changes.Load(), c.warned())
	}
	if err := os.Mkdir(late.Dir, 0o700); err != nil {
		t.Fatal(err)
	}
	c.expect("late.echo", `{}`, `{}`)
	eventually(t, "the change was reported", func() bool { return changes.Load() == 1 })
}

func TestAFailedServerIsNotStartedAtEveryUse(t *testing.T) {
	pids := filepath.Join(t.TempDir(), "pids")
	c := connect(t, fixture("fx", "-quirk", "listless", "-pids", pids))
	for range 20 {
		c.catalog()
	}
	starts := mcpfixture.Lines(pids)
	if len(starts) == 0 || len(starts) > 2 {
		t.Fatalf("started %d times", len(starts))
	}
	eventually(t, "the useless process ended", func() bool { return !mcpfixture.Running(starts[0]) })
}

// changing returns a client whose server has announced a new tool, and from then on runs before ahead of each listing.
func changing(t *testing.T, changes *atomic.Int32, before func() error) *client {
	var calls atomic.Int32
	var changed atomic.Bool
	server := newServer(&calls)
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "tools/list" && changed.Load() {
				if err := before(); err != nil {
					return nil, err
				}
			}
			return next(ctx, method, request)
		}
	})
	remote := listen(t, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil))
	remote.Transport = mcp.SSE
	c := connectWith(t, mcp.Config{Servers: []mcp.Server{remote}, StartTimeout: time.Hour, OnChange: func() { changes.Add(1) }})
	changed.Store(true)
	addEcho(server, "fresh", &calls)
	eventually(t, "the change was announced", func() bool { return changes.Load() > 0 })
	return c
}

func TestAListingThatFailedIsTriedAgain(t *testing.T) {
	var changes atomic.Int32
	var mended atomic.Bool
	c := changing(t, &changes, func() error {
		if mended.Load() {
			return nil
		}
		return errors.New("not now")
	})
	c.Hurry(time.Hour)
	if c.has("web.fresh") || !c.has("web.echo") {
		t.Errorf("after a failed listing: %v", c.Tools())
	}
	contains(t, c.warned(), "keeps its earlier tools", "not now")
	mended.Store(true)
	c.expect("web.fresh", `{}`, `{}`)
}

func TestASlowListingHoldsNobodyUp(t *testing.T) {
	var changes atomic.Int32
	release := make(chan struct{})
	c := changing(t, &changes, func() error { <-release; return nil })
	c.Hurry(0)
	c.expect("web.echo", `{}`, `{}`)
	announced := changes.Load()
	close(release)
	eventually(t, "the late answer was reported", func() bool { return changes.Load() > announced })
	c.expect("web.fresh", `{}`, `{}`)
}
