package links

import (
	"context"

	"billet/internal/link"
	"billet/internal/store"
)

// linkClaim leads from a name to a link, which may not be written yet. The reuse
// claim of a request is one, and so is the claim of an imported row's target.
type linkClaim struct {
	name    link.Digest
	version int64 // 0 until it is stored
	key     string
	linkID  link.ID // tells the claim's link from another that has its key
}

func (c linkClaim) encode() store.Claim {
	return store.Claim{Name: c.name, Version: c.version, Key: c.key, LinkID: c.linkID}
}

func decodeLinkClaim(c store.Claim) linkClaim {
	return linkClaim{name: c.Name, version: c.Version, key: c.Key, linkID: c.LinkID}
}

// movedTo returns the claim's next version, which leads to l.
func (c linkClaim) movedTo(l link.Link) linkClaim {
	return linkClaim{name: c.name, version: c.version + 1, key: l.Key, linkID: l.ID}
}

// reuseClaimName names the claim that all of an owner's equal requests share.
func reuseClaimName(owner string, request link.Digest) link.Digest {
	return link.DigestOf("reuse", owner, string(request[:]))
}

// addLinkClaim makes a name lead to l, unless it leads to a link already.
func (s *Services) addLinkClaim(ctx context.Context, name link.Digest, l link.Link) error {
	_, err := s.Store.PutClaim(ctx, linkClaim{name: name}.movedTo(l).encode())
	return err
}

// claimForReuse makes l the link that a repeat of its request finds, unless another already is.
func (s *Services) claimForReuse(ctx context.Context, l link.Link) error {
	return s.addLinkClaim(ctx, reuseClaimName(l.Owner, l.RequestDigest), l)
}

func (c *creation) reuseClaimName() link.Digest { return reuseClaimName(c.owner, c.digest) }

// readLinkClaim returns a claim and its link, which is zero if it has not been written.
func (c *creation) readLinkClaim(ctx context.Context, name link.Digest) (linkClaim, link.Link, error) {
	// What was read ahead serves only once, since a second read is made to see what has changed.
	claim := c.readAhead
	c.readAhead = linkClaim{}
	if claim.name != name {
		stored, err := store.ReadClaim(ctx, c.Store, name)
		if err != nil {
			return linkClaim{}, link.Link{}, err
		}
		claim = decodeLinkClaim(stored)
	}
	if claim.key == "" {
		return claim, link.Link{}, nil
	}
	l, err := c.readLink(ctx, c.refOf(claim.key))
	if l.ID != claim.linkID {
		return claim, link.Link{}, err
	}
	return claim, l, err
}
