package cassandra

import (
	"context"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/link"
	"billet/internal/store"
)

// versionsPerPartition keeps a partition of the largest links' history near 50 MB.
const versionsPerPartition = 1000

// AddRevisions implements store.History.
func (s *Store) AddRevisions(ctx context.Context, l link.Link, revisions []link.Revision) error {
	return s.writeAll(ctx, parallelQueries, byPartition(revisionRows(l.HistoryID(), revisions, link.ID{})))
}

// revisionRows gives each row its version as its write timestamp. So an erasing, whose timestamp is a time, also covers a write that comes after it.
func revisionRows(id link.ID, revisions []link.Revision, writeID link.ID) (rows []groupedRow) {
	for _, r := range revisions {
		body, thousand := store.EncodeRow(r), r.Version/versionsPerPartition
		rows = append(rows, groupedRow{
			partition: partitionKey{table: "history", term: string(id[:]), period: thousand}, valueBytes: len(body),
			statement: cql(`INSERT INTO link_history (link_id, thousand, version, body, write_id) VALUES (?,?,?,?,?) USING TIMESTAMP ?`,
				id[:], thousand, r.Version, body, writeID[:], r.Version),
		})
	}
	return rows
}

// Revisions implements store.History. Versions are stored without long gaps, so the second empty partition ends the search.
func (s *Store) Revisions(ctx context.Context, id link.ID, before int64, limit int) ([]link.Revision, error) {
	var bodies []string
	for thousand, empty := (before-1)/versionsPerPartition, 0; thousand >= 0 && empty < 2 && len(bodies) < limit; thousand-- {
		some, err := readAll(ctx, s, cql(`SELECT body FROM link_history WHERE link_id = ? AND thousand = ? AND version < ? LIMIT ?`,
			id[:], thousand, before, limit-len(bodies)), scanText)
		if err != nil {
			return nil, err
		}
		if len(some) == 0 {
			empty++
		}
		bodies = append(bodies, some...)
	}
	return store.DecodeRows[link.Revision](bodies, nil)
}

// writeIDOf returns that of a version in a history, or store.ErrNotFound.
func (s *Store) writeIDOf(ctx context.Context, historyID link.ID, version int64) (writeID link.ID, err error) {
	var stored []byte
	err = s.readRow(ctx, gocql.LocalQuorum, cql(`SELECT write_id FROM link_history WHERE link_id = ? AND thousand = ? AND version = ?`,
		historyID[:], version/versionsPerPartition, version), &stored)
	copy(writeID[:], stored)
	return writeID, err
}

// EraseRevisions implements store.History.
func (s *Store) EraseRevisions(ctx context.Context, id link.ID, through int64) error {
	var partitions []partitionRows
	for thousand := range through/versionsPerPartition + 1 {
		partitions = append(partitions, oneRow(cql(`DELETE FROM link_history WHERE link_id = ? AND thousand = ? AND version <= ?`, id[:], thousand, through), 0))
	}
	return s.writeAll(ctx, parallelQueries, partitions)
}

func hourOf(id link.ID) int64 { return id.Time().Unix() / int64(time.Hour/time.Second) }

// AddSiteChange implements store.SiteHistory.
func (s *Store) AddSiteChange(ctx context.Context, c store.SiteChange) error {
	body := store.EncodeRow(c)
	return s.writeAll(ctx, parallelQueries, []partitionRows{
		oneRow(cql(`INSERT INTO site_history_hours (shard, hour) VALUES (0,?)`, hourOf(c.ID)), 0),
		oneRow(cql(`INSERT INTO site_history (hour, id, body) VALUES (?,?,?)`, hourOf(c.ID), c.ID[:], body), len(body)),
	})
}

// SiteChanges implements store.SiteHistory.
func (s *Store) SiteChanges(ctx context.Context, before link.ID, limit int) ([]store.SiteChange, error) {
	// Each hour has a change, but those of the first may all be newer than before.
	hours, err := readAll(ctx, s, cql(`SELECT hour FROM site_history_hours WHERE shard = 0 AND hour <= ? LIMIT ?`, hourOf(before), limit+1),
		func(iter *gocql.Iter, hour *int64) bool { return iter.Scan(hour) })
	var bodies []string
	for i := 0; err == nil && i < len(hours) && len(bodies) < limit; i++ {
		var some []string
		some, err = readAll(ctx, s, cql(`SELECT body FROM site_history WHERE hour = ? AND id < ? LIMIT ?`, hours[i], before[:], limit-len(bodies)), scanText)
		bodies = append(bodies, some...)
	}
	return store.DecodeRows[store.SiteChange](bodies, err)
}

func scanText(iter *gocql.Iter, text *string) bool { return iter.Scan(text) }
