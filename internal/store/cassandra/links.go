package cassandra

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/gocql/gocql"

	"billet/internal/link"
)

const (
	linkColumns = "id, version, stamp, request, url, title, tags, status, forward_query, starts_at, expires_at, " +
		"custom, disabled_by, deleted, owner, created_by, created_at, updated_at"
	claimColumns = "version, request, key, link_id, settled, expires_at"
)

// assignments turns "a, b" into "a = ?, b = ?".
func assignments(columns string) string { return strings.ReplaceAll(columns, ",", " = ?,") + " = ?" }

// Link implements store.Reader.
func (s *Store) Link(ctx context.Context, ref link.Ref) (link.Link, error) {
	return s.link(ctx, gocql.LocalQuorum, ref)
}

// LinkFromAnyReplica implements store.Reader.
func (s *Store) LinkFromAnyReplica(ctx context.Context, ref link.Ref) (link.Link, error) {
	return s.link(ctx, gocql.LocalOne, ref)
}

func (s *Store) link(ctx context.Context, level gocql.Consistency, ref link.Ref) (link.Link, error) {
	l := link.Link{Ref: ref}
	err := s.readRow(ctx, level, cql(`SELECT `+linkColumns+` FROM links WHERE domain = ? AND key = ?`, ref.Domain, ref.Key),
		(*blob16)(&l.ID), &l.Version, (*blob16)(&l.Stamp), (*blob16)(&l.Request), &l.URL, &l.Title,
		&l.Tags, &l.Status, &l.ForwardQuery, &l.StartsAt, &l.ExpiresAt,
		&l.Custom, (*string)(&l.Disabled), &l.Deleted, &l.Owner, &l.CreatedBy, &l.CreatedAt, &l.UpdatedAt)
	if err != nil {
		return link.Link{}, err
	}
	if len(l.Tags) == 0 {
		l.Tags = nil
	}
	return l, nil
}

// PutLink implements store.Store.
func (s *Store) PutLink(ctx context.Context, l link.Link) (held link.Link, err error) {
	// A null would be a tombstone, so no tags are an empty list. gocql writes
	// the zero time as an empty value.
	applied, err := s.transact(ctx, cql(`UPDATE links SET `+assignments(linkColumns)+` WHERE domain = ? AND key = ? IF version = ?`,
		l.ID[:], l.Version, l.Stamp[:], l.Request[:], l.URL, l.Title,
		append([]string{}, l.Tags...), l.Status, l.ForwardQuery, l.StartsAt, l.ExpiresAt,
		l.Custom, string(l.Disabled), l.Deleted, l.Owner, l.CreatedBy, l.CreatedAt, l.UpdatedAt,
		l.Domain, l.Key, versionBefore(l.Version)))
	if err != nil || applied {
		return l, err
	}
	err = confirm(ctx, func(level gocql.Consistency) (seen bool, err error) {
		held, err = s.link(ctx, level, l.Ref)
		return held.Version >= l.Version, err
	})
	return held, err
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
		&c.Version, (*blob16)(&c.Request), &c.Key, (*blob16)(&c.LinkID), &c.Settled, &c.ExpiresAt)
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
	applied, err := s.transact(ctx, cql(`UPDATE claims USING TTL ? SET `+assignments(claimColumns)+` WHERE name = ? IF version = ?`,
		ttl, c.Version, c.Request[:], c.Key, c.LinkID[:], c.Settled, c.ExpiresAt, c.Name[:], versionBefore(c.Version)))
	if err != nil || applied {
		return c, err
	}
	err = confirm(ctx, func(level gocql.Consistency) (seen bool, err error) {
		held, err = s.claim(ctx, level, c.Name)
		return held.Version >= c.Version, err
	})
	return held, err
}
