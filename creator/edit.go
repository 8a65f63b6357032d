package creator

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// Patch is an edit. A nil field stays as it is, and a zero value clears it.
type Patch struct {
	URL          *string
	Title        *string
	Tags         *[]string
	Status       *int
	ForwardQuery *bool
	StartsAt     *time.Time
	ExpiresAt    *time.Time
	Disabled     *bool
}

// Guard makes a change safe against other writers, and against itself.
type Guard struct {
	// Versions, unless nil, lists those of which the link must have one.
	Versions []int64
	// IdempotencyKey lets a repeat of the link's latest change succeed, where
	// it would find the version moved or the link deleted.
	IdempotencyKey string
}

// Get returns a link that the caller may see.
func (s *Service) Get(ctx context.Context, caller link.Token, ref link.Ref) (Counted, error) {
	ctx, cancel := context.WithTimeout(ctx, workTimeout)
	defer cancel()
	l, err := s.living(ctx, caller, ref)
	if err != nil {
		return Counted{}, err
	}
	return s.counted(ctx, l)
}

func (s *Service) living(ctx context.Context, caller link.Token, ref link.Ref) (link.Link, error) {
	l, err := s.row(ctx, caller, ref)
	if err == nil && l.Deleted {
		return link.Link{}, errNoLink()
	}
	return l, err
}

// row returns a link that the caller may see, even a deleted one.
func (s *Service) row(ctx context.Context, caller link.Token, ref link.Ref) (l link.Link, err error) {
	if ref.Domain, err = s.domain(ref.Domain); err != nil {
		return l, err
	}
	if ref.Key, err = link.CheckKey(ref.Key); err != nil {
		return l, errNoLink()
	}
	if l, err = absent(s.store.Link(ctx, ref)); err == nil && (l.Version == 0 || !mayRead(caller, l)) {
		return link.Link{}, errNoLink()
	}
	return l, err
}

func errNoLink() error { return link.Refuse(link.NotFound, "", "there is no such link") }

// Edit changes a link, and returns it once redirectors have been told.
func (s *Service) Edit(ctx context.Context, caller link.Token, ref link.Ref, p Patch, g Guard) (Counted, error) {
	described, err := json.Marshal(p)
	if err != nil {
		return Counted{}, link.Refuse(link.Invalid, "", "starts_at or expires_at has a year or an offset that RFC 3339 does not allow")
	}
	l, err := s.change(ctx, caller, ref, g, string(described), func(l link.Link) (link.Link, error) {
		if !mayAlter(caller, l) {
			return l, errLockedByAdmin()
		}
		return s.patched(caller, l, p)
	})
	if err != nil {
		return Counted{}, err
	}
	return s.counted(ctx, l)
}

// Delete ends a link. Its key answers 410, and stays its owner's.
func (s *Service) Delete(ctx context.Context, caller link.Token, ref link.Ref, g Guard) error {
	_, err := s.change(ctx, caller, ref, g, "delete", func(l link.Link) (link.Link, error) {
		l.Deleted = true
		return l, nil
	})
	return err
}

func (s *Service) patched(caller link.Token, l link.Link, p Patch) (link.Link, error) {
	if p.URL != nil {
		target, err := s.schemes.Target(*p.URL)
		if err == nil && target != l.URL {
			err = s.admitTarget(target)
		}
		if err != nil {
			return l, err
		}
		l.URL = target
	}
	assign(&l.Title, p.Title)
	assign(&l.Tags, p.Tags)
	assign(&l.Status, p.Status)
	assign(&l.ForwardQuery, p.ForwardQuery)
	assign(&l.StartsAt, p.StartsAt)
	assign(&l.ExpiresAt, p.ExpiresAt)
	switch {
	case p.Disabled == nil:
	case !*p.Disabled:
		l.Disabled = link.Enabled
	case caller.Role == link.Admin:
		l.Disabled = link.DisabledByAdmin
	default:
		l.Disabled = link.DisabledByOwner
	}
	var err error
	l.Settings, err = l.Checked()
	return l, err
}

func assign[T string | []string | int | bool | time.Time](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// change applies alter by compare-and-set, and announces the row whatever comes
// of it: a refusal may be the repeat of a change that was made but not announced.
func (s *Service) change(ctx context.Context, caller link.Token, ref link.Ref, g Guard, described string, alter func(link.Link) (link.Link, error)) (l link.Link, err error) {
	stamp := link.NewID()
	if g.IdempotencyKey != "" {
		stamp = link.ID(link.DigestOf(caller.ID, g.IdempotencyKey, described))
	}
	err = s.write(ctx, caller, func(ctx context.Context) (err error) {
		if l, err = s.row(ctx, caller, ref); err != nil {
			return err
		}
		if err := MayWrite(caller); err != nil {
			return err
		}
		ref := l.Ref
		err = s.turns.with(ctx, linkTurn(ref), func(waited bool) (err error) {
			if waited {
				l, err = s.store.Link(ctx, ref)
			}
			for done := false; !done && err == nil && l.WriteID != stamp; {
				l, done, err = s.tryChange(ctx, caller, l, g, stamp, alter)
			}
			return err
		})
		if _, refused := errors.AsType[*link.Error](err); err == nil || refused {
			if err := s.announce(ctx, link.AboutLink, ref.String(), l.Version); err != nil {
				return err
			}
		}
		return err
	})
	return l, err
}

// tryChange returns the row now held, and whether the change is in it.
func (s *Service) tryChange(ctx context.Context, caller link.Token, l link.Link, g Guard, stamp link.ID, alter func(link.Link) (link.Link, error)) (link.Link, bool, error) {
	if l.Deleted || !mayRead(caller, l) {
		return l, false, errNoLink()
	}
	if g.Versions != nil && !slices.Contains(g.Versions, l.Version) {
		return l, false, link.Refuse(link.VersionMismatch, "If-Match", "the link has changed; it is now at version %d", l.Version)
	}
	next, err := alter(l)
	if err != nil || next.Equal(l.Settings) && next.Disabled == l.Disabled && !next.Deleted {
		return l, true, err
	}
	next.Version, next.WriteID, next.UpdatedAt = l.Version+1, stamp, link.Now()

	listed := termsOf(l)
	if added := slices.DeleteFunc(termsOf(next), func(t store.Term) bool { return slices.Contains(listed, t) }); len(added) > 0 {
		if err := s.store.AddToIndex(ctx, store.EntryOf(next), added); err != nil {
			return l, false, err
		}
	}
	if next.Disabled == link.DisabledByAdmin && l.Disabled != link.DisabledByAdmin && l.Generated() {
		// A link that was made without reuse has no claim by which a repeat would find it.
		if err := s.claimFor(ctx, l); err != nil {
			return l, false, err
		}
	}
	held, err := s.store.PutLink(ctx, next)
	if err != nil || held.WriteID != stamp {
		return held, false, err
	}
	what := linkEdited
	if held.Deleted {
		what = linkDeleted
	}
	s.auditLink(ctx, caller, what, held)
	return held, true, nil
}
