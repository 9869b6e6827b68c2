// Package modeltest plays a model's API on loopback, from a script of replies.
package modeltest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// The scripts that the played model writes: one with a mistake, and then one
// that mends it, using what the first had already fetched.
const (
	Broken = `const regions = ["north", "south", "east", "west"];
const orders = await Promise.all(regions.map(region => tools.list_orders({region})));
orders.map(list => list.sum())`
	Mended = `orders.map((list, i) => [regions[i], list.reduce((sum, o) => sum + o.dollars, 0)]).sort((a, b) => b[1] - a[1])[0]`
)

// API records the requests that it is sent.
type API struct {
	URL string

	mu       sync.Mutex
	requests []gjson.Result
}

// Start answers successive POSTs to path with replies, as JSON.
func Start(t *testing.T, path string, replies ...any) *API {
	t.Helper()
	api := &API{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		api.mu.Lock()
		defer api.mu.Unlock()
		if err != nil || r.Method != http.MethodPost || r.URL.Path != path || len(api.requests) == len(replies) {
			http.Error(w, `{"error":{"message":"unexpected request"}}`, http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(replies[len(api.requests)]); err != nil {
			t.Error(err)
		}
		api.requests = append(api.requests, gjson.ParseBytes(body))
	}))
	t.Cleanup(server.Close)
	api.URL = server.URL
	return api
}

// Get returns the text at a gjson path in the nth request, counted from 0.
func (a *API) Get(n int, path string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.requests[n].Get(path).String()
}

// Expect fails the test unless the text at path in the nth request holds want.
func (a *API) Expect(t *testing.T, n int, path, want string) {
	t.Helper()
	if got := a.Get(n, path); !strings.Contains(got, want) {
		t.Errorf("request %d has %s = %q, want %q in it", n, path, got, want)
	}
}
