package cassandra

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/link"
	"billet/internal/store"
)

const (
	linkColumns = "id, version, stamp, request, url, title, tags, status, forward_query, starts_at, expires_at, " +
		"custom, disabled_by, deleted, owner, created_by, created_at, updated_at, imported, imported_clicks, listed_at, options"
	claimColumns = "version, request, key, link_id, settled, expires_at"
)

// An insert costs the server less than an update on condition of a null version.
var (
	insertLink  = insertion("links", linkColumns+", domain, key")
	updateLink  = `UPDATE links SET ` + assignments(linkColumns) + ` WHERE domain = ? AND key = ? IF version = ?`
	insertClaim = insertion("claims", claimColumns+", name")
	updateClaim = `UPDATE claims USING TTL ? SET ` + assignments(claimColumns) + ` WHERE name = ? IF version = ?`
)

func insertion(table, columns string) string {
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s) IF NOT EXISTS", table, columns, strings.Repeat(",?", strings.Count(columns, ",")))
}

// assignments turns "a, b" into "a = ?, b = ?".
func assignments(columns string) string { return strings.ReplaceAll(columns, ",", " = ?,") + " = ?" }

// LinkForRedirect implements store.Reader.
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
	return row.link(), nil
}

// Link implements store.Store.
func (s *Store) Link(ctx context.Context, ref link.Ref) (link.Link, error) {
	return s.link(ctx, gocql.LocalQuorum, ref)
}

// LinkFromAnyReplica implements store.Reader.
func (s *Store) LinkFromAnyReplica(ctx context.Context, ref link.Ref) (link.Link, error) {
	return s.link(ctx, gocql.LocalOne, ref)
}

func (s *Store) link(ctx context.Context, level gocql.Consistency, ref link.Ref) (link.Link, error) {
	row := linkRow{Link: link.Link{Ref: ref}}
	err := s.readRow(ctx, level, cql(`SELECT `+linkColumns+` FROM links WHERE domain = ? AND key = ?`, ref.Domain, ref.Key), row.fields()...)
	if err != nil {
		return link.Link{}, err
	}
	return row.link(), nil
}

// linkRow is a link as it is scanned, before its options are decoded.
type linkRow struct {
	link.Link
	options string
}

// fields is where linkColumns are scanned to.
func (r *linkRow) fields() []any {
	l := &r.Link
	return []any{
		(*blob16)(&l.ID), &l.Version, (*blob16)(&l.WriteID), (*blob16)(&l.RequestDigest), &l.URL, &l.Title,
		&l.Tags, &l.Status, &l.ForwardQuery, &l.StartsAt, &l.ExpiresAt,
		&l.Custom, (*string)(&l.Disabled), &l.Deleted, &l.Owner, &l.CreatedBy, &l.CreatedAt, &l.UpdatedAt, &l.Imported, &l.ImportedClicks, &l.ListedAt,
		&r.options,
	}
}

func (r *linkRow) link() link.Link {
	// An empty list of tags must read as a missing one does.
	if len(r.Tags) == 0 {
		r.Tags = nil
	}
	return r.WithStoredOptions(r.options)
}

// WalkLinks implements store.Store. It goes round the ring of the default
// partitioner, Murmur3, whose tokens also tell how far it has come.
func (s *Store) WalkLinks(ctx context.Context, visit func(page []link.Link, done float64) error) error {
	type row struct {
		linkRow
		token int64
	}
	for from := int64(math.MinInt64); ; {
		rows, err := readAll(ctx, s,
			cql(`SELECT `+linkColumns+`, domain, key, token(domain, key) FROM links WHERE token(domain, key) >= ? LIMIT ?`, from, store.WalkPage),
			func(iter *gocql.Iter, r *row) bool {
				return iter.Scan(append(r.fields(), &r.Domain, &r.Key, &r.token)...)
			})
		if err != nil || len(rows) == 0 {
			return err
		}
		// Two keys can share a token, so the last token's rows are left to the next page.
		from = rows[len(rows)-1].token
		last := len(rows) < store.WalkPage
		var page []link.Link
		for _, r := range rows {
			if last || r.token != from {
				page = append(page, r.link())
			}
		}
		if len(page) == 0 {
			return fmt.Errorf("%d links share the token %d", len(rows), from)
		}
		if err := visit(page, float64(from)/(1<<64)+0.5); err != nil || last {
			return err
		}
	}
}

// PutLink implements store.Store.
func (s *Store) PutLink(ctx context.Context, l link.Link) (held link.Link, err error) {
	options, err := l.StoredOptions()
	if err != nil {
		return link.Link{}, err
	}
	// A null would be a tombstone, so no tags are an empty list. gocql writes
	// the zero time as an empty value.
	first := l.Version == 1
	st := cql(insertLink,
		l.ID[:], l.Version, l.WriteID[:], l.RequestDigest[:], l.URL, cell(first, l.Title),
		unsetIf(first && len(l.Tags) == 0, append([]string{}, l.Tags...)), l.Status, cell(first, l.ForwardQuery), cell(first, l.StartsAt), cell(first, l.ExpiresAt),
		cell(first, l.Custom), cell(first, string(l.Disabled)), cell(first, l.Deleted), l.Owner, l.CreatedBy, l.CreatedAt, l.UpdatedAt,
		cell(first, l.Imported), cell(first, l.ImportedClicks), cell(first, l.ListedAt), cell(first, options),
		l.Domain, l.Key)
	if !first {
		st = cql(updateLink, append(st.values, l.Version-1)...)
	}
	applied, err := s.transact(ctx, st)
	if err != nil || applied {
		return l, err
	}
	err = confirm(ctx, func(level gocql.Consistency) (seen bool, err error) {
		held, err = s.link(ctx, level, l.Ref)
		return held.Version >= l.Version, err
	})
	return held, err
}

// cell leaves a zero out of a new row, where a missing cell reads the same. Half
// of a plain link's are zero, and the server pays for each at every write and read.
func cell[T comparable](newRow bool, value T) any {
	var zero T
	return unsetIf(newRow && value == zero, value)
}

func unsetIf[T any](unset bool, value T) any {
	if unset {
		return gocql.UnsetValue
	}
	return value
}

// versionBefore is the condition of a put. A row that is absent has a null version.
func versionBefore(version int64) *int64 {
	if version == 1 {
		return nil
	}
	return new(version - 1)
}

// Claim implements store.Store.
func (s *Store) Claim(ctx context.Context, name link.Digest) (link.Claim, error) {
	return s.claim(ctx, gocql.LocalQuorum, name)
}

func (s *Store) claim(ctx context.Context, level gocql.Consistency, name link.Digest) (link.Claim, error) {
	c := link.Claim{Name: name}
	err := s.readRow(ctx, level, cql(`SELECT `+claimColumns+` FROM claims WHERE name = ?`, name[:]),
		&c.Version, (*blob16)(&c.RequestDigest), &c.Key, (*blob16)(&c.LinkID), &c.Settled, &c.ExpiresAt)
	if err != nil {
		return link.Claim{}, err
	}
	return c, nil
}

// PutClaim implements store.Store.
func (s *Store) PutClaim(ctx context.Context, c link.Claim) (held link.Claim, err error) {
	ttl := 0 // for ever
	if !c.ExpiresAt.IsZero() {
		// A TTL counts from the start of the current second.
		ttl = max(1, int(math.Ceil(time.Until(c.ExpiresAt).Seconds()))+1)
	}
	st := cql(insertClaim, c.Version, c.RequestDigest[:], c.Key, c.LinkID[:], c.Settled, c.ExpiresAt, c.Name[:])
	// An inserted row has a TTL of its own, and could outlive the cells of a later update.
	if c.Version > 1 || ttl > 0 {
		st = cql(updateClaim, slices.Concat([]any{ttl}, st.values, []any{versionBefore(c.Version)})...)
	}
	applied, err := s.transact(ctx, st)
	if err != nil || applied {
		return c, err
	}
	err = confirm(ctx, func(level gocql.Consistency) (seen bool, err error) {
		held, err = s.claim(ctx, level, c.Name)
		return held.Version >= c.Version, err
	})
	return held, err
}
