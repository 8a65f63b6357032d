package web

import (
	"billet/creator/auth"
	"billet/creator/links"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/qr"
)

// shortenResult is the short link that the shorten form gave.
type shortenResult struct {
	shownLink
	Gone   bool // it has since been deleted, and nothing else is set
	Reused bool
	QR     qr.Code
}

// sendResult leads to the result under an address of its own, so that Back and a
// reload show it again, and make nothing.
func (v visit) sendResult(made links.Result) error {
	// The second of two clicks finds the link that the first made, which is as new to the person.
	isNew := made.Created || made.CreatedBy == v.caller.ID && !made.CreatedAt.Before(v.formID().shownAt())
	reused := !isNew && v.caller.SignedIn()
	params := []string{"made", made.Key, "domain", made.Domain, "id", idText(made.ID)}
	if reused {
		params = append(params, "reused", "true")
	}
	return v.goTo(withQuery(Prefix, params...))
}

// resultInAddress returns the result that sendResult named, or nil if the address names none.
func (v visit) resultInAddress() (*shortenResult, error) {
	query := v.r.URL.Query()
	if !query.Has("made") {
		return nil, nil
	}
	viewer := v.caller
	if !viewer.SignedIn() {
		viewer = auth.Public()
	}
	l, err := v.Editor.Find(v.ctx, viewer, link.Ref{Domain: query.Get("domain"), Key: query.Get("made")})
	if err != nil && !isNotFound(err) {
		return nil, err
	}
	// The id cannot be guessed, so the public sees only the links that they were given.
	if err != nil || idText(l.ID) != query.Get("id") || !v.caller.SignedIn() && v.Site.State(l) != link.Active {
		return &shortenResult{Gone: true}, nil
	}
	return v.newResult(l, query.Has("reused"))
}

func (v visit) newResult(l link.Link, reused bool) (result *shortenResult, err error) {
	result = &shortenResult{shownLink: v.show(clicks.Counted{Link: l}), Reused: reused}
	result.QR, err = qr.New(result.ShortURL)
	return result, err
}

func isNotFound(err error) bool { return link.HasCode(err, link.NotFound) }
