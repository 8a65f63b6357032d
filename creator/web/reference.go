package web

import (
	"net/http"

	"billet/creator/httpx"
)

type referenceView struct {
	frame
	httpx.Reference
	Origin string
}

func (rq request) referencePage() error {
	origin := "http://" + rq.r.Host
	if rq.overTLS() {
		origin = "https://" + rq.r.Host
	}
	rq.render(http.StatusOK, "reference", referenceView{rq.frame("API reference", "API"), rq.reference, origin})
	return nil
}
