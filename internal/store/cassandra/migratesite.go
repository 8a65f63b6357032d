package cassandra

import (
	"context"

	"github.com/gocql/gocql"

	"billet/internal/store"
)

// siteRecordsApartSince is the schema from which the domains and blocks are kept in site_records alone.
const siteRecordsApartSince = 10

// moveSiteRecords gives site_records exactly the domains and blocks that records has. It leaves
// them in records too, where the redirectors that are yet to be replaced may read them.
func (s *Store) moveSiteRecords(ctx context.Context) error {
	for _, kind := range store.SiteKinds() {
		for shard := range recordShards {
			if err := s.moveSiteShard(ctx, kind, shard); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) moveSiteShard(ctx context.Context, kind string, shard int) error {
	type record struct{ name, body string }
	read := func(table string) ([]record, error) {
		return readAll(ctx, s, cql(`SELECT name, body FROM `+table+` WHERE kind = ? AND shard = ?`, kind, shard),
			func(iter *gocql.Iter, r *record) bool { return iter.Scan(&r.name, &r.body) })
	}
	originals, err := read("records")
	if err != nil {
		return err
	}
	copies, err := read("site_records")
	if err != nil {
		return err
	}
	var writes []partitionRows
	isWanted := map[string]bool{}
	for _, r := range originals {
		isWanted[r.name] = true
		writes = append(writes, oneRow(cql(`INSERT INTO site_records (kind, shard, name, body) VALUES (?,?,?,?)`, kind, shard, r.name, r.body), len(r.body)))
	}
	for _, r := range copies {
		if !isWanted[r.name] {
			writes = append(writes, oneRow(cql(`DELETE FROM site_records WHERE kind = ? AND shard = ? AND name = ?`, kind, shard, r.name), 0))
		}
	}
	return s.writeAll(ctx, parallelQueries, writes)
}
