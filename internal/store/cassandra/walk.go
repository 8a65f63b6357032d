package cassandra

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/gocql/gocql"

	"billet/internal/link"
	"billet/internal/store"
)

// WalkParts implements store.LinkWalker. At ten billion links a part takes hours, and on a small cluster an empty one costs little.
func (s *Store) WalkParts() int { return 64 }

// tokensOf returns a part's first and last token. The default partitioner spreads keys evenly over all int64s.
func tokensOf(part store.Part) (first, last int64) {
	start := func(index int) int64 {
		offset, _ := bits.Div64(uint64(index), 0, uint64(part.Of)) // index × 2^64 / Of
		return int64(offset) + math.MinInt64
	}
	if part.Index == part.Of-1 {
		return start(part.Index), math.MaxInt64
	}
	return start(part.Index), start(part.Index+1) - 1
}

// WalkLinks implements store.LinkWalker. It reads the table in token order, and a checkpoint is a token.
func (s *Store) WalkLinks(ctx context.Context, part store.Part, from string, visit func([]link.Link, store.Checkpoint) error) error {
	type rowWithToken struct {
		linkRow
		token int64
	}
	first, last := tokensOf(part)
	next, err := strconv.ParseInt(from, 10, 64)
	if err != nil {
		next = first
	}
	for {
		query := cql(`SELECT `+linkColumns+`, domain, key, token(domain, key) FROM links WHERE token(domain, key) >= ? AND token(domain, key) <= ? LIMIT ?`,
			next, last, store.WalkPage)
		rows, err := readAll(ctx, s, query, func(iter *gocql.Iter, row *rowWithToken) bool {
			return iter.Scan(append(row.fields(), &row.Domain, &row.Key, &row.token)...)
		})
		if err != nil || len(rows) == 0 {
			return err
		}

		// Two keys can share a token, and the limit may have cut between them. So the
		// rows with the last token are left for the next page, which starts at that token.
		next = rows[len(rows)-1].token
		isLastPage := len(rows) < store.WalkPage
		var page []link.Link
		for _, row := range rows {
			l, err := row.toLink()
			if err != nil {
				return err
			}
			if isLastPage || row.token != next {
				page = append(page, l)
			}
		}
		if len(page) == 0 {
			return fmt.Errorf("%d links share the token %d", len(rows), next)
		}
		if err := s.addVisitsSpent(ctx, page); err != nil {
			return err
		}
		if isLastPage {
			return visit(page, store.Checkpoint{Place: strconv.FormatInt(last, 10), Done: 1})
		}
		done := (float64(next) - float64(first)) / (float64(last) - float64(first))
		if err := visit(page, store.Checkpoint{Place: strconv.FormatInt(next, 10), Done: done}); err != nil {
			return err
		}
	}
}
