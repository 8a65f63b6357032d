package store

import (
	"context"
	"time"

	"billet/internal/link"
)

// Claim is a small named row that is written by compare-and-set, so that processes can agree on something.
//
// This is only its stored form. Each use has a type of its own, in the package that
// needs it, which says what the columns mean there and converts to and from this.
type Claim struct {
	Name      link.Digest
	Version   int64     // counts writes from 1
	ExpiresAt time.Time // zero for never

	// The columns are named for the claim of an idempotency key, which uses them all.
	RequestDigest link.Digest
	Key           string
	LinkID        link.ID
	Settled       bool
}

// ReadClaim returns a claim. One that is not stored has its name, and version 0.
func ReadClaim(ctx context.Context, s Claims, name link.Digest) (Claim, error) {
	c, err := ZeroIfNotFound(s.Claim(ctx, name))
	c.Name = name
	return c, err
}

// PutClaimsInOrder calls put for each claim, and stops at one that a rival wrote first, which its other LinkID or
// Version shows. It returns those that it tried, as they are now stored, and whether all of them were written.
func PutClaimsInOrder(ctx context.Context, claims []Claim, put func(context.Context, Claim) (Claim, error)) (tried []Claim, wroteAll bool, err error) {
	for _, c := range claims {
		stored, err := put(ctx, c)
		if err != nil {
			return nil, false, err
		}
		if tried = append(tried, stored); stored.Version != c.Version || stored.LinkID != c.LinkID {
			return tried, false, nil
		}
	}
	return tried, true, nil
}

// ClaimAndCommitInSteps is Claims.ClaimAndCommit for a store that has no transaction across rows.
func ClaimAndCommitInSteps(ctx context.Context, s Store, claims []Claim, l link.Link) (tried []Claim, stored link.Link, err error) {
	tried, wroteAll, err := PutClaimsInOrder(ctx, claims, s.PutClaim)
	if wroteAll {
		stored, err = s.Commit(ctx, link.Link{}, l)
	}
	return tried, stored, err
}
