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

// creatorRoutes serves the API and the web UI on one listener.
func creatorRoutes(apiHandler, ui http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, api.Prefix) {
			apiHandler.ServeHTTP(w, r)
		} else {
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
		case isAPI || isUI || otherAPIs.Serves(path):
			creator.ServeHTTP(w, req)
		case slices.Contains(toUI, path) && !r.HasHomePage(req.Host):
			web.ToFirstPage(w, req)
		default:
			r.ServeHTTP(w, req)
		}
	}
}
