package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// policy resolves every name to the given addresses, and never dials.
func policy(t *testing.T, entries, addresses string) *Policy {
	t.Helper()
	rules, err := Parse(strings.Fields(entries))
	if err != nil {
		t.Fatal(err)
	}
	return &Policy{
		Rules: rules,
		Resolve: func(_ context.Context, host string) (found []netip.Addr, _ error) {
			if addresses == "" {
				t.Errorf("looked up %s, which no rule allows", host)
			}
			for address := range strings.FieldsSeq(addresses) {
				found = append(found, netip.MustParseAddr(address))
			}
			return found, nil
		},
		Dial: func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no network") },
	}
}

func TestRules(t *testing.T) {
	const outside = "203.0.113.1"
	for _, c := range []struct{ rules, target, resolves, want string }{
		{"", "a.test:80", "", ""},
		{"a.test", "A.Test.:81", outside, outside + ":81"},
		{"a.test", "b.a.test:80", "", ""},
		{"*.a.test", "c.b.a.test:80", outside, outside + ":80"},
		{"*.a.test", "a.test:80", "", ""},
		{"*.a.test", "nota.test:80", "", ""},
		{"a.test:443", "a.test:443", outside, outside + ":443"},
		{"a.test:443", "a.test:80", "", ""},
		{"*:443", outside + ":443", "", outside + ":443"},
		{"a.test", outside + ":443", "", ""},
		{"a.test", "a.test:80", "10.0.0.1", ""},
		{"a.test", "a.test:80", "10.0.0.1 " + outside, outside + ":80"},
		{"a.test 10.0.0.0/8", "a.test:80", "10.0.0.1", "10.0.0.1:80"},
		{"a.test 10.0.0.1:81", "a.test:80", "10.0.0.1", ""},
		{"10.0.0.0/8", "a.test:80", "", ""},
		{"[fd00::1]:80", "[fd00::1]:80", "", "[fd00::1]:80"},
		{"fd00::1", "[fd00::1]:80", "", "[fd00::1]:80"},
		{"localhost", "localhost:80", "127.0.0.1", "127.0.0.1:80"},
		{"*", "localhost:80", "127.0.0.1", ""},
		{"*", "2130706433:80", "127.0.0.1", ""},
		{"*", "a b:80", "", ""},
		{"*", "a.test:0", "", ""},
		{"*", "[2001:db8::1%eth0]:80", "", ""},
	} {
		got, err := policy(t, c.rules, c.resolves).permitted(t.Context(), c.target)
		if fmt.Sprint(got) != "["+c.want+"]" || (c.want == "") != errors.Is(err, errBlocked) {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

func TestPrivateAddresses(t *testing.T) {
	for address := range strings.FieldsSeq(`127.0.0.2 0.0.0.0 0.1.2.3 10.1.1.1 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1
		224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 fec0::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::`) {
		for _, target := range []string{"a.test:80", net.JoinHostPort(address, "80")} {
			if _, err := policy(t, "*", address).permitted(t.Context(), target); !errors.Is(err, errBlocked) {
				t.Errorf("%s as %s: %v", address, target, err)
			}
			if _, err := policy(t, "* "+address, address).permitted(t.Context(), target); err != nil {
				t.Errorf("%s, listed, as %s: %v", address, target, err)
			}
		}
	}
}

func TestBadEntries(t *testing.T) {
	for _, entry := range []string{"", "http://a.test", "a.test/path", "a.test:0", "a.test:http", "a.*.test", "*a.test", "a,b", ":80"} {
		if _, err := Parse([]string{entry}); err == nil {
			t.Errorf("accepted %q", entry)
		}
	}
}

func TestServer(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, "http://b.test/", http.StatusFound)
		case "/stream":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		default:
			fmt.Fprint(w, r.Host, r.URL)
		}
	})
	plain, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	defer plain.Close()
	defer secure.Close()
	p := policy(t, "example.com", "203.0.113.1")
	p.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		server := map[string]*httptest.Server{"203.0.113.1:80": plain, "203.0.113.1:443": secure}[address]
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var server Server
	cell, endCell := context.WithCancel(t.Context())
	defer endCell()
	server.Apply(cell, p)
	go server.Serve(t.Context(), listener)
	client := &http.Client{Transport: &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()}),
		TLSClientConfig: &tls.Config{RootCAs: secure.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs},
	}}
	get := func(url string, meanwhile func()) string {
		response, err := client.Get(url)
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		meanwhile()
		body, err := io.ReadAll(response.Body)
		return fmt.Sprint(string(body), err)
	}
	for _, c := range [][2]string{
		{"http://example.com/x?b=1;a", "example.com/x?b=1;a"},
		{"https://example.com/y", "example.com/y"},
		{"http://example.com/away", "b.test:80 is not an allowed host"},
		{"https://c.test/", "Forbidden"},
	} {
		if got := get(c[0], func() {}); !strings.Contains(got, c[1]) {
			t.Errorf("%s: got %q, want %q", c[0], got, c[1])
		}
	}
	if got := p.Blocked(); !slices.Equal(got, []string{"b.test:80", "c.test:443"}) {
		t.Errorf("blocked: %v", got)
	}
	if got := get("https://example.com/stream", endCell); !strings.Contains(got, "EOF") && !strings.Contains(got, "reset") {
		t.Errorf("a tunnel at the cell's end: %q", got)
	}
	if got := get("http://example.com/", func() {}); !strings.Contains(got, "blocked") {
		t.Errorf("after the cell: %q", got)
	}
}
