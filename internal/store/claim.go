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
