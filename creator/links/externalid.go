package links

import (
	"context"
	"fmt"
	"time"

	"billet/internal/backoff"
	"billet/internal/link"
	"billet/internal/store"
)

// No two of an owner's links have the same external id. Whoever is about to give a link one first
// takes a claim on it, which names the row and the version that will be written. The claim is never
// given back: the row shows whether the link still has the id. Once the row has reached that
// version without the id, no slow writer can still add it, and the claim is free.

const (
	// externalIDClaimLife outlasts any write that is under way. After it, a claim whose version never came is free too.
	externalIDClaimLife = time.Minute
	// maxExternalIDWait is how long a request waits to see whether a rival's write comes.
	maxExternalIDWait = 3 * time.Second
)

// externalIDClaim names the row, and the version of it, that has or is about to get an external id.
type externalIDClaim struct {
	name        link.Digest
	version     int64
	writeID     link.ID // tells whose write won
	writtenAt   time.Time
	ref         link.Ref
	linkVersion int64
	row         link.Link // as it is now at ref. It is no part of what is stored
}

// externalIDClaimFormat packs the time in Unix milliseconds, the link's version and its Ref into one text.
const externalIDClaimFormat = "%d %d %q"

func (c externalIDClaim) encode() store.Claim {
	text := fmt.Sprintf(externalIDClaimFormat, c.writtenAt.UnixMilli(), c.linkVersion, c.ref.String())
	return store.Claim{Name: c.name, Version: c.version, Key: text, LinkID: c.writeID}
}

func decodeExternalIDClaim(stored store.Claim, err error) (externalIDClaim, error) {
	c := externalIDClaim{name: stored.Name, version: stored.Version, writeID: stored.LinkID}
	if err != nil || c.version == 0 {
		return c, err
	}
	var millis int64
	var ref string
	if _, err := fmt.Sscanf(stored.Key, externalIDClaimFormat, &millis, &c.linkVersion, &ref); err != nil {
		return c, fmt.Errorf("the claim on an external id: %w", err)
	}
	c.writtenAt, c.ref = time.UnixMilli(millis), link.ParseRef(ref)
	return c, nil
}

func (s *Services) readExternalIDClaim(ctx context.Context, owner, externalID string) (externalIDClaim, error) {
	c, err := decodeExternalIDClaim(store.ReadClaim(ctx, s.Store, link.DigestOf("external id", owner, externalID)))
	if err == nil && c.version > 0 {
		c.row, err = s.readLink(ctx, c.ref)
	}
	return c, err
}

func (c externalIDClaim) isHeld(owner, externalID string) bool {
	return !c.row.Deleted && c.row.Owner == owner && c.row.ExternalID == externalID
}

func (c externalIDClaim) isBeingWritten() bool {
	return c.row.Version < c.linkVersion && time.Now().Before(c.writtenAt.Add(externalIDClaimLife))
}

// holderOfExternalID returns the link that has it, or the zero Link.
func (s *Services) holderOfExternalID(ctx context.Context, owner, externalID string) (link.Link, error) {
	if externalID == "" {
		return link.Link{}, nil
	}
	claim, err := s.readExternalIDClaim(ctx, owner, externalID)
	if err != nil || !claim.isHeld(owner, externalID) {
		return link.Link{}, err
	}
	return claim.row, nil
}

// linkWithExternalID returns the link that the same request made before, whatever has become of
// it. It refuses a request whose external id is another link's, unless that link is to be replaced.
func (c *creation) linkWithExternalID(ctx context.Context) (link.Link, error) {
	holder, err := c.holderOfExternalID(ctx, c.owner, c.req.ExternalID)
	switch {
	case !holder.Exists() || holder.RequestDigest == c.digest:
		return holder, err
	case holder.Ref == c.refOf(c.req.Key) && holder.HasExpired(time.Now()):
		return link.Link{}, nil
	}
	return link.Link{}, errExternalIDTaken(holder)
}

// checkExternalIDFree tells, without writing, whether claimExternalID would refuse l now.
func (s *Services) checkExternalIDFree(ctx context.Context, l link.Link) error {
	if l.Deleted {
		return nil
	}
	holder, err := s.holderOfExternalID(ctx, l.Owner, l.ExternalID)
	if holder.Exists() && holder.Ref != l.Ref {
		return errExternalIDTaken(holder)
	}
	return err
}

// claimExternalID must succeed before l is written with an external id that it did not have.
func (s *Services) claimExternalID(ctx context.Context, l link.Link) error {
	if l.ExternalID == "" || l.Deleted {
		return nil
	}
	giveUpAt := time.Now().Add(maxExternalIDWait)
	for attempt := 0; ; attempt++ {
		claim, err := s.readExternalIDClaim(ctx, l.Owner, l.ExternalID)
		switch {
		case err != nil:
			return err
		// Writers of one row need not keep each other out, since only one can write each version.
		case claim.ref == l.Ref:
			claim.linkVersion = max(claim.linkVersion, l.Version)
		case claim.isHeld(l.Owner, l.ExternalID):
			return errExternalIDTaken(claim.row)
		case !claim.isBeingWritten():
			claim.linkVersion = l.Version
		case time.Now().After(giveUpAt):
			return &link.Error{Code: link.Overloaded, Field: "external_id", Message: "is being given to another link", RetryAfter: 5 * time.Second}
		default:
			if err := backoff.Pause(ctx, attempt); err != nil {
				return err
			}
			continue
		}
		claim.version, claim.writeID, claim.writtenAt, claim.ref = claim.version+1, link.NewID(), time.Now(), l.Ref
		stored, err := decodeExternalIDClaim(s.Store.PutClaim(ctx, claim.encode()))
		if err != nil || stored.writeID == claim.writeID {
			return err
		}
	}
}

func errExternalIDTaken(holder link.Link) error {
	return link.Refuse(link.ExternalIDTaken, "external_id", "%q belongs to the link %s", holder.ExternalID, holder.String())
}
