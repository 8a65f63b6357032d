package redirector

import (
	"errors"
	"strings"

	"github.com/valyala/fasthttp"

	"billet/internal/link"
)

// ElsewhereConfig names pages to which visitors go instead of getting a 404.
type ElsewhereConfig struct {
	HomeURL     string `name:"home-url" env:"BILLET_HOME_URL" placeholder:"URL" help:"Where to send visitors who name no key."`
	NotFoundURL string `name:"not-found-url" env:"BILLET_NOT_FOUND_URL" placeholder:"URL" help:"Where to send visitors who name a key that is unknown."`
}

func (c ElsewhereConfig) checked(base link.Base) (ElsewhereConfig, error) {
	check := func(flag string, url *string) (err error) {
		if *url == "" {
			return nil
		}
		if *url, err = (link.Schemes{}).Target(*url); err != nil {
			return link.Misconfigured("%s must be an http or https URL", flag)
		}
		return nil
	}
	if err := errors.Join(check("--home-url", &c.HomeURL), check("--not-found-url", &c.NotFoundURL)); err != nil {
		return c, err
	}
	// A home page may be a short link, but must not be the home page's own address.
	home, _, _ := strings.Cut(c.HomeURL, "?")
	if base.Serves(c.NotFoundURL) || base.Serves(home) && link.Split(home).Path == base.Prefix("") {
		return c, link.Misconfigured("--home-url and --not-found-url must lead away from the short URLs, or visitors could go round in a circle")
	}
	return c, nil
}

// notFound answers a path, without its prefix, that leads to no link.
func (r *Redirector) notFound(c *fasthttp.RequestCtx, path string) {
	url := r.elsewhere.NotFoundURL
	switch {
	case (path == "" || path == "/") && r.elsewhere.HomeURL != "":
		url = r.elsewhere.HomeURL
	case path == "robots.txt", path == "favicon.ico":
		url = "" // a program asks for these, and must be told that there is none
	}
	if url == "" {
		r.refuse(c, fasthttp.StatusNotFound)
		return
	}
	c.SetStatusCode(fasthttp.StatusFound)
	c.Response.Header.Add("Location", url)
	c.Response.Header.Add("Cache-Control", "no-store")
	// To an operator this is still a key that was not found.
	r.metrics.answered(fasthttp.StatusNotFound)
}
