package cassandra

import (
	"context"
	"slices"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/eventlog"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/cassandra/index"
)

// Cassandra has no transaction across tables, so a change takes three round trips:
//
//  1. prepare writes all that does no harm if the change is never made, and an intent (intents.go).
//  2. decide writes the link's row, by compare-and-set.
//  3. finish writes all that is true only of a change that was made.
//
// If a process dies after the second, any creator finds the intent and does the third.

const (
	// maxDecideTime bounds the first two steps, so that an older intent is that of a process which has given up.
	// It must stay below follow.MaxWriteLag, for which redirectors expect the version that a notice names.
	maxDecideTime = 12 * time.Second
	// maxNoticeLead is how old a notice may get before another is written. Redirectors, also those that have just started, look back 5 seconds.
	maxNoticeLead = 2 * time.Second
)

// Commit implements store.Links.
func (s *Store) Commit(ctx context.Context, before, after link.Link) (link.Link, error) {
	change := store.Change{Before: before, After: after}
	begun, moves := newIntent(change), index.MovesOf(change)
	stored, err := s.prepareAndDecide(ctx, change, moves, begun)
	if err != nil {
		return link.Link{}, err
	}
	// This write may have won before a later one replaced it, which only the history can tell.
	if stored.Version > after.Version {
		return stored, nil
	}
	if stored.WriteID == after.WriteID {
		if err := s.finish(ctx, store.Change{Before: before, After: stored}, knownRow{stored, stored.UpdatedAt}, moves, time.Since(begun.at) > maxNoticeLead); err != nil {
			s.log.WarnContext(ctx, "a change is stored, and its event and lists are left for later", "link", after.String(), "error", err)
			return stored, nil
		}
	}
	s.ended.add(s, begun)
	return stored, nil
}

func (s *Store) prepareAndDecide(ctx context.Context, change store.Change, moves index.Moves, begun intent) (link.Link, error) {
	ctx, cancel := context.WithTimeout(ctx, maxDecideTime)
	defer cancel()
	counted, err := s.withVisitsSpent(ctx, gocql.LocalQuorum, change.After)
	if err != nil {
		return link.Link{}, err
	}
	if err := s.prepare(ctx, change, moves, begun); err != nil {
		return link.Link{}, err
	}
	return s.decide(ctx, counted)
}

// prepare's notice has redirectors read the link for each visitor until they see the new version. So they need no later step.
func (s *Store) prepare(ctx context.Context, c store.Change, moves index.Moves, begun intent) error {
	if c.Before.IsPurged() {
		if err := s.removePurged(ctx, c); err != nil {
			return err
		}
	}
	if c.IsPurge() && !c.Before.IsPurged() && !c.Before.IsAsCreated() && c.Before.Exists() {
		if err := s.unlistEarlierTerms(ctx, c.Before); err != nil {
			return err
		}
	}
	began := time.Now()
	rows := slices.Concat(doubtRows(c, moves.Left), revisionRows(c.Before.HistoryID(), c.Revisions(), c.Before.WriteID), spellingRows(c.NewSpellings()), []groupedRow{begun.row()})
	if c.NeedsNotice() {
		rows = append(rows, noticeRow(c.After.Notice()))
	}
	if err := s.groupedWrites.write(ctx, s, rows); err != nil {
		return err
	}
	// Readers look back only a few seconds, and would miss a notice that was slow to be written.
	if c.NeedsNotice() && time.Since(began) > maxNoticeLead {
		return s.PublishNotice(ctx, c.After.Notice())
	}
	return nil
}

// decide returns the row that is stored, which is a rival's if that came first.
func (s *Store) decide(ctx context.Context, l link.Link) (stored link.Link, err error) {
	applied, err := s.transact(toReplicasOf(ctx, linkToken(l.Ref)), linkTransaction(l))
	if err != nil || applied {
		return l, err
	}
	err = waitForWinner(ctx, func(level gocql.Consistency) (sawWinner bool, err error) {
		stored, err = s.readLink(ctx, level, l.Ref)
		return stored.Version >= l.Version || l.IsFirstWrite() && stored.Exists(), err
	})
	return stored, err
}

// knownRow is a link's row as it was at some time.
type knownRow struct {
	link.Link
	at time.Time
}

// finish is safe to do twice, and after later changes, but for a repeated event.
func (s *Store) finish(ctx context.Context, c store.Change, row knownRow, moves index.Moves, isLate bool) error {
	rows, remember := s.entryRows(&row.Link, moves.Written)
	rows = append(rows, removalRows(c, moves.Left, row.at)...)
	if isLate && c.NeedsNotice() {
		if err := s.PublishNotice(ctx, c.After.Notice()); err != nil {
			return err
		}
	}
	if err := s.appendEvents(ctx, eventlog.EntriesOf(c), rows); err != nil {
		return err
	}
	remember()
	s.unlistInBackground(ctx, &c.Before, moves.Left)
	return nil
}
