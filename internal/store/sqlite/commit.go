package sqlite

import (
	"context"

	"billet/internal/eventlog"
	"billet/internal/link"
	"billet/internal/store"
)

// commit is a change, with all that is costly to work out done before it takes the one writer's time.
type commit struct {
	store.Change
	row                 []any // in the order of linkColumns
	wasListed, isListed listing
	events              []store.NewEntry
}

// Commit implements store.Links, in one transaction.
func (s *Store) Commit(ctx context.Context, before, after link.Link) (stored link.Link, err error) {
	c, err := newCommit(before, after)
	if err != nil {
		return link.Link{}, err
	}
	err = s.write(ctx, func(tx *transaction) (err error) {
		stored, err = c.apply(tx)
		return err
	})
	if err == nil && !stored.Exists() {
		return stored, store.ErrNotFound
	}
	return stored, err
}

func newCommit(before, after link.Link) (c commit, err error) {
	c = commit{Change: store.Change{Before: before, After: after}}
	c.wasListed, c.isListed, c.events = listingOf(&before), listingOf(&after), eventlog.EntriesOf(c.Change)
	c.row, err = linkValues(c.After)
	return c, err
}

// apply returns the row now stored, or the zero Link if there is none.
func (c commit) apply(tx *transaction) (stored link.Link, err error) {
	written, err := c.writeRow(tx)
	if err == nil && written {
		err = c.writeTheRest(tx)
	}
	// Only a read gives a rival's row, or the visits of a link with a limit.
	if stored = c.After; err == nil && (!written || stored.MaxVisits > 0) {
		// A missing row is no error here, since that would fail every other write in the transaction.
		stored, err = store.ZeroIfNotFound(scanLink(tx.QueryRow(selectLink, c.After.Domain, c.After.Key)))
	}
	if stored.MaxVisits == 0 {
		stored.VisitsSpent = 0
	}
	return stored, err
}

// writeRow is the compare-and-set.
func (c commit) writeRow(tx *transaction) (written bool, err error) {
	if c.After.IsFirstWrite() {
		return tx.Change(insertLink, c.row...)
	}
	return tx.Change(updateLink, append(c.row, c.After.Version-1)...)
}

func (c commit) writeTheRest(tx *transaction) error {
	if err := addRevisions(tx, c.Before.HistoryID(), c.Revisions()); err != nil {
		return err
	}
	if err := replaceListing(tx, c.wasListed, c.isListed); err != nil {
		return err
	}
	if err := addSpellings(tx, c.NewSpellings()); err != nil {
		return err
	}
	if err := appendEvents(tx, c.events); err != nil {
		return err
	}
	switch {
	case c.NeedsNotice():
		return addNotice(tx, c.After.Notice())
	case c.IsPurge() && c.Before.Exists():
		return askForScrub(tx)
	}
	return nil
}
