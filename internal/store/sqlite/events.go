package sqlite

import (
	"context"
	"time"

	"billet/internal/store"
)

// AppendEvents implements store.EventWriter.
func (s *Store) AppendEvents(ctx context.Context, entries []store.NewEntry) error {
	return s.write(ctx, func(tx *transaction) error { return appendEvents(tx, entries) })
}

// appendEvents takes each entry's time inside the one writer's transaction, and
// makes it later than any before it. So readers need not stay behind the present.
func appendEvents(tx *transaction, entries []store.NewEntry) error {
	now := time.Now()
	err := execEach(tx, `INSERT INTO events (at, id, owner, body) VALUES (max(?, ifnull((SELECT max(at) FROM events), 0) + 1), ?, ?, ?) ON CONFLICT DO NOTHING`,
		entries, func(e store.NewEntry) []any { return []any{now.UnixMicro(), e.ID[:], e.Owner, e.Body} })
	if err != nil || now.Sub(tx.eventsExpiredAt) < time.Second {
		return err
	}
	// New entries delete old ones, so the table needs no background job.
	tx.eventsExpiredAt = now
	return tx.Exec(`DELETE FROM events WHERE at IN (SELECT at FROM events WHERE at < ? LIMIT 20000)`, oldestEventKept(now))
}

func oldestEventKept(now time.Time) int64 {
	return now.Add(-store.EventLifetime - store.EventGrace).UnixMicro()
}

// EventsFrom implements store.Events.
func (s *Store) EventsFrom(ctx context.Context, scope string, from store.LogPosition) (store.LogPage, error) {
	now, firstAt := time.Now(), from.At
	if from.Writer > 0 {
		firstAt++ // every entry's Writer is 0
	}
	query, values := `SELECT at, body FROM events WHERE at >= ? ORDER BY at LIMIT ?`, []any{firstAt, store.EntriesPerPage}
	if scope != "" {
		query, values = `SELECT at, body FROM events WHERE at >= ?1 AND owner = ?3 ORDER BY at LIMIT ?2`, append(values, scope)
	}
	rows, err := s.reads.query(ctx, query, values...)
	if err != nil {
		return store.LogPage{}, err
	}
	page := store.LogPage{Next: from}
	page.Entries, err = collect(rows, func(e *store.LogEntry) error { return rows.Scan(&e.At, &e.Body) })
	if len(page.Entries) > 0 {
		page.Next = page.Entries[len(page.Entries)-1].Next()
	}
	if len(page.Entries) < store.EntriesPerPage {
		page.CompleteTo = now
		// An idle reader's position must move on, or it would come to look expired. An hour is
		// more than a commit can take, and than a clock is likely to be set back.
		if recent := store.LogPositionAt(now.Add(-time.Hour).Truncate(time.Minute)); recent.At > page.Next.At {
			page.Next = recent
		}
	}
	return page, err
}

// EventsBefore implements store.Events.
func (s *Store) EventsBefore(ctx context.Context, scope string, before store.LogPosition) (page store.OlderPage, err error) {
	if before.Writer > 0 {
		before.At++ // every entry's Writer is 0
	}
	query := `SELECT at, body FROM events WHERE at >= ?1 AND at < ?2 ORDER BY at DESC LIMIT ?3`
	values := []any{time.Now().Add(-store.EventLifetime).UnixMicro(), before.At, store.EntriesPerPage}
	if scope != "" {
		query, values = `SELECT at, body FROM events WHERE at >= ?1 AND at < ?2 AND owner = ?4 ORDER BY at DESC LIMIT ?3`, append(values, scope)
	}
	rows, err := s.reads.query(ctx, query, values...)
	if err != nil {
		return page, err
	}
	page.Entries, err = collect(rows, func(e *store.LogEntry) error { return rows.Scan(&e.At, &e.Body) })
	if len(page.Entries) == store.EntriesPerPage {
		page.Next = page.Entries[len(page.Entries)-1].LogPosition
	}
	return page, err
}

// ReplaceEntry implements store.Events.
func (s *Store) ReplaceEntry(ctx context.Context, _ string, entry store.LogEntry) error {
	return s.write(ctx, func(tx *transaction) error {
		if err := tx.Exec(`UPDATE events SET body = ? WHERE at = ?`, entry.Body, entry.At); err != nil {
			return err
		}
		return askForScrub(tx)
	})
}
