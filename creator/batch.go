package creator

import (
	"context"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/internal/link"
)

const (
	// MaxBatch is the most rows in a batch.
	MaxBatch = 1000
	// batchTimeout is when a batch stops starting rows. The rest are refused as
	// overloaded, so that the caller hears before its own timeout.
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
func (s *Service) CreateBatch(ctx context.Context, caller link.Token, rows []Row, idempotencyKey string) error {
	if err := MayWrite(caller); err != nil {
		return err
	}
	if len(rows) > MaxBatch {
		return link.Refuse(link.OverLimit, "links", "a batch may hold at most %d links", MaxBatch)
	}
	once, err := onceName(caller, idempotencyKey)
	if err != nil {
		return err
	}
	return s.queue.enter(func() error {
		if idempotencyKey != "" {
			if err := s.work(ctx, caller, func(ctx context.Context) error { return s.claimBatch(ctx, once, rows) }); err != nil {
				return err
			}
		}
		ctx, cancel := context.WithTimeout(ctx, batchTimeout)
		defer cancel()
		var group errgroup.Group
		// A batch leaves workers free for other callers.
		group.SetLimit(max(1, s.cfg.Workers/2))
		for i := range rows {
			row := &rows[i]
			var d *draft
			if row.Err == nil {
				d, row.Err = s.draft(caller, row.Request)
			}
			if row.Err != nil {
				continue
			}
			var rowOnce link.Digest
			if idempotencyKey != "" {
				rowOnce = link.DigestOf("row", string(once[:]), strconv.Itoa(i))
			}
			group.Go(func() error {
				row.Err = s.work(ctx, caller, func(ctx context.Context) (err error) {
					row.Result, err = s.create(ctx, d, rowOnce)
					return err
				})
				return nil
			})
		}
		return group.Wait()
	})
}

// claimBatch ties an Idempotency-Key to a whole body.
func (s *Service) claimBatch(ctx context.Context, name link.Digest, rows []Row) error {
	parts := []string{"batch"}
	for _, row := range rows {
		fingerprint := row.Request.fingerprint()
		parts = append(parts, string(fingerprint[:]))
	}
	return s.turns.with(ctx, name, func(bool) error {
		claim, err := s.readOnce(ctx, name, link.DigestOf(parts...))
		if err == nil {
			_, err = s.takeOnce(ctx, claim)
		}
		return err
	})
}
