package cassandra

import (
	"context"
	"fmt"
	"math"

	"github.com/gocql/gocql"

	"billet/internal/link"
	"billet/internal/store"
)

// linkColumns is every column but the primary key. The column stamp holds
// Link.WriteID, and request holds Link.RequestDigest.
const linkColumns = "id, version, stamp, request, url, title, tags, status, forward_query, starts_at, expires_at, " +
	"custom, disabled_by, deleted, owner, created_by, created_at, updated_at, imported, imported_clicks, listed_at, options"

var (
	insertLink = insertIfNotExists("links", linkColumns+", domain, key")
	updateLink = `UPDATE links SET ` + assignments(linkColumns) + ` WHERE domain = ? AND key = ? IF version = ?`
)

// LinkForRedirect implements store.RedirectReader.
func (s *Store) LinkForRedirect(ctx context.Context, ref link.Ref) (link.Link, error) {
	row := linkRow{Link: link.Link{Ref: ref}}
	l := &row.Link
	err := s.readRow(ctx, gocql.LocalQuorum, cql(`SELECT id, version, url, status, forward_query, starts_at, expires_at,
		custom, imported, disabled_by, deleted, owner, options FROM links WHERE domain = ? AND key = ?`, ref.Domain, ref.Key),
		(*blob16)(&l.ID), &l.Version, &l.URL, &l.Status, &l.ForwardQuery, &l.StartsAt, &l.ExpiresAt,
		&l.Custom, &l.Imported, (*string)(&l.Disabled), &l.Deleted, &l.Owner, &row.options)
	if err != nil {
		return link.Link{}, err
	}
	return row.toLink(), nil
}

// Link implements store.LinkReader.
func (s *Store) Link(ctx context.Context, ref link.Ref) (link.Link, error) {
	return s.readLink(ctx, gocql.LocalQuorum, ref)
}

// LinkFromAnyReplica implements store.RedirectReader.
func (s *Store) LinkFromAnyReplica(ctx context.Context, ref link.Ref) (link.Link, error) {
	return s.readLink(ctx, gocql.LocalOne, ref)
}

func (s *Store) readLink(ctx context.Context, level gocql.Consistency, ref link.Ref) (link.Link, error) {
	row := linkRow{Link: link.Link{Ref: ref}}
	err := s.readRow(ctx, level, cql(`SELECT `+linkColumns+` FROM links WHERE domain = ? AND key = ?`, ref.Domain, ref.Key), row.fields()...)
	if err != nil {
		return link.Link{}, err
	}
	return row.toLink(), nil
}

// linkRow is a link as it is scanned, before its options are decoded.
type linkRow struct {
	link.Link
	options string
}

// fields returns the destinations for scanning linkColumns, in the same order.
func (r *linkRow) fields() []any {
	l := &r.Link
	return []any{
		(*blob16)(&l.ID), &l.Version, (*blob16)(&l.WriteID), (*blob16)(&l.RequestDigest), &l.URL, &l.Title,
		&l.Tags, &l.Status, &l.ForwardQuery, &l.StartsAt, &l.ExpiresAt,
		&l.Custom, (*string)(&l.Disabled), &l.Deleted, &l.Owner, &l.CreatedBy, &l.CreatedAt, &l.UpdatedAt, &l.Imported, &l.ImportedClicks, &l.ListedAt,
		&r.options,
	}
}

func (r *linkRow) toLink() link.Link {
	// A link without tags may have an empty list or no cell. Both must read the same.
	if len(r.Tags) == 0 {
		r.Tags = nil
	}
	return r.WithStoredOptions(r.options)
}

// WalkLinks implements store.LinkWalker. It reads the table in token order. A token
// is the hash of a partition's key, which the default partitioner, Murmur3, spreads
// evenly over all int64s. So the last token also tells how much of the walk is done.
func (s *Store) WalkLinks(ctx context.Context, visit func(page []link.Link, done float64) error) error {
	type rowWithToken struct {
		linkRow
		token int64
	}
	fromToken := int64(math.MinInt64)
	for {
		query := cql(`SELECT `+linkColumns+`, domain, key, token(domain, key) FROM links WHERE token(domain, key) >= ? LIMIT ?`, fromToken, store.WalkPage)
		rows, err := readAll(ctx, s, query, func(iter *gocql.Iter, row *rowWithToken) bool {
			return iter.Scan(append(row.fields(), &row.Domain, &row.Key, &row.token)...)
		})
		if err != nil || len(rows) == 0 {
			return err
		}

		// Two keys can share a token, and the limit may have cut between them. So the
		// rows with the last token are left for the next page, which starts at that token.
		lastToken := rows[len(rows)-1].token
		isLastPage := len(rows) < store.WalkPage
		var page []link.Link
		for _, row := range rows {
			if isLastPage || row.token != lastToken {
				page = append(page, row.toLink())
			}
		}
		if len(page) == 0 {
			return fmt.Errorf("%d links share the token %d", len(rows), lastToken)
		}

		done := float64(lastToken)/(1<<64) + 0.5 // maps the range of int64 to 0..1
		if err := visit(page, done); err != nil {
			return err
		}
		if isLastPage {
			return nil
		}
		fromToken = lastToken
	}
}

// PutLink implements store.Links.
func (s *Store) PutLink(ctx context.Context, l link.Link) (stored link.Link, err error) {
	write, err := linkTransaction(l)
	if err != nil {
		return link.Link{}, err
	}
	if l.Version > 1 {
		if err := s.eraseSummary(ctx, l.Ref, l.Version); err != nil {
			return link.Link{}, err
		}
	}
	applied, err := s.transact(ctx, write)
	if err == nil && applied && l.Version > 1 {
		// The link is written, and a missing summary only costs a search one read.
		_ = s.RefreshSummaries(ctx, []link.Link{l})
	}
	if err != nil || applied {
		return l, err
	}
	err = waitForWinner(ctx, func(level gocql.Consistency) (sawWinner bool, err error) {
		stored, err = s.readLink(ctx, level, l.Ref)
		return stored.Version >= l.Version, err
	})
	return stored, err
}

// linkTransaction returns the statement that writes l if its row is at the version before.
func linkTransaction(l link.Link) (statement, error) {
	options, err := l.StoredOptions()
	if err != nil {
		return statement{}, err
	}
	isNew := l.Version == 1

	// Writing a null leaves a tombstone, so an update clears the tags with an empty
	// list. Times need no such care: gocql writes the zero time as an empty value.
	var tags any = append([]string{}, l.Tags...)
	if isNew && len(l.Tags) == 0 {
		tags = gocql.UnsetValue
	}
	values := []any{
		l.ID[:], l.Version, l.WriteID[:], l.RequestDigest[:], l.URL,
		omitZeroIf(isNew, l.Title),
		tags, l.Status,
		omitZeroIf(isNew, l.ForwardQuery),
		omitZeroIf(isNew, l.StartsAt),
		omitZeroIf(isNew, l.ExpiresAt),
		omitZeroIf(isNew, l.Custom),
		omitZeroIf(isNew, string(l.Disabled)),
		omitZeroIf(isNew, l.Deleted),
		l.Owner, l.CreatedBy, l.CreatedAt, l.UpdatedAt,
		omitZeroIf(isNew, l.Imported),
		omitZeroIf(isNew, l.ImportedClicks),
		omitZeroIf(isNew, l.ListedAt),
		omitZeroIf(isNew, options),
		l.Domain, l.Key,
	}
	if isNew {
		return cql(insertLink, values...), nil
	}
	return cql(updateLink, append(values, l.Version-1)...), nil
}

// omitZeroIf leaves a zero value out of a new row, where a missing cell reads as
// zero anyway. Half of a plain link's values are zero, and the server pays for each
// cell at every write and read. An update must write zeros, to replace the old values.
func omitZeroIf[T comparable](isNewRow bool, value T) any {
	var zero T
	if isNewRow && value == zero {
		return gocql.UnsetValue
	}
	return value
}
