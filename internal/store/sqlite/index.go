package sqlite

import (
	"context"
	"errors"
	"slices"
	"strings"

	"billet/internal/link"
	"billet/internal/store"
)

// addEntry inserts many rows with each statement, because the single writer's time is what limits a batch of creates.
func addEntry(tx *transaction, entry store.Entry, terms []store.Term) error {
	// Each number of rows is a statement of its own, which stays prepared.
	const maxRows = 64
	for some := range slices.Chunk(terms, maxRows) {
		// The numbered values, ?1 to ?4, are shared by every row.
		values := []any{entry.At.UnixMilli(), entry.ID[:], entry.Domain, entry.Key}
		for _, term := range some {
			values = append(values, term.Scope, term.Text)
		}
		rows := strings.Repeat(",(?1,?2,?3,?4,?,?)", len(some))[1:]
		if err := tx.Exec(`INSERT OR IGNORE INTO link_index (at, id, domain, key, scope, term) VALUES `+rows, values...); err != nil {
			return err
		}
	}
	return nil
}

func removeEntry(tx *transaction, entry store.Entry, terms []store.Term) error {
	return execEach(tx, `DELETE FROM link_index WHERE scope = ? AND term = ? AND at = ? AND id = ?`,
		terms, func(term store.Term) []any { return []any{term.Scope, term.Text, entry.At.UnixMilli(), entry.ID[:]} })
}

// IndexEntries implements store.Index.
func (s *Store) IndexEntries(ctx context.Context, term store.Term, before store.Position, limit int) ([]store.Entry, error) {
	if term.Text == store.AllLinks {
		return s.entriesWithSummaries(ctx, term.Scope, before, limit)
	}
	rows, err := s.reads.query(ctx, `SELECT at, id, domain, key FROM link_index
		WHERE scope = ? AND term = ? AND (at, id) < (?, ?) ORDER BY at DESC, id DESC LIMIT ?`,
		term.Scope, term.Text, before.At.UnixMilli(), before.ID[:], limit)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(e *store.Entry) error {
		return rows.Scan((*millis)(&e.At), (*blob16)(&e.ID), &e.Domain, &e.Key)
	})
}

// entriesWithSummaries takes each summary from the link's own row. An entry whose key has no such link gets none.
func (s *Store) entriesWithSummaries(ctx context.Context, scope string, before store.Position, limit int) ([]store.Entry, error) {
	rows, err := s.reads.query(ctx, `SELECT e.at, e.id, e.domain, e.key,
			ifnull(version, 0), ifnull(deleted, 0), ifnull(url, ''), ifnull(title, ''), ifnull(tags, 'null'),
			ifnull(disabled_by, ''), ifnull(starts_at, 0), ifnull(expires_at, 0), ifnull(options, '')
		FROM link_index e LEFT JOIN links l
			ON l.domain = e.domain AND l.key = e.key AND l.id = e.id AND e.at = iif(listed_at, listed_at, created_at)
		WHERE scope = ? AND term = ? AND (e.at, e.id) < (?, ?) ORDER BY e.at DESC, e.id DESC LIMIT ?`,
		scope, store.AllLinks, before.At.UnixMilli(), before.ID[:], limit)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(e *store.Entry) error {
		var l link.Link
		var options string
		err := rows.Scan((*millis)(&e.At), (*blob16)(&e.ID), &e.Domain, &e.Key,
			&l.Version, &l.Deleted, &l.URL, &l.Title, (*jsonList)(&l.Tags), (*string)(&l.Disabled), (*millis)(&l.StartsAt), (*millis)(&l.ExpiresAt), &options)
		l.Ref, l.ID = e.Ref, e.ID
		l, optionsErr := link.WithStoredOptions(l, options)
		e.Summary = store.SummaryOf(l)
		return errors.Join(err, optionsErr)
	})
}

// RefreshSummaries implements store.Index. This store keeps no copies that could be out of date.
func (s *Store) RefreshSummaries(context.Context, []link.Link) error { return nil }
