package redirector

import (
	"bytes"
	"net"
	"net/netip"
	"strings"
	"time"
	"unsafe"

	"github.com/valyala/fasthttp"

	"billet/internal/clientip"
	"billet/internal/link"
	"billet/redirector/resolve"
)

// HealthPath answers load balancers on the public listener.
const HealthPath = "/-/healthz"

// handle answers every request on the public listener.
func (r *Redirector) handle(req *fasthttp.RequestCtx) {
	if !req.IsGet() && !req.IsHead() {
		req.Response.Header.Set("Allow", "GET, HEAD")
		r.writeError(req, fasthttp.StatusMethodNotAllowed)
		return
	}
	path := borrowString(req.URI().PathOriginal())
	if path == HealthPath {
		r.writeHealth(req)
		return
	}
	now := time.Now()
	r.handleShortURL(req, path, now)
	r.metrics.latency.Observe(time.Since(now).Seconds())
}

// handleShortURL is a redirect from start to finish: find the domain and the key,
// find the link in the cache or the store, decide what it does, and write that.
func (r *Redirector) handleShortURL(req *fasthttp.RequestCtx, path string, now time.Time) {
	uri := req.URI()
	site := r.feed.Site(now)
	domain := r.domainOf(borrowString(uri.Host()), site)
	if domain.Removed {
		r.writeError(req, fasthttp.StatusGone)
		return
	}
	path, hasPrefix := strings.CutPrefix(path, r.base.Prefix(domain.Host))
	key, wantsPreview, isKey := link.KeyInPath(path)
	if !hasPrefix || !isKey {
		r.writeNotFound(req, path)
		return
	}

	found, ref, err := r.findLink(req, link.Ref{Domain: domain.Host, Key: key}, now)
	if err != nil {
		r.writeUnavailable(req)
		return
	}
	if found == nil {
		r.writeNotFound(req, path)
		return
	}

	visitor := resolve.Visitor{At: now, Query: borrowString(uri.QueryString()), WantsPreview: wantsPreview}
	answer := resolve.Decide(&found.link, site, visitor)

	switch answer.Outcome {
	case resolve.Redirect:
		r.writeRedirect(req, answer)
		r.clicks.record(req, found, ref, now)
	case resolve.Preview:
		r.writePreview(req, ref, answer.Target)
	case resolve.NotFound:
		r.writeNotFound(req, path)
	case resolve.Gone:
		r.writeError(req, fasthttp.StatusGone)
	default:
		r.writeUnavailable(req)
	}
}

// domainOf returns the domain that a Host header names. For a host that was
// never added it returns the zero Domain, which is the default one.
func (r *Redirector) domainOf(hostHeader string, site *link.Site) link.Domain {
	if domains, _ := site.Counts(); domains == 0 {
		return link.Domain{}
	}
	host, _ := link.SplitHost(hostHeader)
	domain, _ := site.Domain(host)
	// This is the way back for an operator who added the default domain's own host by mistake.
	if domain.Removed && host == r.base.Host() {
		return link.Domain{}
	}
	return domain
}

func remoteOf(req *fasthttp.RequestCtx) netip.Addr {
	if tcp, ok := req.RemoteAddr().(*net.TCPAddr); ok {
		return tcp.AddrPort().Addr()
	}
	return netip.Addr{}
}

// visitorOf returns the address of whoever is behind any trusted proxies.
func visitorOf(req *fasthttp.RequestCtx, proxies clientip.Proxies) netip.Addr {
	forwardedFor := bytes.Join(req.Request.Header.PeekAll("X-Forwarded-For"), []byte(","))
	return proxies.Visitor(remoteOf(req), borrowString(forwardedFor))
}

// borrowString reads a request's bytes as a string without copying them. The
// string is valid only until the handler returns.
func borrowString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// borrowBytes is the reverse, for a function that copies what it is given.
func borrowBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
