package mcp

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/tools"
)

// pace is the timing of listings after the first.
type pace struct {
	// How long callers wait for a listing before they go on without it: after a
	// server has announced a change, and after it has failed.
	changePatience, retryPatience time.Duration
	// The pause after a failure doubles from the first to the longest.
	firstPause, longestPause time.Duration
}

var usualPace = pace{changePatience: 5 * time.Second, retryPatience: time.Second, firstPause: 5 * time.Second, longestPause: time.Minute}

// listing is what is known of a server's tools. Client.mu guards it.
type listing struct {
	tools   []tools.Tool
	known   bool            // the server has answered at least once
	awaited context.Context // set while it is being asked; ends with the answer, or with the callers' patience
	pause   time.Duration   // zero unless the last attempt failed
	retryAt time.Time
}

func (l *listing) failed(p pace) {
	l.pause = min(max(2*l.pause, p.firstPause), p.longestPause)
	l.retryAt = time.Now().Add(l.pause)
}

// Catalog returns the current tools. It fits runtime.Config.CatalogFor, and
// returns the same catalog for as long as nothing changes.
//
// It first asks again any server that has announced a change and, after a pause
// of up to a minute, any that failed to start or to list. It waits a few seconds
// at most: a later answer is reported through [Config.OnChange].
func (c *Client) Catalog(ctx context.Context) (*tools.Catalog, error) {
	for range 2 { // a listing that is under way may be older than the last change
		for _, awaited := range c.refresh() {
			select {
			case <-awaited.Done():
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.catalog, nil
}

// refresh begins the listings that are due, and returns what to wait for.
func (c *Client) refresh() (awaited []context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, u := range c.servers {
		switch {
		case u.listing.awaited != nil, c.life.Err() != nil:
		case time.Now().Before(u.listing.retryAt): // even after a change, which some servers announce at every start
		case u.listing.pause > 0:
			u.stale.Store(false)
			c.relist(u, c.pace.retryPatience)
		case u.stale.Swap(false):
			c.relist(u, c.pace.changePatience)
		}
		if u.listing.awaited != nil {
			awaited = append(awaited, u.listing.awaited)
		}
	}
	return awaited
}

// relist asks in the background, so that one slow server does not hold up every cell. The caller holds c.mu.
func (c *Client) relist(u *upstream, patience time.Duration) {
	awaited, done := context.WithTimeout(c.life, patience)
	u.listing.awaited = awaited
	known, retry := u.listing.known, u.listing.pause > 0
	c.relisting.Go(func() {
		defer done()
		list, err := u.list(c.life)
		if err != nil && !known {
			u.disconnect()
		}
		switch err = c.adopt(u, list, err); {
		case c.life.Err() != nil:
		case err == nil && (retry || awaited.Err() != nil):
			c.notify()
		case err != nil && !retry:
			c.warn(fmt.Errorf("server %s keeps its earlier tools: %w", u.server.Name, err))
		}
	})
}

// adopt records the outcome of a listing. On an error the earlier tools stay.
func (c *Client) adopt(u *upstream, list []tools.Tool, err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	earlier := u.listing
	if err == nil {
		u.listing = listing{tools: list, known: true}
		err = c.rebuild()
	}
	if err != nil {
		u.listing, u.listing.awaited = earlier, nil
		u.listing.failed(c.pace)
	}
	return err
}

func (c *Client) rebuild() error {
	all := slices.Clone(c.config.Extra)
	for _, u := range c.servers {
		all = append(all, u.listing.tools...)
	}
	catalog, err := tools.NewCatalog(all...)
	if err == nil {
		c.catalog = catalog
	}
	return err
}

func (c *Client) notify() {
	if c.config.OnChange != nil {
		c.config.OnChange()
	}
}
