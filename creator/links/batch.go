package links

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/internal/link"
	"billet/internal/requests"
	"billet/internal/store"
)

const (
	// MaxBatch is the most rows in a batch.
	MaxBatch = 1000
	// batchTimeout is when a batch stops starting rows. The rest are refused as
	// overloaded, so that the caller gets an answer before its own timeout.
	batchTimeout = 40 * time.Second
	// rowsReadAhead is how many rows' reuse claims are read in one call. With more, they would be older when their rows start.
	rowsReadAhead = 100
	// maxReadAheadTime leaves the rows time to read for themselves if that call hangs.
	maxReadAheadTime = time.Second
)

// Row is one request of a batch, and then its outcome.
type Row struct {
	Request Request
	Result  Result
	// Err may be set beforehand, for a row that could not be read.
	Err error
}

// CreateBatch works on the rows concurrently, and fills in the outcome of each.
// Its own error means that no row was tried.
func (m *Maker) CreateBatch(ctx context.Context, caller auth.Principal, rows []Row, idempotencyKey string) error {
	if err := caller.RequireWriter(); err != nil {
		return err
	}
	if len(rows) > MaxBatch {
		return link.Refuse(link.OverLimit, "links", "a batch may hold at most %d links", MaxBatch)
	}
	withPassword := 0
	for _, row := range rows {
		if row.Request.Password != "" {
			withPassword++
		}
	}
	if withPassword > maxPasswordsInBatch {
		return link.Refuse(link.OverLimit, "links", "a batch may hold at most %d links with a password", maxPasswordsInBatch)
	}
	claimName, err := idempotencyClaimName(caller, idempotencyKey)
	if err != nil {
		return err
	}
	requests.Of(ctx).WorksOnMany()
	return m.Queue.Admit(func() error {
		creations := make([]*creation, len(rows))
		for i := range rows {
			if rows[i].Err == nil {
				creations[i], rows[i].Err = m.newCreation(ctx, caller, rows[i].Request)
			}
		}
		if idempotencyKey == "" {
			m.createRows(ctx, rows, creations, func(ctx context.Context, _ int, c *creation) (Result, error) { return c.run(ctx, link.Digest{}) })
			return nil
		}
		return m.createRowsOnce(ctx, caller, rows, creations, claimName)
	})
}

// createRowsOnce is createRows under an idempotency key. batchclaim.go says how.
func (m *Maker) createRowsOnce(ctx context.Context, caller auth.Principal, rows []Row, creations []*creation, claimName link.Digest) error {
	var batch batchClaim
	err := m.Queue.OnWorker(ctx, caller, func(ctx context.Context) (err error) {
		batch, err = m.claimBatch(ctx, claimName, rows, creations)
		return err
	})
	if err != nil {
		return err
	}
	toSeed := make([]store.Claim, len(rows))
	m.createRows(ctx, rows, creations, func(ctx context.Context, row int, c *creation) (result Result, err error) {
		result, toSeed[row], err = batch.runRow(ctx, row, c)
		return result, err
	})
	if toSeed = slices.DeleteFunc(toSeed, func(c store.Claim) bool { return c.Name == link.Digest{} }); len(toSeed) > 0 {
		// A caller who has left is the one who will try again.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), admission.WorkTimeout)
		defer cancel()
		_ = m.Store.SeedClaims(ctx, toSeed) // the links are made, and without these a retry finds them by reuse
	}
	return nil
}

// createRows fills in the outcome of each row that has a creation.
func (m *Maker) createRows(ctx context.Context, rows []Row, creations []*creation, run func(context.Context, int, *creation) (Result, error)) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	var running errgroup.Group
	running.SetLimit(m.Queue.BulkWorkers())
	unrivalled := withOwnReuseClaim(creations)
	for i, c := range creations {
		if i%rowsReadAhead == 0 {
			m.readReuseClaimsAhead(ctx, unrivalled[i:min(i+rowsReadAhead, len(unrivalled))])
		}
		if c == nil {
			continue
		}
		running.Go(func() error {
			rows[i].Err = m.Queue.OnWorker(ctx, c.caller, func(ctx context.Context) (err error) {
				rows[i].Result, err = run(ctx, i, c)
				return err
			})
			return nil
		})
	}
	_ = running.Wait() // each row keeps its own error
}

// withOwnReuseClaim returns the creations, with nil in place of each that has no reuse claim or shares it with
// another row. Such a row must read the claim when its turn comes, or it would be charged for the other's link.
func withOwnReuseClaim(creations []*creation) []*creation {
	rowsOf := map[link.Digest]int{}
	for _, c := range creations {
		if c != nil {
			rowsOf[c.reuseClaimName()]++
		}
	}
	own := make([]*creation, len(creations))
	for i, c := range creations {
		if c != nil && c.req.Key == "" && rowsOf[c.reuseClaimName()] == 1 {
			own[i] = c
		}
	}
	return own
}

// readReuseClaimsAhead spares each row a read of its own, unless the store fails. A claim
// that has changed by the time its row starts does no harm, since it is written by compare-and-set.
func (m *Maker) readReuseClaimsAhead(ctx context.Context, creations []*creation) {
	creations = slices.DeleteFunc(slices.Clone(creations), func(c *creation) bool { return c == nil })
	names := make([]link.Digest, len(creations))
	for i, c := range creations {
		names[i] = c.reuseClaimName()
	}
	ctx, cancel := context.WithTimeout(ctx, maxReadAheadTime)
	defer cancel()
	claims, err := m.Store.ClaimsNamed(ctx, names)
	if err != nil {
		return
	}
	for i, c := range creations {
		c.readAhead = decodeLinkClaim(claims[i])
		c.readAhead.name = names[i] // which a missing claim lacks
	}
}
