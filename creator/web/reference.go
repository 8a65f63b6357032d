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

func (v visit) referencePage() error {
	origin := "http://" + v.r.Host
	if v.overTLS() {
		origin = "https://" + v.r.Host
	}
	v.render(http.StatusOK, "reference", referenceView{v.frame("API reference", "API"), v.reference, origin})
	return nil
}
