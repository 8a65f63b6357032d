package links

import (
	"context"
	"slices"

	"billet/creator/site"
	"billet/internal/link"
)

// checkNoLoop refuses a target with slashes in its path that one of our links answers, l itself included.
// The link that would close a loop always has such a target, or one that site.View.AllowTarget refuses.
func (s *Services) checkNoLoop(ctx context.Context, l link.Link) error {
	snapshot := s.Site.Snapshot()
	_, err := l.MapTargets(func(target string) (string, error) {
		if l.Placeholders && s.Site.Base.MayBeFilledToAKey(target, snapshot) {
			return target, link.Refuse(link.Invalid, "url", "has a placeholder that could make it a short link of this Billet, and so a loop").Because(link.OwnLink)
		}
		domain, path, ours := s.Site.Base.PathOf(target, snapshot)
		if !ours {
			return target, nil
		}
		keys := link.KeysAbove(path)
		if whole, _, isKey := link.KeyInPath(path); isKey {
			keys = append(keys, link.KeyAbove{Key: whole})
		}
		for _, key := range keys {
			found, err := s.linksInAnySpelling(ctx, link.Ref{Domain: domain, Key: key.Key})
			if err != nil {
				return target, err
			}
			if l.Caseless() == (link.Ref{Domain: domain, Key: key.Key}).Caseless() {
				found = []link.Link{l}
			}
			if slices.ContainsFunc(found, func(other link.Link) bool { return key.Rest == "" || other.AnswersPaths() }) {
				return target, site.ErrOwnLink()
			}
		}
		return target, nil
	})
	return err
}
