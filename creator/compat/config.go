package compat

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Config says which APIs are served.
type Config struct {
	APIs []string `name:"compat" env:"BILLET_COMPAT" enum:"shlink,yourls,bitly" placeholder:"API" help:"Other shorteners' APIs to serve on the API's listener: shlink, yourls or bitly, with commas between."`
}

// apiAt names the API to which a path would belong, or is empty.
func apiAt(path string) string {
	switch {
	case strings.HasPrefix(path, "/rest/"):
		return "shlink"
	case path == "/yourls-api.php":
		return "yourls"
	case strings.HasPrefix(path, "/v4/"):
		return "bitly"
	}
	return ""
}

// Serves reports whether a path belongs to one of the chosen APIs.
func (c Config) Serves(path string) bool {
	name := apiAt(path)
	return name != "" && slices.Contains(c.APIs, name)
}

var callPaths = regexp.MustCompile(`^/(rest/(health$|v[1-3]/)|yourls-api\.php$|v4/(shorten|expand|bitlinks|user|groups)(/|$))`)

// ServesOnSharedPort is Serves where short URLs have the same listener. Keys such as rest/menu
// and v4/launch go on redirecting there, since a visitor sends no token and no call has such a path.
func (c Config) ServesOnSharedPort(r *http.Request) bool {
	return c.Serves(r.URL.Path) && (callPaths.MatchString(r.URL.Path) || r.Header["Authorization"] != nil || r.Header["X-Api-Key"] != nil)
}
