package redirector

import (
	"net/url"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"billet/internal/link"
	"billet/internal/page"
	"billet/internal/resolve"
)

// renderErrorPages returns the page for each status that writeError is given.
func renderErrorPages() map[int][]byte {
	return map[int][]byte{
		fasthttp.StatusNotFound: page.Page{
			Label: "404", Title: "No link here",
			// A link that has yet to start must look like one that does not exist.
			Message: "This link does not exist, or is not live yet. If you were told when it starts, come back then. Otherwise check the address: capital letters can matter.",
		}.HTML(),
		fasthttp.StatusGone: page.Page{
			Label: "410", Title: "This link is gone", Message: "It has expired, or it was taken down.",
		}.HTML(),
		fasthttp.StatusMethodNotAllowed: page.Page{
			Label: "405", Title: "Method not allowed", Message: "Short links answer GET and HEAD.",
		}.HTML(),
		fasthttp.StatusServiceUnavailable: page.Page{
			Label: "503", Title: "Back in a moment", Message: "This link cannot be looked up right now. Please try again shortly.",
		}.HTML(),
	}
}

// writeRedirect sets Location itself, because fasthttp's Redirect would rewrite the target.
func (r *Redirector) writeRedirect(req *fasthttp.RequestCtx, answer resolve.Answer) {
	cacheControl := "no-store"
	if answer.Permanent {
		cacheControl = "private, max-age=" + strconv.Itoa(int(answer.MaxAge/time.Second))
	}
	req.SetStatusCode(answer.Status)
	req.Response.Header.SetCanonical(borrowBytes("Location"), borrowBytes(answer.Target))
	req.Response.Header.SetCanonical(borrowBytes("Cache-Control"), borrowBytes(cacheControl))
	r.metrics.countAnswer(answer.Status)
}

// writePreview names the target's host by itself, since a URL can be written to seem
// to have another. Its button leads to the short URL, so that the visit is counted.
func (r *Redirector) writePreview(req *fasthttp.RequestCtx, found match, answer resolve.Answer) {
	preview := page.Page{
		Label: "Preview", Title: "Where this link leads", Message: "This short link takes you to:",
		Target: answer.Target, Host: link.Split(answer.Target).Host, Continue: r.addressOf(req, found), Report: r.reportAddressOf(found),
	}
	if answer.Cause == resolve.PastExpiry || answer.Cause == resolve.UsedUp {
		preview.Message = "This short link has expired, and now takes you to:"
	}
	r.writePage(req, fasthttp.StatusOK, preview.HTML())
}

// reportAddressOf is where a visitor can report the link, or empty if reports are off.
func (r *Redirector) reportAddressOf(found match) string {
	if r.reportURL == "" {
		return ""
	}
	return link.WithQuery(r.reportURL, "url="+url.QueryEscape(r.base.ShortURL(found.ref)))
}

// addressOf is the path and query by which a page's visitor goes on to the link.
func (r *Redirector) addressOf(req *fasthttp.RequestCtx, found match) string {
	return link.WithQuery(r.base.Prefix(found.ref.Domain)+link.EscapePath(found.ref.Key+found.rest), string(req.URI().QueryString()))
}

func (r *Redirector) writeWrongMethod(req *fasthttp.RequestCtx) {
	req.Response.Header.Set("Allow", "GET, HEAD")
	r.writeError(req, fasthttp.StatusMethodNotAllowed)
}

// allowOrigin lets a page on a listed site read the answer, and reports whether the request is from one.
func (r *Redirector) allowOrigin(req *fasthttp.RequestCtx) bool {
	req.Response.Header.Set("Vary", "Origin")
	origin := borrowString(req.Request.Header.Peek("Origin"))
	allowed := r.origins.Allows(origin)
	if allowed {
		req.Response.Header.Set("Access-Control-Allow-Origin", origin)
	}
	return allowed
}

func (r *Redirector) writePreflight(req *fasthttp.RequestCtx) {
	req.SetStatusCode(fasthttp.StatusNoContent)
	req.Response.Header.Set("Access-Control-Allow-Methods", "GET, HEAD, POST")
	req.Response.Header.Set("Access-Control-Allow-Headers", "*")
	req.Response.Header.Set("Access-Control-Max-Age", "600")
}

func (r *Redirector) writeUnavailable(req *fasthttp.RequestCtx) {
	req.Response.Header.Set("Retry-After", "2")
	r.writeError(req, fasthttp.StatusServiceUnavailable)
}

func (r *Redirector) writeError(req *fasthttp.RequestCtx, status int) {
	r.writePage(req, status, r.errorPages[status])
}

func (r *Redirector) writePage(req *fasthttp.RequestCtx, status int, html []byte) {
	req.SetStatusCode(status)
	req.SetContentType(page.ContentType)
	req.Response.Header.Set("Cache-Control", "no-store")
	req.Response.Header.Set("Content-Security-Policy", r.pagePolicy)
	req.Response.Header.Set("X-Content-Type-Options", "nosniff")
	req.Response.SetBodyRaw(html)
	r.metrics.countAnswer(status)
}

// writeHealth does not ask the store, because a redirector must stay in the load
// balancer during an outage to serve what it has cached.
func (r *Redirector) writeHealth(req *fasthttp.RequestCtx) {
	req.SetContentType("text/plain; charset=utf-8")
	req.Response.Header.Set("Cache-Control", "no-store")
	if r.draining.Load() {
		req.SetStatusCode(fasthttp.StatusServiceUnavailable)
		req.SetBodyString("stopping\n")
		return
	}
	req.SetBodyString("ok\n")
}
