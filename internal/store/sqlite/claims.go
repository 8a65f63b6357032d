package sqlite

import (
	"context"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

const (
	// An expired claim may still be in the table, so the query leaves it out.
	selectClaim = `SELECT version, request, key, link_id, settled, expires_at FROM claims
		WHERE name = ? AND (expires_at = 0 OR expires_at > ?)`
	intoClaims   = ` INTO claims (name, version, request, key, link_id, settled, expires_at) VALUES (?,?,?,?,?,?,?)`
	insertClaim  = `INSERT` + intoClaims + ` ON CONFLICT DO NOTHING`
	replaceClaim = `REPLACE` + intoClaims
)

// Claim implements store.Claims.
func (s *Store) Claim(ctx context.Context, name link.Digest) (store.Claim, error) {
	return scanClaim(name, s.reads.queryRow(ctx, selectClaim, name[:], time.Now().UnixMilli()))
}

func scanClaim(name link.Digest, row scanner) (store.Claim, error) {
	c := store.Claim{Name: name}
	err := row.Scan(&c.Version, (*blob16)(&c.RequestDigest), &c.Key, (*blob16)(&c.LinkID), &c.Settled, (*millis)(&c.ExpiresAt))
	if err != nil {
		return store.Claim{}, translateNoRows(err)
	}
	return c, nil
}

// ClaimsNamed implements store.Claims.
func (s *Store) ClaimsNamed(ctx context.Context, names []link.Digest) ([]store.Claim, error) {
	return readEach(ctx, names, s.Claim)
}

// SeedClaims implements store.Claims.
func (s *Store) SeedClaims(ctx context.Context, claims []store.Claim) error {
	return s.write(ctx, func(tx *transaction) error {
		for _, c := range claims {
			if _, err := compareAndSetClaim(tx, c); err != nil {
				return err
			}
		}
		return nil
	})
}

func claimValues(c store.Claim) []any {
	return []any{c.Name[:], c.Version, c.RequestDigest[:], c.Key, c.LinkID[:], c.Settled, link.Millis(c.ExpiresAt)}
}

// PutClaim implements store.Claims.
func (s *Store) PutClaim(ctx context.Context, c store.Claim) (stored store.Claim, err error) {
	err = s.write(ctx, func(tx *transaction) (err error) {
		stored, err = compareAndSetClaim(tx, c)
		return err
	})
	if err == nil && stored.Version == 0 {
		return stored, store.ErrNotFound
	}
	return stored, err
}

// ClaimAndCommit implements store.Claims, in one transaction.
func (s *Store) ClaimAndCommit(ctx context.Context, claims []store.Claim, l link.Link) (tried []store.Claim, stored link.Link, err error) {
	change, err := newCommit(link.Link{}, l)
	if err != nil {
		return nil, link.Link{}, err
	}
	err = s.write(ctx, func(tx *transaction) (err error) {
		put := func(_ context.Context, c store.Claim) (store.Claim, error) { return compareAndSetClaim(tx, c) }
		var wroteAll bool
		if tried, wroteAll, err = store.PutClaimsInOrder(ctx, claims, put); wroteAll {
			stored, err = change.apply(tx)
		}
		return err
	})
	// The last that was tried may have expired since it was read.
	if err == nil && len(tried) > 0 && tried[len(tried)-1].Version == 0 {
		err = store.ErrNotFound
	}
	return tried, stored, err
}

// compareAndSetClaim returns the claim now stored. For a missing one it returns the zero Claim and no
// error, because an error would fail every other write in the transaction.
func compareAndSetClaim(tx *transaction, c store.Claim) (store.Claim, error) {
	values, expires := claimValues(c), !c.ExpiresAt.IsZero()
	if c.Version == 1 && !expires {
		added, err := tx.Change(insertClaim, values...)
		if err != nil || added {
			return c, err
		}
	}
	now := time.Now().UnixMilli()
	current, err := store.ZeroIfNotFound(scanClaim(c.Name, tx.QueryRow(selectClaim, c.Name[:], now)))
	if err != nil || current.Version != c.Version-1 {
		return current, err
	}
	if err := tx.Exec(replaceClaim, values...); err != nil {
		return c, err
	}
	if !expires {
		return c, nil
	}
	// Each claim that will expire deletes a few that have, so the table needs no background job.
	return c, tx.Exec(`DELETE FROM claims WHERE name IN
				(SELECT name FROM claims WHERE expires_at > 0 AND expires_at <= ? LIMIT 8)`, now)
}
