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

// batchClaim is the stored claim of a batch. Its Key has each row's planned key, or nothing, with spaces between.
type batchClaim struct {
	store.Claim
	// isFirstTry means that this call stored the claim, and so that no row has one yet.
	isFirstTry bool
}

func (b batchClaim) rowClaimName(row int) link.Digest {
	return link.DigestOf("row", string(b.Name[:]), strconv.Itoa(row))
}

// rowClaim returns a row's claim at its first version. The id that it gives the link is
// the same in every try. Like any id, it starts with the time and ends at random.
func (b batchClaim) rowClaim(row int, c *creation) store.Claim {
	name, id := b.rowClaimName(row), b.LinkID
	binary.BigEndian.PutUint16(id[9:], uint16(row))
	random := link.DigestOf(string(id[:]))
	copy(id[11:], random[:])
	return store.Claim{Name: name, Version: 1, RequestDigest: c.req.idempotencyDigest(), LinkID: id, ExpiresAt: b.ExpiresAt}
}

// claimBatch ties an idempotency key to the whole list of rows, and seeds the claims of the planned keys.
// A creation is nil for a row that has failed already.
func (m *Maker) claimBatch(ctx context.Context, name link.Digest, rows []Row, creations []*creation) (batch batchClaim, err error) {
	parts := []string{"batch"}
	for _, row := range rows {
		digest := row.Request.idempotencyDigest()
		parts = append(parts, string(digest[:]))
	}
	err = m.rowLocks.Do(ctx, name, func(bool) (err error) {
		if batch.Claim, err = m.readIdempotencyClaim(ctx, name, link.DigestOf(parts...)); err != nil || batch.Version > 0 {
			return err
		}
		ours := batch.LinkID
		batch.Key = planKeys(ctx, creations)
		err = m.advanceClaim(ctx, &batch.Claim)
		batch.isFirstTry = batch.LinkID == ours
		return err
	})
	if err != nil {
		return batch, err
	}

	var seeds []store.Claim
	for row, key := range strings.Split(batch.Key, " ") {
		if key != "" && creations[row] != nil {
			seed := batch.rowClaim(row, creations[row])
			seed.Key = key
			seeds = append(seeds, seed)
			creations[row].idempotency = seed
		}
	}
	if seeds == nil {
		return batch, nil
	}
	return batch, m.Store.SeedClaims(ctx, seeds)
}

// planKeys proposes a key for each row that needs a new one. A row that gets none
// meets the same obstacle later, when it can fail alone.
func planKeys(ctx context.Context, creations []*creation) string {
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
	return strings.TrimRight(strings.Join(keys, " "), " ")
}

// runRow is creation.run for a row of a batch that has a claim. The result has a
// claim that is yet to be seeded, or else one with no name.
func (b batchClaim) runRow(ctx context.Context, row int, c *creation) (result Result, toSeed store.Claim, err error) {
	isPlanned := c.idempotency.Key != ""
	switch {
	case b.isFirstTry && isPlanned:
		result, err = c.createAndRecord(ctx)
		result, err = c.finish(ctx, result, err)
	case b.isFirstTry && !c.req.NoReuse:
		result, err = c.run(ctx, link.Digest{})
		if err == nil {
			toSeed = b.rowClaim(row, c)
			toSeed.Key, toSeed.LinkID, toSeed.Settled = result.Key, result.ID, true
		}
	default:
		result, err = c.run(ctx, b.rowClaimName(row))
	}
	return result, toSeed, err
}
