package mcp

import "time"

// Hurry makes failed servers due at every use, and sets how long a use waits for any listing.
func (c *Client) Hurry(patience time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pace = pace{changePatience: patience, retryPatience: patience, firstPause: 1, longestPause: 1}
	for _, u := range c.servers {
		u.listing.retryAt = time.Time{}
	}
}
