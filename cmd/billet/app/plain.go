package app

import (
	"net/http"
	"net/url"
	"strings"

	"billet/internal/link"
)

// PlainPort is the listener that stands beside one that speaks HTTPS.
type PlainPort struct {
	HTTPListen string `name:"http-listen" env:"BILLET_HTTP_LISTEN" placeholder:"ADDRESS" help:"Where plain HTTP is sent on to HTTPS, and an authority's challenges are answered (default: :80 with --acme-email, and otherwise nowhere)."`
}

func (c PlainPort) checkPlainPort(hasCertificate bool, base link.Base) error {
	switch {
	case c.HTTPListen == "":
		return nil
	case !hasCertificate:
		return link.Misconfigured("--http-listen sends visitors on to HTTPS, so it needs a certificate; for plain HTTP, use --redirect-listen")
	case !isHTTPS(base):
		return link.Misconfigured("--http-listen needs a --base-url that starts with https://, to send visitors to")
	}
	return nil
}

func isHTTPS(base link.Base) bool { return strings.HasPrefix(base.String(), "https://") }

// portOf returns the port that a base URL names, or "" for its scheme's own.
func portOf(base link.Base) string {
	parsed, err := url.Parse(base.String())
	if err != nil {
		return ""
	}
	return parsed.Port()
}

// httpsOrigin leaves out the port that browsers assume.
func httpsOrigin(host, port string) string {
	if port == "" || port == "443" {
		return "https://" + host
	}
	return "https://" + host + ":" + port
}

// sendToHTTPS redirects to the same path, and only ever to one of Billet's own hosts.
func sendToHTTPS(hosts *ownHosts) http.HandlerFunc {
	port := portOf(hosts.base)
	return func(w http.ResponseWriter, r *http.Request) {
		host, _ := link.SplitHost(r.Host)
		if !hosts.Has(host) {
			// A removed domain's keys must not lead to the default domain's links.
			if _, wasAdded := hosts.site().Domain(host); wasAdded {
				http.Error(w, "This link is gone.", http.StatusGone)
				return
			}
			host = hosts.base.Host()
		}
		// The path goes on as it was written, which http.Redirect would not leave it.
		path := r.RequestURI
		if !strings.HasPrefix(path, "/") {
			path = "/" + strings.TrimPrefix(r.URL.RequestURI(), "/")
		}
		w.Header().Set("Location", httpsOrigin(host, port)+path)
		w.Header().Set("Connection", "close")
		w.WriteHeader(http.StatusPermanentRedirect)
	}
}
