// Package peer owns finding a visitor's address behind proxies.
package peer

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"billet/internal/link"
)

// Config names the proxies whose headers are believed.
type Config struct {
	TrustedProxies []string `name:"trusted-proxy" env:"BILLET_TRUSTED_PROXY" type:"lines" placeholder:"CIDR" help:"A network or address of proxies whose X-Forwarded-For is believed. Repeatable."`
}

// Proxies is the trusted networks.
type Proxies []netip.Prefix

// Proxies checks the configured list.
func (c Config) Proxies() (Proxies, error) {
	var proxies Proxies
	for text := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(c.TrustedProxies, " "), ",", " ")) {
		network, err := netip.ParsePrefix(text)
		if single, singleErr := netip.ParseAddr(text); singleErr == nil {
			network, err = single.Prefix(single.BitLen())
		}
		if err != nil {
			return nil, link.Misconfigured("--trusted-proxy takes a network such as 10.0.0.0/8, or an address, and %q is neither", text)
		}
		proxies = append(proxies, network)
	}
	return proxies, nil
}

// Trusts reports whether addr is one of the proxies.
func (p Proxies) Trusts(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// VisitorOf is Visitor for a request to net/http.
func (p Proxies) VisitorOf(r *http.Request) netip.Addr {
	from, _ := netip.ParseAddrPort(r.RemoteAddr) // net/http wrote it
	return p.Visitor(from.Addr(), strings.Join(r.Header.Values("X-Forwarded-For"), ","))
}

// Visitor is the last address, of X-Forwarded-For and then the peer, that is not
// a trusted proxy's. What comes before it is the visitor's own word. It is the
// zero Addr if a proxy wrote something else than an address.
func (p Proxies) Visitor(peer netip.Addr, forwardedFor string) netip.Addr {
	for forwardedFor != "" && p.Trusts(peer) {
		i := strings.LastIndexByte(forwardedFor, ',')
		hop := strings.TrimSpace(forwardedFor[i+1:])
		forwardedFor = forwardedFor[:max(0, i)]
		var err error
		if peer, err = netip.ParseAddr(hop); err != nil {
			withPort, _ := netip.ParseAddrPort(hop) // as some load balancers write it
			peer = withPort.Addr()
		}
	}
	return peer.Unmap()
}
