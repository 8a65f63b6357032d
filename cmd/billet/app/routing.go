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
		// "api" can be a key, so /api and /api/ belong to the redirector.
		isAPI := strings.HasPrefix(path, api.Prefix) && path != api.Prefix
		isUI := strings.HasPrefix(path+"/", web.Prefix) && path != redirector.HealthPath
		if isAPI || isUI || path == "/" && !hasHome {
			creator.ServeHTTP(w, req)
		} else {
			r.ServeHTTP(w, req)
		}
	}
}
