// Package compat serves the APIs of other shorteners, so that their clients work unchanged.
//
// The packages shlink, yourls and bitly each translate one API, and hold no rules of their
// own. Package endpoint has the steps that every request takes.
package compat

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"

	"billet/creator/compat/bitly"
	"billet/creator/compat/endpoint"
	"billet/creator/compat/shlink"
	"billet/creator/compat/yourls"
	"billet/creator/httpx"
	"billet/internal/origins"
)

// Handler answers the paths that the Config serves.
func (c Config) Handler(services endpoint.Services, allowed origins.List, reg prometheus.Registerer) http.Handler {
	server := endpoint.NewServer(services, reg)
	apis := map[string]endpoint.API{"shlink": shlink.New(services), "yourls": yourls.New(services), "bitly": bitly.New(services)}
	handlers := map[string]http.Handler{}
	for _, name := range c.APIs {
		handlers[name] = server.Handler(name, apis[name])
	}
	return httpx.WithCORS(allowed, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if handler, served := handlers[apiAt(r.URL.Path)]; served {
			handler.ServeHTTP(w, r)
		} else {
			http.NotFound(w, r)
		}
	}))
}
