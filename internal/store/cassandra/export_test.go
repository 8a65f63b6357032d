package cassandra

import (
	"context"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/cassandra/index"
)

// BeginLongAgo does the first step of a change, as a process did that has since died. It returns the second.
func (s *Store) BeginLongAgo(ctx context.Context, before, after link.Link) (decide func() error, err error) {
	change := store.Change{Before: before, After: after}
	begun := newIntent(change)
	begun.at = begun.at.Add(-abandonedAfter)
	return func() error {
		_, err := s.decide(ctx, change.After)
		return err
	}, s.prepare(ctx, change, index.MovesOf(change), begun)
}

// LinkToken lets a test compare it with the server's.
func LinkToken(ref link.Ref) int64 { return int64(linkToken(ref)) }
