package clicks

import (
	"context"
	"maps"
	"slices"

	"billet/internal/link"
)

// DayTally is all of a link's visits on one UTC day.
type DayTally struct {
	Day link.Day
	Tally
}

// Count adds up the hours.
func (d DayTally) Count() link.Count {
	var sum link.Count
	for _, hour := range d.Hours {
		sum.Add(hour.Count)
	}
	return sum
}

// History returns every day on which a link had visits, in order. The snapshot must have its Detail.
func (r *Reader) History(ctx context.Context, snapshot Snapshot) ([]DayTally, error) {
	id, rows, allTime := snapshot.id, snapshot.rows, snapshot.allTime
	details := map[link.Day][][]byte{}
	if allTime.Through > 0 {
		sums, err := r.store.Sums(ctx, id, link.OneDay, 0, allTime.Through)
		if err != nil {
			return nil, err
		}
		for _, sum := range sums {
			details[sum.Start] = [][]byte{sum.Detail}
		}
	}
	for _, row := range rows {
		if row.Day > allTime.Through {
			details[row.Day] = append(details[row.Day], row.Detail)
		}
	}
	var history []DayTally
	for _, day := range slices.Sorted(maps.Keys(details)) {
		tally, err := merge(details[day]...)
		if err != nil {
			return nil, err
		}
		history = append(history, DayTally{day, tally})
	}
	return history, nil
}

// Erase removes all of a link's visits.
func (r *Reader) Erase(ctx context.Context, id link.ID) error {
	// It reads first, because a deletion costs Cassandra a tombstone even where there is nothing.
	snapshot, err := r.Snapshot(ctx, id, WithoutDetail)
	if err != nil {
		return err
	}
	if len(snapshot.rows) == 0 && snapshot.allTime.Through == 0 {
		return nil
	}
	days := map[link.Day]bool{}
	for _, row := range snapshot.rows {
		days[row.Day] = true
	}
	return r.store.EraseClicks(ctx, id, slices.Collect(maps.Keys(days)))
}
