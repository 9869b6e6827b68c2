// Package proxy is a sandbox's only way to the network: an HTTP proxy that
// checks each host against an allowlist, resolves it itself, and connects to
// the very address that it checked.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
)

const maxBlocked = 16

// Policy is what one cell may reach, and the record of what it was refused.
type Policy struct {
	Rules   Rules
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)         // nil: the system's
	Dial    func(ctx context.Context, network, address string) (net.Conn, error) // nil: directly

	mu      sync.Mutex
	blocked []string
}

// errBlocked marks a refusal, as against a failure to connect.
var errBlocked = errors.New("blocked by the sandbox")

// Blocked returns the first few refused destinations, as host:port.
func (p *Policy) Blocked() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.blocked)
}

func (p *Policy) block(host, port, why string) error {
	target := net.JoinHostPort(host, port)
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.blocked) < maxBlocked && !slices.Contains(p.blocked, target) {
		p.blocked = append(p.blocked, target)
	}
	return fmt.Errorf("%w: %s %s", errBlocked, target, why)
}

func (p *Policy) connect(ctx context.Context, target string) (net.Conn, error) {
	addresses, err := p.permitted(ctx, target)
	dial := p.Dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: connectTimeout}).DialContext
	}
	for _, address := range addresses {
		var conn net.Conn
		if conn, err = dial(ctx, "tcp", address.String()); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

// permitted returns at least one address for the target, or an error.
func (p *Policy) permitted(ctx context.Context, target string) ([]netip.AddrPort, error) {
	host, portText, _ := net.SplitHostPort(target)
	port, ok := parsePort(portText)
	host = normalize(host)
	literal, err := netip.ParseAddr(host)
	if !ok || literal.Zone() != "" || err != nil && !validName(host) {
		return nil, fmt.Errorf("%w: not a host and port", errBlocked)
	}
	portText = fmt.Sprint(port)
	if literal.IsValid() {
		if to := netip.AddrPortFrom(literal.Unmap(), port); p.Rules.allowAddress("", to) {
			return []netip.AddrPort{to}, nil
		}
	}
	if literal.IsValid() || !p.Rules.allowName(host, port) {
		return nil, p.block(host, portText, "is not an allowed host")
	}
	found, err := p.resolve(ctx, host)
	if err != nil || len(found) == 0 {
		return nil, fmt.Errorf("cannot resolve %s", host) // the resolver's own error names the host's name server
	}
	var allowed []netip.AddrPort
	for _, address := range found {
		if to := netip.AddrPortFrom(address.Unmap(), port); p.Rules.allowAddress(host, to) {
			allowed = append(allowed, to)
		}
	}
	if len(allowed) == 0 {
		return nil, p.block(host, portText, "has a private address that is not listed")
	}
	return allowed, nil
}

func (p *Policy) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if p.Resolve != nil {
		return p.Resolve(ctx, host)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}
