package app

import (
	"net/http"
	"strings"

	"billet/creator/api"
	"billet/creator/web"
	"billet/redirector"
)

// These choose a handler by hand, because a ServeMux would rewrite the paths of short URLs.

// creatorRoutes serves the API and the web UI on one listener.
func creatorRoutes(apiHandler, ui http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, api.Prefix):
			apiHandler.ServeHTTP(w, r)
		case r.URL.Path == "/":
			http.Redirect(w, r, web.Prefix, http.StatusFound)
		default:
			ui.ServeHTTP(w, r)
		}
	}
}

// sharedRoutes serves short URLs on that listener too. Its root leads to the
// web UI, unless the redirector has a home page.
func sharedRoutes(creator http.Handler, r *redirector.Redirector, hasHome bool) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		path := req.URL.Path
		// "api" can be a key, and a trailing slash does not hide a key.
		if strings.HasPrefix(path, api.Prefix) && path != api.Prefix || path == "/" && !hasHome ||
			strings.HasPrefix(path+"/", web.Prefix) && path != redirector.HealthPath {
			creator.ServeHTTP(w, req)
		} else {
			r.ServeHTTP(w, req)
		}
	}
}
