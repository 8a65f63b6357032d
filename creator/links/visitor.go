package links

import (
	"context"
	"strings"

	"billet/creator/admission"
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
	path, _, _ = strings.Cut(path, "#")
	keys := link.KeysAbove(path)
	if whole, _, isKey := link.KeyInPath(path); isKey {
		keys = append([]link.KeyAbove{{Key: whole}}, keys...)
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	for _, key := range keys {
		ref := link.Ref{Domain: domain, Key: key.Key}
		found, err := e.linksInAnySpelling(ctx, ref)
		if err != nil {
			return link.Link{}, err
		}
		// An exact match wins, and comes last.
		if len(found) > 0 && (key.Rest == "" || found[len(found)-1].ForwardPath) {
			return found[len(found)-1], nil
		}
	}
	return link.Link{}, link.Refuse(link.NotFound, "url", "there is no short link at this address; check its capital letters")
}
