package links

import (
	"cmp"
	"context"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// A link answers more than its exact key: that key in any case, and with forward_path or placeholders
// the paths below it. This file keeps a new key from taking those visitors.

// spellingClaimLife outlasts any create that is under way.
const spellingClaimLife = time.Minute

// checkTakesNoVisitors refuses a key whose visitors reach another link today, unless mayShadow allows that.
func (c *creation) checkTakesNoVisitors(ctx context.Context, ref link.Ref, mayShadow func(link.Link) bool) error {
	alike, err := c.lookAlikes(ctx, ref)
	if err != nil {
		return err
	}
	for _, l := range alike {
		if !mayShadow(l) {
			return errLooksAlike(ref, l.Ref)
		}
	}
	// An owner may put links below their own.
	for _, above := range link.KeysAbove(ref.Key) {
		parents, err := c.linksInAnySpelling(ctx, link.Ref{Domain: ref.Domain, Key: above.Key})
		if err != nil {
			return err
		}
		for _, l := range parents {
			if l.AnswersPaths() && !c.caller.MayRead(l) {
				return link.Refuse(link.KeyTaken, "key", "%q lies below %q, which is another owner's and answers every path there", ref.Key, l.Key)
			}
		}
	}
	return nil
}

// checkSpellingStillFree refuses to bring back a deleted link if its key has since been given a link in another spelling.
func (s *Services) checkSpellingStillFree(ctx context.Context, deleted link.Link) error {
	const clockMargin = 2 * time.Second // between two creators
	if deleted.Generated() {
		return nil
	}
	alike, err := s.lookAlikes(ctx, deleted.Ref)
	for _, l := range alike {
		if cameSince := l.Custom && l.CreatedAt.After(deleted.UpdatedAt.Add(-clockMargin)); cameSince && (!l.Deleted || l.Disabled == link.DisabledByAdmin) {
			return errLooksAlike(deleted.Ref, l.Ref)
		}
	}
	return err
}

// linksInAnySpelling returns the link at ref, if there is one, and its lookAlikes.
func (s *Services) linksInAnySpelling(ctx context.Context, ref link.Ref) ([]link.Link, error) {
	exact, exactErr := s.readLink(ctx, ref)
	found, err := s.lookAlikes(ctx, ref)
	if exact.Exists() {
		found = append(found, exact)
	}
	return found, cmp.Or(exactErr, err)
}

// lookAlikes returns the links under other keys that a visitor who types ref's could reach.
func (s *Services) lookAlikes(ctx context.Context, ref link.Ref) (alike []link.Link, err error) {
	spellings := link.OtherSpellings(ref.Key)
	withCapitals, err := s.Store.Spellings(ctx, ref.Caseless())
	if err != nil {
		return nil, err
	}
	for _, key := range withCapitals {
		if key != ref.Key {
			spellings = append(spellings, link.Spelling{Key: key, Lowered: true})
		}
	}
	for _, spelling := range spellings {
		l, err := s.readLink(ctx, link.Ref{Domain: ref.Domain, Key: spelling.Key})
		if err != nil {
			return nil, err
		}
		if l.Exists() && (!spelling.Lowered || !l.Generated()) {
			alike = append(alike, l)
		}
	}
	return alike, nil
}

// spellingClaim is named after a key without its capitals, and says which spelling of it is being made.
type spellingClaim struct {
	name     link.Digest
	version  int64
	spelling string // empty if there is no claim
}

func (c spellingClaim) encode() store.Claim {
	return store.Claim{Name: c.name, Version: c.version, Key: c.spelling, ExpiresAt: link.Now().Add(spellingClaimLife)}
}

// decodeSpellingClaim takes a missing claim for no error, since one may expire between a read and a write.
func decodeSpellingClaim(c store.Claim, err error) (spellingClaim, error) {
	return store.ZeroIfNotFound(spellingClaim{name: c.Name, version: c.Version, spelling: c.Key}, err)
}

// claimSpelling settles a race between "Sale" and "SALE", which have different rows.
func (c *creation) claimSpelling(ctx context.Context, ref link.Ref, mayShadow func(link.Link) bool) error {
	name := link.DigestOf("spelling", ref.Caseless().String())
	claim, err := decodeSpellingClaim(c.Store.Claim(ctx, name))
	for ours := false; err == nil && !ours; ours = claim.spelling == ref.Key {
		if claim.spelling != "" && claim.spelling != ref.Key {
			rival := link.Ref{Domain: ref.Domain, Key: claim.spelling}
			l, err := c.readLink(ctx, rival)
			if err != nil {
				return err
			}
			// A rival without a link may be about to write it.
			if !l.Exists() || !mayShadow(l) {
				return errLooksAlike(ref, rival)
			}
		}
		next := spellingClaim{name: name, version: claim.version + 1, spelling: ref.Key}
		claim, err = decodeSpellingClaim(c.Store.PutClaim(ctx, next.encode()))
	}
	return err
}

func errLooksAlike(wanted, taken link.Ref) error {
	difference := "an invisible character"
	if wanted.Caseless() == taken.Caseless() {
		difference = "case"
	}
	return link.Refuse(link.KeyTaken, "key", "%q differs only by %s from %q, which is taken", wanted.Key, difference, taken.Key)
}
