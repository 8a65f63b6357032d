package redirector

import (
	"cmp"
	"errors"
	"strings"

	"github.com/valyala/fasthttp"

	"billet/internal/link"
)

// FallbackConfig names pages to which visitors go instead of getting a 404. A domain's own come first.
type FallbackConfig struct {
	HomeURL string `name:"home-url" env:"BILLET_HOME_URL" placeholder:"URL" help:"Where to send visitors who name no key."`
	NotFoundConfig
}

// NotFoundConfig is a creator's setting too.
type NotFoundConfig struct {
	NotFoundURL string `name:"not-found-url" env:"BILLET_NOT_FOUND_URL" placeholder:"URL" help:"Where to send visitors who name a key that is unknown. A creator needs it only to say so when a link is tried."`
}

// CheckedNotFoundURL returns the URL as visitors are sent it.
func (c NotFoundConfig) CheckedNotFoundURL() (string, error) {
	return checkFallbackURL("--not-found-url", c.NotFoundURL)
}

// checked returns the URLs as visitors are sent them.
func (c FallbackConfig) checked(base link.Base) (FallbackConfig, error) {
	home, homeErr := checkFallbackURL("--home-url", c.HomeURL)
	notFound, notFoundErr := c.CheckedNotFoundURL()
	if err := errors.Join(homeErr, notFoundErr); err != nil {
		return FallbackConfig{}, err
	}
	// The home page may be a short link, but not the address that redirects to the home page.
	homeWithoutQuery, _, _ := strings.Cut(home, "?")
	homeLoops := base.Serves(homeWithoutQuery) && link.Split(homeWithoutQuery).Path == base.Prefix("")
	if homeLoops || base.Serves(notFound) {
		return FallbackConfig{}, link.Misconfigured("--home-url and --not-found-url must lead away from the short URLs, or visitors could go round in a circle")
	}
	return FallbackConfig{HomeURL: home, NotFoundConfig: NotFoundConfig{notFound}}, nil
}

func checkFallbackURL(flag, url string) (string, error) {
	if url == "" {
		return "", nil
	}
	url, err := link.Schemes{}.Target(url)
	if err != nil {
		return "", link.Misconfigured("%s must be an http or https URL", flag)
	}
	return url, nil
}

// writeNoLink answers a request whose path leads to no link.
func (r *Redirector) writeNoLink(req *fasthttp.RequestCtx, s *search) {
	file, isAppFile := appFile(s.domain, borrowString(req.URI().PathOriginal()))
	fallback := r.fallbacks.urlFor(s.domain, s.path)
	switch {
	case isStrayPost(req):
		r.writeWrongMethod(req)
	case s.domain.Removed:
		r.writeError(req, fasthttp.StatusGone)
	case file != "":
		r.writeAppFile(req, file)
	case isAppFile || fallback == "":
		r.writeError(req, fasthttp.StatusNotFound)
	default:
		req.SetStatusCode(fasthttp.StatusFound)
		req.Response.Header.Add("Location", fallback)
		req.Response.Header.Add("Cache-Control", "no-store")
		// To an operator this is still a key that was not found.
		r.metrics.countAnswer(fasthttp.StatusNotFound)
	}
}

// urlFor returns where to send a visitor whose path, without its prefix, leads
// to no link. It returns "" if the visitor should get a 404.
func (c FallbackConfig) urlFor(domain link.Domain, path string) string {
	if path == "robots.txt" || path == "favicon.ico" {
		return "" // programs ask for these, and must be told that there is none
	}
	notFound := cmp.Or(domain.NotFoundURL, c.NotFoundURL)
	if namesNoKey := path == "" || path == "/"; namesNoKey {
		return cmp.Or(domain.HomeURL, c.HomeURL, notFound)
	}
	return notFound
}

// appFile returns the file at a path, which is empty if the domain has none.
func appFile(domain link.Domain, path string) (file link.JSONText, isAppFile bool) {
	switch path {
	case "/.well-known/apple-app-site-association":
		return domain.AppleAppSiteAssociation, true
	case "/.well-known/assetlinks.json":
		return domain.AssetLinks, true
	}
	return "", false
}

func (r *Redirector) writeAppFile(req *fasthttp.RequestCtx, file link.JSONText) {
	req.SetContentType("application/json")
	req.Response.Header.Set("Cache-Control", "no-cache")
	req.Response.Header.Set("X-Content-Type-Options", "nosniff")
	req.SetBodyString(string(file))
	r.metrics.countAnswer(fasthttp.StatusOK)
}
