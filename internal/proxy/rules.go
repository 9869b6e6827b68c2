package proxy

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Rule allows one name, the names under one, or a range of addresses.
type Rule struct {
	name    string // "example.com", "*.example.com" or "*"; empty for a range
	network netip.Prefix
	port    uint16 // 0 for every port
	trusted bool   // the name may lead to a private address
}

// Rules is an allowlist. An empty one allows nothing.
type Rules []Rule

var hostName = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)

// Parse reads entries in the forms that sandbox.Config.Hosts documents.
func Parse(entries []string) (Rules, error) {
	var rules Rules
	for _, entry := range entries {
		rule, ok := parseRule(entry)
		if !ok {
			return nil, fmt.Errorf("bad host %q: want a name, *.name, an address, a range such as 10.0.0.0/8, or *, with an optional :port", entry)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// Trust returns a rule for a host that may have a private address.
func Trust(host string) Rule {
	rule, _ := parseRule(host)
	rule.trusted = true
	return rule
}

func parseRule(entry string) (rule Rule, ok bool) {
	if host, port, err := net.SplitHostPort(entry); err == nil {
		if rule.port, ok = parsePort(port); !ok {
			return Rule{}, false
		}
		entry = host
	}
	if address, err := netip.ParseAddr(strings.Trim(entry, "[]")); err == nil {
		rule.network = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		return rule, address.Zone() == ""
	}
	if network, err := netip.ParsePrefix(entry); err == nil {
		rule.network = network
		return rule, true
	}
	rule.name = normalize(entry)
	return rule, rule.name == "*" || validName(strings.TrimPrefix(rule.name, "*."))
}

func parsePort(text string) (uint16, bool) {
	port, err := strconv.ParseUint(text, 10, 16)
	return uint16(port), err == nil && port != 0
}

func normalize(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

func validName(name string) bool { return len(name) <= 253 && hostName.MatchString(name) }

func (r Rule) coversPort(port uint16) bool { return r.port == 0 || r.port == port }

func (r Rule) coversName(name string) bool {
	suffix, wild := strings.CutPrefix(r.name, "*")
	return r.name == name || wild && strings.HasSuffix(name, suffix)
}

// allowName reports whether the name may be looked up at all: a lookup is itself a message to the outside.
func (rules Rules) allowName(name string, port uint16) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.coversPort(port) && r.coversName(name) })
}

// allowAddress reports whether the proxy may connect to an address, which name led to if it is not empty.
func (rules Rules) allowAddress(name string, to netip.AddrPort) bool {
	address := to.Addr()
	return slices.ContainsFunc(rules, func(r Rule) bool {
		switch {
		case !r.coversPort(to.Port()):
			return false
		case r.name == "":
			return r.network.Contains(address)
		case r.name == name && (r.trusted || name == "localhost" && address.IsLoopback()):
			return true
		}
		return r.coversName(name) && public(address)
	})
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// special holds what netip counts as global but is not the public internet.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier NAT, VPNs
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"), // Teredo and
		netip.MustParsePrefix("2002::/16"), // 6to4 wrap any IPv4 address
	}
)

func public(address netip.Addr) bool {
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || globalIPv6.Contains(address)) &&
		!slices.ContainsFunc(special, func(p netip.Prefix) bool { return p.Contains(address) })
}
