package cassandra

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/link"
)

const claimColumns = "version, request, key, link_id, settled, expires_at"

var (
	insertClaim = insertIfNotExists("claims", claimColumns+", name")
	updateClaim = `UPDATE claims USING TTL ? SET ` + assignments(claimColumns) + ` WHERE name = ? IF version = ?`
)

// Claim implements store.Claims.
func (s *Store) Claim(ctx context.Context, name link.Digest) (link.Claim, error) {
	return s.readClaim(ctx, gocql.LocalQuorum, name)
}

func (s *Store) readClaim(ctx context.Context, level gocql.Consistency, name link.Digest) (link.Claim, error) {
	c := link.Claim{Name: name}
	err := s.readRow(ctx, level, cql(`SELECT `+claimColumns+` FROM claims WHERE name = ?`, name[:]),
		&c.Version, (*blob16)(&c.RequestDigest), &c.Key, (*blob16)(&c.LinkID), &c.Settled, &c.ExpiresAt)
	if err != nil {
		return link.Claim{}, err
	}
	return c, nil
}

// PutClaim implements store.Claims.
func (s *Store) PutClaim(ctx context.Context, c link.Claim) (stored link.Claim, err error) {
	ttl := 0 // never expires
	if !c.ExpiresAt.IsZero() {
		// A TTL counts from the start of the current second, so it needs one second more.
		secondsLeft := int(math.Ceil(time.Until(c.ExpiresAt).Seconds()))
		ttl = max(1, secondsLeft+1)
	}
	write := cql(insertClaim, c.Version, c.RequestDigest[:], c.Key, c.LinkID[:], c.Settled, c.ExpiresAt, c.Name[:])
	// Even a new claim is written by UPDATE if it expires. An INSERT gives the row
	// itself a TTL, so the row could outlive the cells of a later update.
	if c.Version > 1 || ttl > 0 {
		write = cql(updateClaim, slices.Concat([]any{ttl}, write.values, []any{previousVersion(c.Version)})...)
	}
	applied, err := s.transact(ctx, write)
	if err != nil || applied {
		return c, err
	}
	err = waitForWinner(ctx, func(level gocql.Consistency) (sawWinner bool, err error) {
		stored, err = s.readClaim(ctx, level, c.Name)
		return stored.Version >= c.Version, err
	})
	return stored, err
}

// previousVersion is the version that a row must have for version to be written.
// For version 1 the row must be missing, and a missing row's version is null.
func previousVersion(version int64) *int64 {
	if version == 1 {
		return nil
	}
	return new(version - 1)
}
