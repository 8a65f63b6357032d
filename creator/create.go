package creator

import (
	"cmp"
	"context"

	"billet/internal/link"
	"billet/internal/store"
)

// Create returns the link that req asks for, making it if need be. A non-empty
// idempotencyKey makes a repeat return the same link for 24 hours.
func (s *Service) Create(ctx context.Context, caller link.Token, req Request, idempotencyKey string) (res Result, err error) {
	if err := MayWrite(caller); err != nil {
		return res, err
	}
	once, err := onceName(caller, idempotencyKey)
	if err != nil {
		return res, err
	}
	d, err := s.draft(caller, req)
	if err != nil {
		return res, err
	}
	err = s.write(ctx, caller, func(ctx context.Context) (err error) {
		res, err = s.create(ctx, d, once)
		return err
	})
	return res, err
}

func (s *Service) create(ctx context.Context, d *draft, once link.Digest) (res Result, err error) {
	if once != (link.Digest{}) {
		res, err = s.createOnce(ctx, d, once)
	} else if err = s.admit(d); err == nil {
		res, err = s.place(ctx, d, &link.Claim{LinkID: link.NewID()})
	}
	if err != nil || res.Created {
		return res, err
	}
	found, err := s.counted(ctx, res.Link)
	return Result{Link: res.Link, Clicks: found.Clicks}, err
}

// place makes or finds d's link. The claim is that of an Idempotency-Key, or
// has no name.
func (s *Service) place(ctx context.Context, d *draft, claim *link.Claim) (Result, error) {
	switch {
	case d.Key != "":
		return s.placeCustom(ctx, d, claim.LinkID)
	case d.NoReuse:
		if _, held, err := s.claimed(ctx, d); err != nil || d.lockedOutBy(held) {
			return Result{}, cmp.Or(err, errLockedByAdmin())
		}
		return s.follow(ctx, d, claim, func(link.Link) (bool, error) { return true, nil })
	}
	return s.reuse(ctx, d)
}

// reuse gives an owner one link for one request, however many ask at once. They
// agree on a key through a claim, and then any of them may write the link, so
// that one who crashes in between leaves work for the next and no orphan.
func (s *Service) reuse(ctx context.Context, d *draft) (res Result, err error) {
	usable := func(l link.Link) (bool, error) {
		if d.lockedOutBy(l) {
			return false, errLockedByAdmin()
		}
		return d.answeredBy(l), nil
	}
	var claim link.Claim
	look := func() (done bool, err error) {
		if claim, res.Link, err = s.claimed(ctx, d); err != nil || res.Version == 0 {
			return false, err
		}
		return usable(res.Link)
	}
	err = s.turns.unless(ctx, reuseName(d.owner, d.digest), look, func() (err error) {
		res, err = s.follow(ctx, d, &claim, usable)
		return err
	})
	return res, err
}

func reuseName(owner string, request link.Digest) link.Digest {
	return link.DigestOf("reuse", owner, string(request[:]))
}

// claimFor makes a link the one that a repeat of its request finds, unless there is one.
func (s *Service) claimFor(ctx context.Context, l link.Link) error {
	_, err := s.store.PutClaim(ctx, link.Claim{Name: reuseName(l.Owner, l.RequestDigest), Version: 1, Key: l.Key, LinkID: l.ID})
	return err
}

// claimed returns the reuse claim of d's request, at version 0 if there is none,
// and its link, if that has been written.
func (s *Service) claimed(ctx context.Context, d *draft) (link.Claim, link.Link, error) {
	name := reuseName(d.owner, d.digest)
	claim, err := absent(s.store.Claim(ctx, name))
	if claim.Name = name; err != nil || claim.Key == "" {
		return claim, link.Link{}, err
	}
	held, err := absent(s.store.Link(ctx, link.Ref{Domain: d.Domain, Key: claim.Key}))
	if held.ID != claim.LinkID {
		held = link.Link{}
	}
	return claim, held, err
}

// follow writes d's link under the key that the claim holds, and moves the claim
// on for as long as that key has some other link, or one that is not usable. A
// claim is moved only off a row that exists, and rows stay, so a slow rival
// cannot write a second link under the old key.
func (s *Service) follow(ctx context.Context, d *draft, claim *link.Claim, usable func(link.Link) (bool, error)) (Result, error) {
	var c candidate
	for fresh := claim.Key == ""; ; fresh = false {
		if claim.Key != "" {
			res, err := s.insert(ctx, d, *claim, claim.Key == c.key)
			if err != nil || res.Created {
				return res, err
			}
			if res.ID == claim.LinkID {
				if ok, err := usable(res.Link); ok || err != nil {
					return res, err
				}
			} else if claim.Key == c.key {
				s.keys.taken(ctx, c, res.Link)
			}
		}
		err := s.charge(d)
		if err != nil {
			return Result{}, err
		}
		if c, err = s.keys.next(ctx, d.URL, d.KeyLength, fresh); err != nil {
			return Result{}, err
		}
		claim.Version, claim.Key, claim.LinkID = claim.Version+1, c.key, link.NewID()
		if claim.Name != (link.Digest{}) {
			if *claim, err = s.store.PutClaim(ctx, *claim); err != nil {
				return Result{}, err
			}
		}
	}
}

// insert writes the claimed link if its key is free, and returns the row there.
// A key that somebody else proposed has probably been written, and is read first.
func (s *Service) insert(ctx context.Context, d *draft, claim link.Claim, proposed bool) (Result, error) {
	l := s.newLink(d, claim.Key, claim.LinkID)
	if !proposed {
		if held, err := absent(s.store.Link(ctx, l.Ref)); err != nil || held.Version > 0 {
			return Result{Link: held}, err
		}
	}
	return s.put(ctx, d, l)
}

// put writes a new link after its index entries, so that every link is listed.
func (s *Service) put(ctx context.Context, d *draft, l link.Link) (Result, error) {
	if err := s.store.AddToIndex(ctx, store.EntryOf(l), termsOf(l)); err != nil {
		return Result{}, err
	}
	held, err := s.store.PutLink(ctx, l)
	if err != nil || held.WriteID != l.WriteID {
		return Result{Link: held}, err
	}
	s.auditLink(ctx, d.caller, linkCreated, l)
	return Result{Link: held, Created: true}, nil
}
