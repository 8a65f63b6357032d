package creator

import (
	"context"
	"strings"
	"time"

	"billet/internal/backoff"
	"billet/internal/feed"
	"billet/internal/link"
)

// placeCustom makes d's link under the key that d chose, with the given id. The
// key's own row settles any race, so no claim is needed.
func (s *Service) placeCustom(ctx context.Context, d *draft, id link.ID) (res Result, err error) {
	ref := link.Ref{Domain: d.Domain, Key: d.Key}
	// answers reports whether the row is d's link, or refuses d if it is in the way.
	answers := func() (bool, error) {
		switch {
		case res.Version == 0:
			return false, nil
		case res.ID == id, !d.NoReuse && d.answeredBy(res.Link):
			return true, nil
		}
		return false, mayReplace(d.caller, res.Link)
	}
	look := func() (done bool, err error) {
		if res.Link, err = absent(s.store.Link(ctx, ref)); err != nil {
			return false, err
		}
		return answers()
	}
	var endedAt time.Time // of the link that had this key before
	err = s.turns.unless(ctx, linkTurn(ref), look, func() error {
		if err := s.checkLowerCase(ctx, ref, func(held link.Link) bool { return mayReplace(d.caller, held) == nil }); err != nil {
			return err
		}
		if err := s.charge(d); err != nil {
			return err
		}
		for {
			l := s.newLink(d, d.Key, id)
			l.Version, endedAt = res.Version+1, res.UpdatedAt
			var err error
			if res, err = s.put(ctx, d, l); err != nil {
				return err
			}
			if done, err := answers(); done || err != nil {
				return err
			}
		}
	})
	if err != nil || res.Version == 1 {
		return res, err
	}
	// A redirector that has yet to hear of the old link's end would still send visitors there.
	if err = s.announce(ctx, link.AboutLink, ref.String(), res.Version); err == nil && time.Since(endedAt) < workTimeout+feed.MaxLag {
		err = backoff.Sleep(ctx, feed.MaxLag)
	}
	return res, err
}

// mayReplace lets a key be used again once its link has ended, but never change hands.
func mayReplace(caller link.Token, held link.Link) error {
	ended := held.Deleted || held.Window().State(time.Now()) == link.Expired
	switch {
	case mayRead(caller, held) && !mayAlter(caller, held):
		return errLockedByAdmin()
	case mayRead(caller, held) && ended:
		return nil
	}
	return link.Refuse(link.KeyTaken, "key", "%q is taken", held.Key)
}

// checkLowerCase keeps a key from taking visitors that a lower-case one answers, unless that one yields.
func (s *Service) checkLowerCase(ctx context.Context, ref link.Ref, yields func(link.Link) bool) error {
	lower := link.Ref{Domain: ref.Domain, Key: strings.ToLower(ref.Key)}
	if lower == ref {
		return nil
	}
	held, err := absent(s.store.Link(ctx, lower))
	if err == nil && !held.Generated() && !yields(held) {
		return link.Refuse(link.KeyTaken, "key", "%q differs only by case from %q, which is taken", ref.Key, lower.Key)
	}
	return err
}
