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

// Scrub removes from the files the last traces of purged links: entries that are left in the index, expired
// events, and copies in the log and in the unused parts of pages. It works in small steps, so other writers go on.
func (s *Store) Scrub(ctx context.Context) error {
	if err := s.deleteErasedEntries(ctx); err != nil {
		return err
	}
	if _, err := s.Record(ctx, scrubKind, scrubName); errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{s.deleteExpiredEvents, s.clearUnusedSpace, s.emptyLogGently} {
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

// indexRow is the primary key of link_index.
type indexRow struct {
	scope, term string
	at          int64
	id          []byte
}

func (s *Store) deleteErasedEntries(ctx context.Context) error {
	after := indexRow{id: []byte{}}
	for {
		page, err := s.erasedEntriesAfter(ctx, after)
		if err != nil || len(page) == 0 {
			return err
		}
		after = page[len(page)-1]
		err = s.write(ctx, func(tx *transaction) error {
			for _, row := range page {
				if err := tx.Exec(`DELETE FROM link_index WHERE scope = ? AND term = ? AND at = ? AND id = ?`, row.scope, row.term, row.at, row.id); err != nil {
					return err
				}
			}
			return askForScrub(tx)
		})
		if err != nil {
			return err
		}
	}
}

// erasedEntriesAfter returns a page of the entries whose link was purged, or has given way
// to a newer one. Ids rise with time, so the entry of a create that is under way is spared.
func (s *Store) erasedEntriesAfter(ctx context.Context, after indexRow) ([]indexRow, error) {
	rows, err := s.reads.query(ctx, `SELECT e.scope, e.term, e.at, e.id
		FROM link_index e CROSS JOIN links l ON l.domain = e.domain AND l.key = e.key
		WHERE (e.scope, e.term, e.at, e.id) > (?, ?, ?, ?) AND (e.id = l.id AND l.deleted AND l.url = '' OR e.id < l.id)
		ORDER BY e.scope, e.term, e.at, e.id LIMIT ?`, after.scope, after.term, after.at, after.id, store.WalkPage)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(row *indexRow) error { return rows.Scan(&row.scope, &row.term, &row.at, &row.id) })
}
