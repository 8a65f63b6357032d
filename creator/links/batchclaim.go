package links

import (
	"context"
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// A batch with an idempotency key has one claim for the whole list of rows, and one
// for each row, as if that were a single create. A transaction for each row would
// double a batch's cost, so the rows' claims are seeded together instead:
//
//   - Rows that refuse reuse get their keys first. The batch's claim lists those, so
//     that every try seeds the same values, and does so before it writes a link.
//   - Other rows need no claim to agree on a link. Theirs are seeded afterwards, so that
//     a retry returns the same link even once it has been edited.

// maxPlanningTime leaves the rows time to go on alone if no tickets come.
const maxPlanningTime = 2 * time.Second

// batchClaim ties an idempotency key to a list of rows.
type batchClaim struct {
	name        link.Digest
	request     link.Digest // of all the rows
	id          link.ID     // from which the ids of the rows' links are made
	plannedKeys []string    // by row, and empty or absent for a row that has none
	expiresAt   time.Time
	// isFirstTry is not stored. It means that this call stored the claim, and so that no row has one yet.
	isFirstTry bool
}

func (b batchClaim) encode() store.Claim {
	keys := strings.TrimRight(strings.Join(b.plannedKeys, " "), " ")
	return store.Claim{Name: b.name, Version: 1, RequestDigest: b.request, Key: keys, LinkID: b.id, ExpiresAt: b.expiresAt}
}

func decodeBatchClaim(c store.Claim) batchClaim {
	var keys []string
	if c.Key != "" {
		keys = strings.Split(c.Key, " ")
	}
	return batchClaim{name: c.Name, request: c.RequestDigest, id: c.LinkID, plannedKeys: keys, expiresAt: c.ExpiresAt}
}

func (b batchClaim) rowClaimName(row int) link.Digest {
	return link.DigestOf("row", string(b.name[:]), strconv.Itoa(row))
}

// rowClaim returns a row's claim at its first version. The id that it gives the link is
// the same in every try. Like any id, it starts with the time and ends at random.
func (b batchClaim) rowClaim(row int, c *creation, key string) idempotencyClaim {
	id := b.id
	binary.BigEndian.PutUint16(id[9:], uint16(row))
	random := link.DigestOf(string(id[:]))
	copy(id[11:], random[:])
	return idempotencyClaim{
		linkClaim: linkClaim{name: b.rowClaimName(row), version: 1, key: key, linkID: id},
		request:   c.req.idempotencyDigest(), expiresAt: b.expiresAt,
	}
}

// claimBatch ties an idempotency key to the whole list of rows, and seeds the claims of the planned keys.
// A creation is nil for a row that has failed already.
func (m *Maker) claimBatch(ctx context.Context, name link.Digest, rows []Row, creations []*creation) (batch batchClaim, err error) {
	parts := []string{"batch"}
	for _, row := range rows {
		digest := row.Request.idempotencyDigest()
		parts = append(parts, string(digest[:]))
	}
	ours := batchClaim{name: name, request: link.DigestOf(parts...), id: link.NewID(), expiresAt: link.Now().Add(idempotencyLife)}
	err = m.rowLocks.Do(ctx, name, func(bool) error {
		stored, err := store.ReadClaim(ctx, m.Store, name)
		if err == nil && stored.Version == 0 {
			ours.plannedKeys = planKeys(ctx, creations)
			stored, err = m.Store.PutClaim(ctx, ours.encode())
		}
		batch = decodeBatchClaim(stored)
		return err
	})
	switch {
	case err != nil:
		return batch, err
	case batch.request != ours.request:
		return batch, errIdempotencyKeyReused()
	}
	batch.isFirstTry = batch.id == ours.id

	var seeds []store.Claim
	for row, key := range batch.plannedKeys {
		if c := creations[row]; key != "" && c != nil {
			c.idempotency = batch.rowClaim(row, c, key)
			seeds = append(seeds, c.idempotency.encode())
		}
	}
	if seeds == nil {
		return batch, nil
	}
	return batch, m.Store.SeedClaims(ctx, seeds)
}

// planKeys proposes a key for each row that needs a new one. A row that gets none
// meets the same obstacle later, when it can fail alone.
func planKeys(ctx context.Context, creations []*creation) []string {
	ctx, cancel := context.WithTimeout(ctx, maxPlanningTime)
	defer cancel()
	keys := make([]string, len(creations))
	for row, c := range creations {
		if c == nil || !c.req.NoReuse || c.req.Key != "" || c.checkAllowedNow() != nil || c.chargeOnce() != nil {
			continue
		}
		var err error
		if c.proposed, err = c.Keys.next(ctx, c.req.URL, c.req.KeyLength, true); err != nil {
			break
		}
		keys[row] = c.proposed.key
	}
	return keys
}

// runRow is creation.run for a row of a batch that has a claim. The result has a
// claim that is yet to be seeded, or else one with no name.
func (b batchClaim) runRow(ctx context.Context, row int, c *creation) (result Result, toSeed store.Claim, err error) {
	isPlanned := c.idempotency.key != ""
	switch {
	case b.isFirstTry && isPlanned:
		result, err = c.createAndRecord(ctx)
		result, err = c.finish(ctx, result, err)
	case b.isFirstTry && !c.req.NoReuse:
		result, err = c.run(ctx, link.Digest{})
		if err == nil {
			claim := b.rowClaim(row, c, result.Key)
			claim.linkID, claim.isSettled = result.ID, true
			toSeed = claim.encode()
		}
	default:
		result, err = c.run(ctx, b.rowClaimName(row))
	}
	return result, toSeed, err
}
