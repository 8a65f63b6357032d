// Package clientip owns finding a visitor's IP address behind reverse proxies.
package clientip

import (
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"billet/internal/checkup"
	"billet/internal/link"
)

// Config names the proxies whose headers are believed.
type Config struct {
	TrustedProxies []string `name:"trusted-proxy" env:"BILLET_TRUSTED_PROXY" type:"lines" placeholder:"CIDR" help:"A network or address of proxies whose X-Forwarded-For is believed, or none. Repeatable (default: loopback, for a listener that is on loopback alone)."`
}

// Proxies is the networks that a listener trusts. The zero Proxies trusts none.
type Proxies struct {
	networks  []netip.Prefix
	untrusted *untrustedPeers // nil if the operator chose to trust none
}

// untrustedPeers notices private peers that send the header and are not trusted.
type untrustedPeers struct {
	log    *slog.Logger
	hourly *rate.Limiter
	latest atomic.Pointer[sighting]
}

type sighting struct {
	peer netip.Addr
	at   time.Time
}

func (u *untrustedPeers) note(peer netip.Addr) {
	if u.hourly.Allow() {
		u.latest.Store(&sighting{peer, time.Now()})
		u.log.Warn("a private peer sends X-Forwarded-For and is not trusted, so all visitors behind it count as one; if it is your proxy, name it with --trusted-proxy", "peer", peer)
	}
}

// Proxies checks the configured list. The public reaches a listener on loopback only through a
// proxy on this machine, so that is trusted unless the operator says otherwise.
func (c Config) Proxies(listensOnLoopback bool, log *slog.Logger) (Proxies, error) {
	values := c.TrustedProxies
	switch {
	case slices.Equal(values, []string{"none"}):
		return Proxies{}, nil
	case len(values) == 0 && listensOnLoopback:
		values = []string{"127.0.0.0/8", "::1"}
	}
	networks, err := ParseNetworks("--trusted-proxy", values)
	return Proxies{networks, &untrustedPeers{log: log, hourly: rate.NewLimiter(rate.Every(time.Hour), 1)}}, err
}

// Check says whether a proxy is left untrusted. One must be there if visitors use HTTPS and the listener does not.
func (p Proxies) Check(mustBeThere bool) checkup.Finding {
	if p.untrusted == nil {
		return checkup.Proxy.Is(checkup.OK, "none is trusted, as --trusted-proxy asks")
	}
	// A peer is noted once an hour, so one that is still sending has been noted within two.
	if seen := p.untrusted.latest.Load(); seen != nil && time.Since(seen.at) < 2*time.Hour {
		return checkup.Proxy.Is(checkup.Wrong, "%s sends X-Forwarded-For and is not trusted, so all visitors behind it count as one; if it is your proxy, add --trusted-proxy %[1]s", seen.peer)
	}
	if mustBeThere && !p.TrustsAny() {
		return checkup.Proxy.Is(checkup.Wrong, "--base-url has https:// and Billet has no certificate, so there is a proxy, and all visitors behind it count as one; name it with --trusted-proxy, or give none if it keeps their addresses")
	}
	return checkup.Proxy.Is(checkup.OK, "no private peer that is not trusted has sent X-Forwarded-For in the last hour")
}

// TrustsAny reports whether there is any trusted proxy.
func (p Proxies) TrustsAny() bool { return len(p.networks) > 0 }

// MayBeProxy reports whether the header matters in a request from this peer.
func (p Proxies) MayBeProxy(peer netip.Addr) bool { return isPrivate(peer) || p.Trusts(peer) }

func isPrivate(addr netip.Addr) bool { return addr.IsPrivate() || addr.IsLoopback() }

// ParseNetworks reads the values of a flag. Each has networks or addresses, with commas or spaces between them.
func ParseNetworks(flag string, values []string) ([]netip.Prefix, error) {
	var networks []netip.Prefix
	for text := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(values, " "), ",", " ")) {
		network, err := netip.ParsePrefix(text)
		if single, singleErr := netip.ParseAddr(text); singleErr == nil {
			network, err = single.Prefix(single.BitLen())
		}
		if err != nil {
			return nil, link.Misconfigured("%s takes a network such as 10.0.0.0/8, or an address, and %q is neither", flag, text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

// Trusts reports whether addr is one of the proxies.
func (p Proxies) Trusts(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	return slices.ContainsFunc(p.networks, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// VisitorOf is Visitor for a request to net/http.
func (p Proxies) VisitorOf(r *http.Request) netip.Addr {
	from, _ := netip.ParseAddrPort(r.RemoteAddr) // net/http wrote it
	return p.Visitor(from.Addr(), strings.Join(r.Header.Values("X-Forwarded-For"), ","))
}

// Visitor finds the visitor's address. It starts at the address that connected,
// and walks back through X-Forwarded-For until it reaches one that is not a
// trusted proxy. Anything earlier in the header could have been made up by the
// visitor. The result is the zero Addr if a proxy wrote something that is not an address.
func (p Proxies) Visitor(connected netip.Addr, forwardedFor string) netip.Addr {
	if forwardedFor != "" && p.untrusted != nil && isPrivate(connected) && !p.Trusts(connected) {
		p.untrusted.note(connected.Unmap())
	}
	addr := connected
	for forwardedFor != "" && p.Trusts(addr) {
		comma := strings.LastIndexByte(forwardedFor, ',')
		addr = parseHop(strings.TrimSpace(forwardedFor[comma+1:]))
		forwardedFor = forwardedFor[:max(0, comma)]
	}
	return addr.Unmap()
}

// Network is what stands for one subscriber: an IPv4 address, or an IPv6 /64, within which
// a device changes its address every day or so. All whose address is unknown share the zero Prefix.
func Network(visitor netip.Addr) netip.Prefix {
	network, _ := visitor.Prefix(min(64, visitor.BitLen()))
	return network
}

// parseHop reads one entry of X-Forwarded-For. Some load balancers add the port.
func parseHop(hop string) netip.Addr {
	if addr, err := netip.ParseAddr(hop); err == nil {
		return addr
	}
	withPort, _ := netip.ParseAddrPort(hop) // the zero value if this fails too
	return withPort.Addr()
}
