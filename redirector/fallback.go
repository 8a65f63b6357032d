package redirector

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/valyala/fasthttp"

	"billet/internal/link"
	"billet/internal/resolve"
	"billet/internal/shlinkhealth"
)

// FallbackConfig names pages to which visitors go instead of getting a 404. A domain's own come first.
type FallbackConfig struct {
	HomeURL string `name:"home-url" env:"BILLET_HOME_URL" placeholder:"URL" help:"Where to send visitors who name no key."`
	NotFoundConfig
	// NoShlink is set by a process that knows that Shlink's API is off. A redirector by itself cannot know.
	NoShlink bool `kong:"-"`
}

// NotFoundConfig is a creator's setting too.
type NotFoundConfig struct {
	NotFoundURL string `name:"not-found-url" env:"BILLET_NOT_FOUND_URL" placeholder:"URL" help:"Where to send visitors who name a key that is unknown. It may hold {path} and {query}. A creator needs it only to say so when a link is tried."`
}

// CheckedNotFoundURL returns the URL as visitors are sent it.
func (c NotFoundConfig) CheckedNotFoundURL() (string, error) {
	url, err := link.CheckNotFoundURL("--not-found-url", c.NotFoundURL)
	if err != nil {
		return "", link.Misconfigured("%v", err)
	}
	return url, nil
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
	if homeLoops || base.Serves(notFound) && !link.IsUIPath(link.Split(notFound).Path) {
		return FallbackConfig{}, link.Misconfigured("--home-url and --not-found-url must lead away from the short URLs, or visitors could go round in a circle")
	}
	c.HomeURL, c.NotFoundURL = home, notFound
	return c, nil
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
	path := borrowString(req.URI().PathOriginal())
	file, isAppFile := appFile(s.domain, path)
	if path == shlinkhealth.Path && !r.fallbacks.NoShlink {
		health, _ := json.Marshal(shlinkhealth.New("pass")) // it has only strings
		file = link.JSONText(health)
	}
	fallback := r.fallbacks.urlFor(s)
	switch {
	case isStrayPost(req):
		r.writeWrongMethod(req)
	case s.domain.Removed:
		r.writeError(req, fasthttp.StatusGone)
	case file != "":
		r.writeJSON(req, file)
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

// urlFor returns where to send a visitor whose path leads to no link. It returns "" if the visitor should get a 404.
func (c FallbackConfig) urlFor(s *search) string {
	uri := s.req.URI()
	switch home := cmp.Or(s.domain.HomeURL, c.HomeURL); {
	case s.path == "robots.txt" || s.path == "favicon.ico":
		return "" // programs ask for these, and must be told that there is none
	case link.IsUIPath(borrowString(uri.PathOriginal())):
		return "" // the not-found URL may be such a page, which then would lead to itself
	case home != "" && (s.path == "" || s.path == "/"):
		return home
	}
	return resolve.NotFoundTarget(cmp.Or(s.domain.NotFoundURL, c.NotFoundURL), s.site, s.path, borrowString(uri.QueryString()))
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

func (r *Redirector) writeJSON(req *fasthttp.RequestCtx, file link.JSONText) {
	req.SetContentType("application/json")
	req.Response.Header.Set("Cache-Control", "no-cache")
	req.Response.Header.Set("X-Content-Type-Options", "nosniff")
	req.SetBodyString(string(file))
	r.metrics.countAnswer(fasthttp.StatusOK)
}
