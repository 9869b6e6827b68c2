package gate

import (
	"sync"
	"time"

	"github.com/sluice/sluice/limits"
)

// clock is a cell's wall time. It stands still while a person is being asked.
type clock struct {
	mu      sync.Mutex
	spent   time.Duration // before since
	since   time.Time
	holds   int
	timeout time.Duration
	timer   *time.Timer // nil without a timeout
}

func startClock(spent, timeout time.Duration, expire func()) *clock {
	c := &clock{spent: spent, since: time.Now(), timeout: timeout}
	if timeout != limits.Unlimited {
		c.timer = time.AfterFunc(timeout-spent, expire)
	}
	return c
}

func (c *clock) elapsed() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds > 0 {
		return c.spent
	}
	return c.spent + time.Since(c.since)
}

func (c *clock) hold() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds++; c.holds == 1 {
		c.spent += time.Since(c.since)
		if c.timer != nil {
			c.timer.Stop()
		}
	}
}

func (c *clock) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds--; c.holds == 0 {
		c.since = time.Now()
		if c.timer != nil {
			c.timer.Reset(c.timeout - c.spent)
		}
	}
}

func (c *clock) held() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.holds > 0
}
