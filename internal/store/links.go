package store

import (
	"context"

	"golang.org/x/sync/errgroup"

	"billet/internal/link"
)

// ParallelReads is how many reads one request sends to the store at once.
const ParallelReads = 16

// ReadLinks reads the row at each ref. Where there is none, it gives the zero Link.
func ReadLinks(ctx context.Context, s LinkReader, refs []link.Ref) ([]link.Link, error) {
	links := make([]link.Link, len(refs))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(ParallelReads)
	for i, ref := range refs {
		reads.Go(func() (err error) {
			links[i], err = ZeroIfNotFound(s.Link(ctx, ref))
			return err
		})
	}
	return links, reads.Wait()
}
