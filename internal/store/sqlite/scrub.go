package sqlite

import (
	"context"
	"errors"
	"fmt"
	"time"

	"billet/internal/store"
)

// A record of this kind and name says that the file may still hold what was erased.
// It outlasts a Scrub that dies half-way, so that the next one finishes the work.
const scrubKind, scrubName = "task", "scrub"

func askForScrub(tx *transaction) error {
	return tx.Exec(`REPLACE INTO records (kind, name, body) VALUES (?, ?, '{}')`, scrubKind, scrubName)
}

// Scrub removes from the files the last traces of purged links: their trigrams, expired
// events, and copies in the log and in the unused parts of pages. It works in small steps, so other writers go on.
func (s *Store) Scrub(ctx context.Context) error {
	if _, err := s.Record(ctx, scrubKind, scrubName); errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{s.mergeTrigrams, s.deleteExpiredEvents, s.clearUnusedSpace, s.emptyLogGently} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("clear the last traces from the database's files: %w", err)
		}
	}
	return s.DeleteRecord(ctx, scrubKind, scrubName)
}

func (s *Store) deleteExpiredEvents(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		err = s.write(ctx, func(tx *transaction) (err error) {
			more, err = tx.Change(`DELETE FROM events WHERE at IN (SELECT at FROM events WHERE at < ? LIMIT 500)`, oldestEventKept(time.Now()))
			return err
		})
	}
	return err
}

// emptyLogGently holds up other writers only for a moment at a time.
func (s *Store) emptyLogGently(ctx context.Context) error {
	const moment = 20 * time.Millisecond
	for giveUpAt := time.Now().Add(lockTimeout); ; time.Sleep(5 * moment) {
		err := s.betweenTransactions(ctx, func() error {
			// This copies most of the log, and needs no lock.
			return errors.Join(s.execOnce("PRAGMA wal_checkpoint(PASSIVE)"), s.emptyLog(moment))
		})
		if err == nil || ctx.Err() != nil || time.Now().After(giveUpAt) {
			return err
		}
	}
}

// mergeTrigrams rewrites that index, which until then only marks a deleted text as gone.
func (s *Store) mergeTrigrams(ctx context.Context) error {
	const pagesPerWrite = 100
	err := s.write(ctx, indexBacklog)
	// A negative number begins a merge of everything, and a positive one goes on with it.
	for pages, more := -pagesPerWrite, true; more && err == nil; pages = pagesPerWrite {
		err = s.write(ctx, func(tx *transaction) error {
			var before, after int64
			err := errors.Join(
				tx.QueryRow(`SELECT total_changes()`).Scan(&before),
				tx.Exec(`INSERT INTO listing_trigrams (listing_trigrams, rank) VALUES ('merge', ?)`, pages),
				tx.QueryRow(`SELECT total_changes()`).Scan(&after))
			more = after-before > 1 // the command itself counts as one
			return err
		})
	}
	return err
}
