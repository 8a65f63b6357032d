package links

import (
	"context"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/creator/auth"
	"billet/internal/link"
)

const (
	// MaxBatch is the most rows in a batch.
	MaxBatch = 1000
	// batchTimeout is when a batch stops starting rows. The rest are refused as
	// overloaded, so that the caller gets an answer before its own timeout.
	batchTimeout = 40 * time.Second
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
	batchClaim, err := idempotencyClaimName(caller, idempotencyKey)
	if err != nil {
		return err
	}
	return m.Queue.Admit(func() error {
		if idempotencyKey != "" {
			err := m.Queue.OnWorker(ctx, caller, func(ctx context.Context) error { return m.claimBatch(ctx, batchClaim, rows) })
			if err != nil {
				return err
			}
		}
		m.createRows(ctx, caller, rows, batchClaim)
		return nil
	})
}

func (m *Maker) createRows(ctx context.Context, caller auth.Principal, rows []Row, batchClaim link.Digest) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	var running errgroup.Group
	running.SetLimit(m.Queue.BulkWorkers())
	for i := range rows {
		row := &rows[i]
		if row.Err != nil {
			continue
		}
		c, err := m.newCreation(caller, row.Request)
		if err != nil {
			row.Err = err
			continue
		}
		running.Go(func() error {
			row.Err = m.Queue.OnWorker(ctx, caller, func(ctx context.Context) (err error) {
				row.Result, err = c.run(ctx, rowClaimName(batchClaim, i))
				return err
			})
			return nil
		})
	}
	_ = running.Wait() // each row keeps its own error
}

// rowClaimName gives each row an idempotency claim of its own, if the batch has one.
func rowClaimName(batchClaim link.Digest, row int) link.Digest {
	if batchClaim == (link.Digest{}) {
		return link.Digest{}
	}
	return link.DigestOf("row", string(batchClaim[:]), strconv.Itoa(row))
}

// claimBatch ties an idempotency key to the whole list of rows.
func (m *Maker) claimBatch(ctx context.Context, name link.Digest, rows []Row) error {
	parts := []string{"batch"}
	for _, row := range rows {
		digest := row.Request.idempotencyDigest()
		parts = append(parts, string(digest[:]))
	}
	return m.rowLocks.Do(ctx, name, func(bool) error {
		claim, err := m.readIdempotencyClaim(ctx, name, link.DigestOf(parts...))
		if err != nil {
			return err
		}
		_, err = m.storeIdempotencyClaim(ctx, claim)
		return err
	})
}
