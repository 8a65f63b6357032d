package store

import (
	"time"

	"billet/internal/link"
)

// Claim reserves a key for a request, so that everyone who sends that request
// works towards the same link.
type Claim struct {
	Name    link.Digest
	Version int64 // counts writes from 1
	// RequestDigest tells a retry from a different request with the same idempotency key.
	RequestDigest link.Digest
	Key           string
	LinkID        link.ID
	// Settled means that the link exists and the claim will not change again.
	Settled   bool
	ExpiresAt time.Time // zero for never
}
