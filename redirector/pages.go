package redirector

import (
	"github.com/valyala/fasthttp"

	"billet/internal/page"
)

// pages holds the refusals, rendered once.
type pages struct {
	byStatus map[int][]byte
	policy   string
}

func newPages() pages {
	return pages{policy: page.Policy(), byStatus: map[int][]byte{
		fasthttp.StatusNotFound: page.Page{
			Label: "404", Title: "No such link", Message: "Check the address for a typing mistake. Capital letters can matter.",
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
	}}
}

func (r *Redirector) refuse(c *fasthttp.RequestCtx, status int) {
	r.show(c, status, r.pages.byStatus[status])
}

func (r *Redirector) show(c *fasthttp.RequestCtx, status int, html []byte) {
	c.SetStatusCode(status)
	c.SetContentType(page.ContentType)
	c.Response.Header.Set("Cache-Control", "no-store")
	c.Response.Header.Set("Content-Security-Policy", r.pages.policy)
	c.Response.Header.Set("X-Content-Type-Options", "nosniff")
	c.Response.SetBodyRaw(html)
	r.metrics.answered(status)
}
