package cassandra

import (
	"context"
	"slices"

	"github.com/gocql/gocql"

	"billet/internal/link"
	"billet/internal/store"
)

// VisitCount implements store.Visits.
func (s *Store) VisitCount(ctx context.Context, id link.ID) (link.VisitCount, error) {
	return s.readVisitCount(ctx, gocql.LocalQuorum, id)
}

func (s *Store) readVisitCount(ctx context.Context, level gocql.Consistency, id link.ID) (link.VisitCount, error) {
	var c link.VisitCount
	err := s.readRow(toReplicasOf(ctx, tokenOf(id[:])), level, cql(`SELECT spent, receipts FROM visit_counts WHERE link_id = ?`, id[:]), &c.Spent, &c.Receipts)
	c, err = store.ZeroIfNotFound(c, err)
	c.Link = id
	return c, err
}

// PutVisitCount implements store.Visits.
func (s *Store) PutVisitCount(ctx context.Context, c link.VisitCount, spentBefore int64) (stored link.VisitCount, err error) {
	write := cql(`INSERT INTO visit_counts (spent, receipts, link_id) VALUES (?,?,?) IF NOT EXISTS`, c.Spent, c.Receipts, c.Link[:])
	if spentBefore > 0 {
		write = cql(`UPDATE visit_counts SET spent = ?, receipts = ? WHERE link_id = ? IF spent = ?`, append(write.values, spentBefore)...)
	}
	applied, err := s.transact(toReplicasOf(ctx, tokenOf(c.Link[:])), write)
	if err != nil || applied {
		return c, err
	}
	err = waitForWinner(ctx, func(level gocql.Consistency) (sawWinner bool, err error) {
		stored, err = s.readVisitCount(ctx, level, c.Link)
		return stored.Spent > spentBefore, err
	})
	return stored, err
}

// EraseVisitCount implements store.VisitEraser. Most links have no row, and a read is cheaper than a transaction.
func (s *Store) EraseVisitCount(ctx context.Context, id link.ID) error {
	if count, err := s.VisitCount(ctx, id); err != nil || count.Spent == 0 {
		return err
	}
	// The condition always holds. It is there because only transactions may write this table.
	_, err := s.transact(toReplicasOf(ctx, tokenOf(id[:])), cql(`DELETE FROM visit_counts WHERE link_id = ? IF spent != -1`, id[:]))
	return err
}

// addVisitsSpent completes the links that have a limit. Other links cost no read.
func (s *Store) addVisitsSpent(ctx context.Context, links []link.Link) error {
	var limited []link.ID
	for _, l := range links {
		if l.MaxVisits > 0 {
			limited = append(limited, l.ID)
		}
	}
	var queries []statement
	for some := range slices.Chunk(limited, partitionsPerQuery) {
		queries = append(queries, cql(`SELECT link_id, spent FROM visit_counts WHERE link_id IN ?`, blobsOf(some)))
	}
	counts, err := readEach(ctx, s, queries, func(iter *gocql.Iter, c *link.VisitCount) bool { return iter.Scan((*blob16)(&c.Link), &c.Spent) })
	if err != nil {
		return err
	}
	spent := map[link.ID]int64{}
	for _, c := range counts {
		spent[c.Link] = c.Spent
	}
	for i := range links {
		links[i].VisitsSpent = spent[links[i].ID]
	}
	return nil
}

// withVisitsSpent is addVisitsSpent for one link.
func (s *Store) withVisitsSpent(ctx context.Context, level gocql.Consistency, l link.Link) (link.Link, error) {
	l.VisitsSpent = 0
	if l.MaxVisits == 0 {
		return l, nil
	}
	count, err := s.readVisitCount(ctx, level, l.ID)
	l.VisitsSpent = count.Spent
	return l, err
}
