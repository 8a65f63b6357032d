package app

import (
	"net/http"
	"slices"
	"strings"

	"billet/creator/api"
	"billet/creator/compat"
	"billet/creator/web"
	"billet/redirector"
)

// These choose a handler by hand, because a ServeMux would rewrite the paths of short URLs.

// creatorRoutes serves the API, the web UI and other shorteners' APIs on one listener.
func creatorRoutes(apiHandler, ui http.Handler, otherAPIs compat.Config, compatHandler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, api.Prefix):
			apiHandler.ServeHTTP(w, r)
		case otherAPIs.Serves(r.URL.Path):
			compatHandler.ServeHTTP(w, r)
		default:
			ui.ServeHTTP(w, r)
		}
	}
}

// sharedRoutes serves short URLs on that listener too. The paths in toUI lead to the web UI.
func sharedRoutes(creator http.Handler, otherAPIs compat.Config, r *redirector.Redirector, toUI []string) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		path := req.URL.Path
		// "api" can be a key, so /api and /api/ belong to the redirector.
		isAPI := strings.HasPrefix(path, api.Prefix) && path != api.Prefix
		isUI := strings.HasPrefix(path+"/", web.Prefix) && path != redirector.HealthPath
		switch {
		case isAPI || isUI || otherAPIs.ServesOnSharedPort(req):
			creator.ServeHTTP(w, req)
		case slices.Contains(toUI, path) && !r.HasHomePage(req.Host):
			web.ToFirstPage(w, req)
		default:
			r.ServeHTTP(w, req)
		}
	}
}
