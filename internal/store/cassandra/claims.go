package cassandra

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/link"
	"billet/internal/store"
)

const claimColumns = "version, request, key, link_id, settled, expires_at"

var (
	insertClaim = insertIfNotExists("claims", claimColumns+", name")
	updateClaim = `UPDATE claims USING TTL ? SET ` + assignments(claimColumns) + ` WHERE name = ? IF version = ?`
	seedClaim   = `UPDATE claims USING TTL ? AND TIMESTAMP ? SET ` + assignments(claimColumns) + ` WHERE name = ?`
)

// Claim implements store.Claims.
func (s *Store) Claim(ctx context.Context, name link.Digest) (store.Claim, error) {
	return s.readClaim(ctx, gocql.LocalQuorum, name)
}

func (s *Store) readClaim(ctx context.Context, level gocql.Consistency, name link.Digest) (store.Claim, error) {
	c := store.Claim{Name: name}
	err := s.readRow(toReplicasOf(ctx, tokenOf(name[:])), level, cql(`SELECT `+claimColumns+` FROM claims WHERE name = ?`, name[:]), claimFields(&c)...)
	if err != nil {
		return store.Claim{}, err
	}
	return c, nil
}

// claimFields returns the destinations for scanning claimColumns.
func claimFields(c *store.Claim) []any {
	return []any{&c.Version, (*blob16)(&c.RequestDigest), &c.Key, (*blob16)(&c.LinkID), &c.Settled, &c.ExpiresAt}
}

// claimValues returns the values of claimColumns, and then the name.
func claimValues(c store.Claim) []any {
	return []any{c.Version, c.RequestDigest[:], c.Key, c.LinkID[:], c.Settled, c.ExpiresAt, c.Name[:]}
}

// ClaimsNamed implements store.Claims.
func (s *Store) ClaimsNamed(ctx context.Context, names []link.Digest) ([]store.Claim, error) {
	var queries []statement
	for some := range slices.Chunk(names, partitionsPerQuery) {
		queries = append(queries, cql(`SELECT `+claimColumns+`, name FROM claims WHERE name IN ?`, blobsOf(some)))
	}
	claims, err := readEach(ctx, s, queries, func(iter *gocql.Iter, c *store.Claim) bool {
		return iter.Scan(append(claimFields(c), (*blob16)(&c.Name))...)
	})
	found := map[link.Digest]store.Claim{}
	for _, c := range claims {
		found[c.Name] = c
	}
	return inOrderOf(names, found), err
}

// SeedClaims implements store.Claims. These are plain writes to a table of transactions,
// which is safe because their timestamps are in seconds: any transaction's is far later.
func (s *Store) SeedClaims(ctx context.Context, claims []store.Claim) error {
	timestamp := time.Now().Unix()
	var rows []partitionRows
	for _, c := range claims {
		values := slices.Concat([]any{ttlOf(c), timestamp}, claimValues(c))
		rows = append(rows, oneRow(cql(seedClaim, values...), len(c.Key)))
	}
	return s.writeAll(ctx, parallelQueries, rows)
}

// ttlOf is 0 for a claim that never expires.
func ttlOf(c store.Claim) int {
	if c.ExpiresAt.IsZero() {
		return 0
	}
	// A TTL counts from the start of the current second, so it needs one second more.
	secondsLeft := int(math.Ceil(time.Until(c.ExpiresAt).Seconds()))
	return max(1, secondsLeft+1)
}

// PutClaim implements store.Claims.
func (s *Store) PutClaim(ctx context.Context, c store.Claim) (stored store.Claim, err error) {
	ttl := ttlOf(c)
	write := cql(insertClaim, claimValues(c)...)
	// Even a new claim is written by UPDATE if it expires. An INSERT gives the row
	// itself a TTL, so the row could outlive the cells of a later update.
	if c.Version > 1 || ttl > 0 {
		write = cql(updateClaim, slices.Concat([]any{ttl}, write.values, []any{previousVersion(c.Version)})...)
	}
	applied, err := s.transact(toReplicasOf(ctx, tokenOf(c.Name[:])), write)
	if err != nil || applied {
		return c, err
	}
	err = waitForWinner(ctx, func(level gocql.Consistency) (sawWinner bool, err error) {
		stored, err = s.readClaim(ctx, level, c.Name)
		return stored.Version >= c.Version, err
	})
	return stored, err
}

// ClaimAndCommit implements store.Claims.
func (s *Store) ClaimAndCommit(ctx context.Context, claims []store.Claim, l link.Link) ([]store.Claim, link.Link, error) {
	return store.ClaimAndCommitInSteps(ctx, s, claims, l)
}

// previousVersion is the version that a row must have for version to be written.
// For version 1 the row must be missing, and a missing row's version is null.
func previousVersion(version int64) *int64 {
	if version == 1 {
		return nil
	}
	return new(version - 1)
}
