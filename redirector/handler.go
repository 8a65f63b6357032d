package redirector

import (
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/valyala/fasthttp"

	"billet/internal/link"
	"billet/internal/page"
)

// HealthPath answers load balancers on the public listener.
const HealthPath = "/-/healthz"

// browserCacheLife is the seconds for which a browser may keep a 301 or 308.
const browserCacheLife = 90

func (r *Redirector) handle(c *fasthttp.RequestCtx) {
	if !c.IsGet() && !c.IsHead() {
		c.Response.Header.Set("Allow", "GET, HEAD")
		r.refuse(c, fasthttp.StatusMethodNotAllowed)
		return
	}
	path := view(c.URI().PathOriginal())
	if path == HealthPath {
		r.health(c)
		return
	}
	now := time.Now()
	r.answer(c, path, now)
	r.metrics.latency.Observe(time.Since(now).Seconds())
}

func (r *Redirector) answer(c *fasthttp.RequestCtx, path string, now time.Time) {
	uri := c.URI()
	rules := r.feed.Site(now)
	domain := domainOf(view(uri.Host()), rules)
	if domain.Removed {
		r.refuse(c, fasthttp.StatusGone)
		return
	}
	path, prefixed := strings.CutPrefix(path, r.base.Prefix(domain.Host))
	key, preview, isKey := link.KeyInPath(path)
	if !prefixed || !isKey {
		r.notFound(c, path)
		return
	}

	e, ref, err := r.find(link.Ref{Domain: domain.Host, Key: key}, now)
	if err != nil {
		c.Response.Header.Set("Retry-After", "2")
		r.refuse(c, fasthttp.StatusServiceUnavailable)
		return
	}
	if e == nil {
		r.notFound(c, path)
		return
	}
	target := e.url
	if e.forwardQuery {
		target = link.WithQuery(target, view(uri.QueryString()))
	}
	switch state := e.state(now); {
	case e.blocked(rules):
		r.refuse(c, fasthttp.StatusGone)
	case state == link.Scheduled:
		r.notFound(c, path)
	case state != link.Active:
		r.refuse(c, fasthttp.StatusGone)
	case preview:
		r.show(c, fasthttp.StatusOK, page.Page{Label: "Preview", Title: "Where this link leads", Message: "This short link takes you to:", Target: target}.HTML())
	default:
		r.redirect(c, e, target, now)
		r.clicks.count(c, e, ref, now)
	}
}

// domainOf gives the zero Domain, which is the default one, for a host never added.
func domainOf(header string, rules *link.Site) link.Domain {
	if domains, _ := rules.Counts(); domains == 0 {
		return link.Domain{}
	}
	host, _ := link.SplitHost(header)
	domain, _ := rules.Domain(host)
	return domain
}

// redirect sets Location itself, because fasthttp's Redirect would rewrite the target.
func (r *Redirector) redirect(c *fasthttp.RequestCtx, e *entry, target string, now time.Time) {
	status, caching := int(e.status), "no-store"
	if status == fasthttp.StatusMovedPermanently || status == fasthttp.StatusPermanentRedirect {
		life := int64(browserCacheLife)
		if e.window.Expires != 0 {
			life = min(life, (e.window.Expires-now.UnixMilli())/1000)
		}
		caching = "private, max-age=" + strconv.FormatInt(life, 10)
	}
	c.SetStatusCode(status)
	c.Response.Header.SetCanonical(bytesOf("Location"), bytesOf(target))
	c.Response.Header.SetCanonical(bytesOf("Cache-Control"), bytesOf(caching))
	r.metrics.answered(status)
}

// health does not ask the store: in an outage, warm caches are what is left.
func (r *Redirector) health(c *fasthttp.RequestCtx) {
	c.SetContentType("text/plain; charset=utf-8")
	c.Response.Header.Set("Cache-Control", "no-store")
	if r.draining.Load() {
		c.SetStatusCode(fasthttp.StatusServiceUnavailable)
		c.SetBodyString("stopping\n")
		return
	}
	c.SetBodyString("ok\n")
}

// view reads a request's bytes as a string without copying them. The string is
// good only until the handler returns.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// bytesOf is the reverse, for a function that copies what it is given.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
