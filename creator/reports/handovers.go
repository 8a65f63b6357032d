package reports

import (
	"context"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// A link's clicks go with it to a new owner, but cannot be moved between running totals. So after a
// hand-over both owners' totals are right only for later times, and earlier ones are added up from the links.

// handOver records from when an owner's running totals agree with its links again.
type handOver struct {
	Owner string    `json:"owner"`
	Since time.Time `json:"since"`
}

func (h handOver) Name() string { return h.Owner }

const handOvers store.Set[handOver] = "hand-over"

// NoteHandOver must succeed before a link passes from one owner to another.
func NoteHandOver(ctx context.Context, s store.Records, from, to string) error {
	// Totals are kept by the hour. The minute is for the write itself, and for redirectors to hear of it.
	since := time.Now().Add(time.Hour + time.Minute).Truncate(time.Hour).UTC()
	for _, owner := range []string{from, to} {
		noted, err := store.ZeroIfNotFound(handOvers.Get(ctx, s, owner))
		if err == nil && noted.Owner == "" {
			noted, err = handOvers.Add(ctx, s, handOver{owner, since})
		}
		if err == nil && noted.Since.Before(since) {
			_, err = handOvers.Update(ctx, s, owner, func(stored handOver) (handOver, error) { return handOver{owner, link.Later(stored.Since, since)}, nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// totalsSince returns the earliest time for which a scope's running totals can be used.
func (r *Reporter) totalsSince(ctx context.Context, scope string) (time.Time, error) {
	noted, err := store.ZeroIfNotFound(handOvers.Get(ctx, r.Store, scope))
	return noted.Since, err
}
