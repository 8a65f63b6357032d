package redirector

import (
	"errors"
	"strings"

	"billet/internal/link"
)

// FallbackConfig names pages to which visitors go instead of getting a 404.
type FallbackConfig struct {
	HomeURL     string `name:"home-url" env:"BILLET_HOME_URL" placeholder:"URL" help:"Where to send visitors who name no key."`
	NotFoundURL string `name:"not-found-url" env:"BILLET_NOT_FOUND_URL" placeholder:"URL" help:"Where to send visitors who name a key that is unknown."`
}

// checked returns the URLs as visitors are sent them.
func (c FallbackConfig) checked(base link.Base) (FallbackConfig, error) {
	home, homeErr := checkFallbackURL("--home-url", c.HomeURL)
	notFound, notFoundErr := checkFallbackURL("--not-found-url", c.NotFoundURL)
	if err := errors.Join(homeErr, notFoundErr); err != nil {
		return FallbackConfig{}, err
	}
	// The home page may be a short link, but not the address that redirects to the home page.
	homeWithoutQuery, _, _ := strings.Cut(home, "?")
	homeLoops := base.Serves(homeWithoutQuery) && link.Split(homeWithoutQuery).Path == base.Prefix("")
	if homeLoops || base.Serves(notFound) {
		return FallbackConfig{}, link.Misconfigured("--home-url and --not-found-url must lead away from the short URLs, or visitors could go round in a circle")
	}
	return FallbackConfig{HomeURL: home, NotFoundURL: notFound}, nil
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

// urlFor returns where to send a visitor whose path, without its prefix, leads
// to no link. It returns "" if the visitor should get a 404.
func (c FallbackConfig) urlFor(path string) string {
	namesNoKey := path == "" || path == "/"
	if namesNoKey && c.HomeURL != "" {
		return c.HomeURL
	}
	if path == "robots.txt" || path == "favicon.ico" {
		return "" // programs ask for these, and must be told that there is none
	}
	return c.NotFoundURL
}
