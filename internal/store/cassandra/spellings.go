package cassandra

import (
	"context"

	"github.com/gocql/gocql"

	"billet/internal/link"
	"billet/internal/store"
)

// Spellings implements store.SpellingReader.
func (s *Store) Spellings(ctx context.Context, caseless link.Ref) ([]string, error) {
	query := cql(`SELECT key FROM key_spellings WHERE domain = ? AND caseless = ? LIMIT ?`, caseless.Domain, caseless.Key, store.MaxSpellings)
	query.unpaged = true
	return readAll(toReplicasOf(ctx, linkToken(caseless)), s, query, func(iter *gocql.Iter, key *string) bool { return iter.Scan(key) })
}

func spellingRows(refs []link.Ref) (rows []groupedRow) {
	for _, ref := range refs {
		caseless := ref.Caseless().Key
		rows = append(rows, groupedRow{
			partition: partitionKey{table: "spellings", scope: ref.Domain, term: caseless}, valueBytes: len(ref.Domain) + 2*len(ref.Key),
			statement: cql(`INSERT INTO key_spellings (domain, caseless, key) VALUES (?,?,?)`, ref.Domain, caseless, ref.Key),
		})
	}
	return rows
}
