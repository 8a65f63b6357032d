package bulk

import (
	"context"
	"errors"
	"log/slog"

	"billet/internal/jobs"
	"billet/internal/link"
	"billet/internal/store"
)

// SpellingStore is what recording the spellings of older keys needs.
type SpellingStore interface {
	store.LinkWalker
	store.SpellingWriter
	store.Claims
}

var errMoreThanAPage = errors.New("there are more links than a page")

// RecordSpellings lets the keys that the first release stored answer in any case. It
// reads every link, so it does that only once in a store's life, unless again is true.
func RecordSpellings(ctx context.Context, s SpellingStore, again bool, log *slog.Logger) error {
	done := link.Claim{Name: link.DigestOf("spellings recorded"), Version: 1, Settled: true}
	stored, err := store.ZeroIfNotFound(s.Claim(ctx, done.Name))
	if err != nil || stored.Settled && !again {
		return err
	}
	// A new or small store is not worth the leases of a job.
	err = s.WalkLinks(ctx, store.Whole(), "", func(page []link.Link, after store.Checkpoint) error {
		if after.Done < 1 {
			return errMoreThanAPage
		}
		return addSpellings(ctx, s, page)
	})
	if errors.Is(err, errMoreThanAPage) {
		log.Info("reading every link, so that chosen keys answer in any case; if this is interrupted, the next run goes on from there")
		_, err = jobs.NewRunner(s, "spellings", nil).Run(ctx, walkJob("spellings", s, func(ctx context.Context, _ int, page []link.Link, _ float64) error {
			return addSpellings(ctx, s, page)
		}))
	}
	if err == nil {
		_, err = s.PutClaim(ctx, done)
	}
	return err
}

func addSpellings(ctx context.Context, s store.SpellingWriter, page []link.Link) error {
	var refs []link.Ref
	for _, l := range page {
		if l.HasCapitals() {
			refs = append(refs, l.Ref)
		}
	}
	if refs == nil {
		return nil
	}
	return s.AddSpellings(ctx, refs)
}
