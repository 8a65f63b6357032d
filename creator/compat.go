package creator

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"

	"billet/creator/compat"
	"billet/creator/compat/endpoint"
	"billet/internal/origins"
)

// CompatHandler builds the transport for other shorteners' APIs.
func (c *Creator) CompatHandler(cfg compat.Config, allowed origins.List, reg prometheus.Registerer) http.Handler {
	return cfg.Handler(endpoint.Services{
		Authenticator: c.Authenticator, RateLimiter: c.RateLimiter, Site: c.Site, Domains: c.Domains,
		Index: c.Index, Reporter: c.Reporter, Maker: c.Maker, Editor: c.Editor, Updater: c.Updater,
		Answers: c.answers, Bodies: c.bodies, Ready: c.Ready,
	}, allowed, reg)
}
