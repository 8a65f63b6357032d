package httpx

import (
	"net/http"

	"github.com/rs/cors"

	"billet/internal/origins"
	"billet/internal/requests"
)

// WithCORS lets the pages of the listed sites call an API. They must send a token as any caller does.
func WithCORS(allowed origins.List, next http.Handler) http.Handler {
	if allowed == nil {
		return next
	}
	return cors.New(cors.Options{
		AllowOriginFunc: allowed.Allows,
		AllowedMethods:  []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete},
		AllowedHeaders:  []string{"*"},
		ExposedHeaders:  []string{"ETag", "Location", "Retry-After", "Content-Disposition", requests.IDHeader},
		MaxAge:          600,
	}).Handler(next)
}
