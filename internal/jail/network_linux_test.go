package jail

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"testing"

	"github.com/sluice/sluice/sandbox"
)

// fakeInternet has every name lead to one server on loopback.
func fakeInternet(t *testing.T, cfg sandbox.Config, handler http.Handler) (sandbox.Config, *httptest.Server) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	cfg.Resolve = func(_ context.Context, host string) ([]netip.Addr, error) {
		if host == "inner.test" {
			return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
		}
		return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
	}
	cfg.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	return cfg, server
}

func TestNetwork(t *testing.T) {
	t.Parallel()
	cfg, server := fakeInternet(t, sandbox.Config{}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "hello from "+r.Host)
	}))
	s := newSession(t, cfg)
	fetch := func(url string, hosts ...string) result {
		return runCell(t, s, Cell{
			Lang: Python, Grant: sandbox.Grant{Hosts: hosts},
			Code: "import urllib.request; urllib.request.urlopen('" + url + "').read().decode()",
		})
	}
	if r := fetch("http://a.test/").fails("exception").has("blocked", "a.test:80"); r.ExternalEffects || !slices.Equal(r.BlockedHosts, []string{"a.test:80"}) {
		t.Errorf("got %+v", r.Outcome)
	}
	if r := fetch("http://a.test/", "*.test").value(`"hello from a.test"`); !r.ExternalEffects || r.BlockedHosts != nil {
		t.Errorf("got %+v", r.Outcome)
	}
	fetch("https://a.test/").fails("exception").has("a.test:443")
	fetch("http://inner.test/", "*").fails("exception").has("inner.test:80")
	fetch(server.URL, "*").fails("exception")
	address := server.Listener.Addr().(*net.TCPAddr)
	fetch(server.URL, address.String()).has("hello")

	cfg.Hosts = []string{"a.test", address.String()}
	j := newJail(t, cfg)
	bash(t, j, `exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf 'GET http://a.test/ HTTP/1.0\r\n\r\n' >&3; cat <&3`).has("hello from a.test")
	bash(t, j, fmt.Sprintf("exec 3<>/dev/tcp/127.0.0.1/%d", address.Port)).fails("exit").has("refused")
	bash(t, j, "cut -s -d: -f1 /proc/net/dev").has("lo\n").lacks("eth", "ens")
}
