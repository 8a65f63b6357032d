package links

import (
	"context"

	"billet/creator/admission"
	"billet/creator/search"
	"billet/internal/link"
)

// LinkAt returns the link that a visitor reaches at a short URL, whoever owns it. The caller must show nothing of it to them.
func (e *Editor) LinkAt(ctx context.Context, shortURL string) (link.Link, error) {
	address, err := link.Schemes{}.Target(shortURL)
	if err != nil {
		return link.Link{}, err
	}
	domain, path, ours := e.Site.Base.PathOf(address, e.Site.Snapshot())
	if !ours {
		return link.Link{}, link.Refuse(link.Invalid, "url", "is not one of this site's short links, which look like %sKEY", e.Site.Base)
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	reached, err := search.Reach(ctx, e.Store, domain, path)
	if err == nil && !reached.Exists() {
		err = link.Refuse(link.NotFound, "url", "there is no short link at this address; check its capital letters")
	}
	return reached.Link, err
}
