package sqlite

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/units"
)

// clickRowsPerWrite splits a flush of clicks, so that creates do not wait for all of it.
const clickRowsPerWrite = 500

// execEach runs a statement once for each row, and stops at the first error.
func execEach[T any](tx *transaction, statement string, rows []T, valuesOf func(T) []any) error {
	for _, row := range rows {
		if err := tx.Exec(statement, valuesOf(row)...); err != nil {
			return err
		}
	}
	return nil
}

// PutClicks implements store.ClickWriter.
func (s *Store) PutClicks(ctx context.Context, rows []store.ClickRow) error {
	for chunk := range slices.Chunk(rows, clickRowsPerWrite) {
		err := s.write(ctx, func(tx *transaction) error {
			return execEach(tx, `INSERT INTO click_rows (day, link_id, writer, clicks, bots, detail) VALUES (?,?,?,?,?,?)
				ON CONFLICT DO UPDATE SET clicks = excluded.clicks, bots = excluded.bots, detail = excluded.detail
				WHERE excluded.clicks + excluded.bots > clicks + bots`,
				chunk, func(r store.ClickRow) []any { return []any{r.Day, r.Link[:], r.Writer, r.Clicks, r.Bots, r.Detail} })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// OpenDays implements store.Clicks.
func (s *Store) OpenDays(ctx context.Context) ([]units.Day, error) {
	// The recursive query jumps through the primary key from one day to the next.
	// SELECT DISTINCT could read every row.
	rows, err := s.reads.query(ctx, `WITH RECURSIVE days (day) AS (
			SELECT min(day) FROM click_rows
			UNION ALL SELECT (SELECT min(day) FROM click_rows WHERE day > days.day) FROM days WHERE day IS NOT NULL)
		SELECT day FROM days WHERE day IS NOT NULL ORDER BY day`)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(day *units.Day) error { return rows.Scan(day) })
}

// ClickRows implements store.Clicks.
func (s *Store) ClickRows(ctx context.Context, ids []link.ID, days []units.Day, withDetail bool) ([]store.ClickRow, error) {
	daysJSON, err := json.Marshal(days)
	if err != nil {
		return nil, err
	}
	byLink, err := readEach(ctx, ids, func(ctx context.Context, id link.ID) ([]store.ClickRow, error) {
		return s.clickRows(ctx, `SELECT day, link_id, writer, clicks, bots, iif(?, detail, NULL) FROM click_rows
			WHERE day IN (SELECT value FROM json_each(?)) AND link_id = ?`, withDetail, string(daysJSON), id[:])
	})
	return slices.Concat(byLink...), err
}

func (s *Store) clickRows(ctx context.Context, query string, values ...any) ([]store.ClickRow, error) {
	rows, err := s.reads.query(ctx, query, values...)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(r *store.ClickRow) error {
		return rows.Scan(&r.Day, (*blob16)(&r.Link), &r.Writer, &r.Clicks, &r.Bots, &r.Detail)
	})
}

// ClickShards implements store.Clicks. One process does all the summing, so one shard is enough.
func (s *Store) ClickShards(context.Context, units.Day) ([]int, error) { return []int{0}, nil }

// EachClickedLink implements store.Clicks.
func (s *Store) EachClickedLink(ctx context.Context, day units.Day, _ int, visit func([]store.ClickRow) error) error {
	return store.VisitByLink(ctx, visit, func(after store.ClickRow, limit int) ([]store.ClickRow, error) {
		return s.clickRows(ctx, `SELECT day, link_id, writer, clicks, bots, detail FROM click_rows
			WHERE day = ? AND (link_id, writer) > (?, ?) ORDER BY link_id, writer LIMIT ?`, day, after.Link[:], after.Writer, limit)
	})
}

// CloseDay implements store.Clicks.
func (s *Store) CloseDay(ctx context.Context, day units.Day) error {
	return s.write(ctx, func(tx *transaction) error { return tx.Exec(`DELETE FROM click_rows WHERE day = ?`, day) })
}

// Sums implements store.Clicks.
func (s *Store) Sums(ctx context.Context, ids []link.ID, period store.Period, from, to units.Day) ([][]store.ClickSum, error) {
	return readEach(ctx, ids, func(ctx context.Context, id link.ID) ([]store.ClickSum, error) {
		rows, err := s.reads.query(ctx, `SELECT start, through, clicks, bots, detail FROM click_sums
			WHERE link_id = ? AND period = ? AND start BETWEEN ? AND ? ORDER BY start`, id[:], period, from, to)
		if err != nil {
			return nil, err
		}
		return collect(rows, func(sum *store.ClickSum) error {
			sum.Period = period
			return rows.Scan(&sum.Start, &sum.Through, &sum.Clicks, &sum.Bots, &sum.Detail)
		})
	})
}

// AllTimeSums implements store.Clicks.
func (s *Store) AllTimeSums(ctx context.Context, ids []link.ID) ([]store.ClickSum, error) {
	return readEach(ctx, ids, func(ctx context.Context, id link.ID) (sum store.ClickSum, err error) {
		err = s.reads.queryRow(ctx, `SELECT period, through, clicks, bots, detail FROM click_sums WHERE link_id = ? AND period = ? AND start = 0`,
			id[:], store.AllTime).Scan(&sum.Period, &sum.Through, &sum.Clicks, &sum.Bots, &sum.Detail)
		return sum, translateNoRows(err)
	})
}

// PutSums implements store.Clicks.
func (s *Store) PutSums(ctx context.Context, id link.ID, sums []store.ClickSum) error {
	return s.write(ctx, func(tx *transaction) error {
		return execEach(tx, `INSERT INTO click_sums (link_id, period, start, through, clicks, bots, detail) VALUES (?,?,?,?,?,?,?)
			ON CONFLICT DO UPDATE SET through = excluded.through, clicks = excluded.clicks, bots = excluded.bots, detail = excluded.detail
			WHERE excluded.through > through`,
			sums, func(sum store.ClickSum) []any {
				return []any{id[:], sum.Period, sum.Start, sum.Through, sum.Clicks, sum.Bots, sum.Detail}
			})
	})
}

// EraseClicks implements store.Clicks.
func (s *Store) EraseClicks(ctx context.Context, id link.ID, days []units.Day) error {
	return s.write(ctx, func(tx *transaction) error {
		sumsErr := tx.Exec(`DELETE FROM click_sums WHERE link_id = ?`, id[:])
		rowsErr := execEach(tx, `DELETE FROM click_rows WHERE day = ? AND link_id = ?`,
			days, func(day units.Day) []any { return []any{day, id[:]} })
		return errors.Join(sumsErr, rowsErr)
	})
}
