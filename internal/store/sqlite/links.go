package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

const (
	linkColumns = `id, version, stamp, request, url, title, tags, status, forward_query, starts_at, expires_at,
		custom, disabled_by, deleted, owner, created_by, created_at, updated_at`
	selectLink  = `SELECT ` + linkColumns + ` FROM links WHERE domain = ? AND key = ?`
	selectClaim = `SELECT version, request, key, link_id, settled, expires_at FROM claims
		WHERE name = ? AND (expires_at = 0 OR expires_at > ?)`
)

// Link implements store.Reader.
func (s *Store) Link(ctx context.Context, ref link.Ref) (link.Link, error) {
	return scanLink(ref, s.readers.QueryRowContext(ctx, selectLink, ref.Domain, ref.Key))
}

// LinkFromAnyReplica implements store.Reader. The file is the only replica.
func (s *Store) LinkFromAnyReplica(ctx context.Context, ref link.Ref) (link.Link, error) {
	return s.Link(ctx, ref)
}

func scanLink(ref link.Ref, row *sql.Row) (link.Link, error) {
	l := link.Link{Ref: ref}
	err := row.Scan((*blob16)(&l.ID), &l.Version, (*blob16)(&l.Stamp), (*blob16)(&l.Request), &l.URL, &l.Title,
		(*jsonList)(&l.Tags), &l.Status, &l.ForwardQuery, (*millis)(&l.StartsAt), (*millis)(&l.ExpiresAt),
		&l.Custom, &l.Disabled, &l.Deleted, &l.Owner, &l.CreatedBy, (*millis)(&l.CreatedAt), (*millis)(&l.UpdatedAt))
	if err != nil {
		return link.Link{}, notFound(err)
	}
	return l, nil
}

// PutLink implements store.Store.
func (s *Store) PutLink(ctx context.Context, l link.Link) (held link.Link, err error) {
	tags, err := json.Marshal(l.Tags)
	if err != nil {
		return held, err
	}
	err = s.write(ctx, func(tx *sql.Tx) (err error) {
		held, err = scanLink(l.Ref, tx.QueryRow(selectLink, l.Domain, l.Key))
		if errors.Is(err, store.ErrNotFound) {
			err = nil
		}
		if err != nil || held.Version != l.Version-1 {
			return err
		}
		held = l
		_, err = tx.Exec(`REPLACE INTO links (domain, key, `+linkColumns+`) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)`,
			l.Domain, l.Key, l.ID[:], l.Version, l.Stamp[:], l.Request[:], l.URL, l.Title,
			string(tags), l.Status, l.ForwardQuery, link.Millis(l.StartsAt), link.Millis(l.ExpiresAt),
			l.Custom, l.Disabled, l.Deleted, l.Owner, l.CreatedBy, link.Millis(l.CreatedAt), link.Millis(l.UpdatedAt))
		return err
	})
	if err == nil && held.Version == 0 {
		err = store.ErrNotFound
	}
	return held, err
}

// Claim implements store.Store.
func (s *Store) Claim(ctx context.Context, name link.Digest) (link.Claim, error) {
	return scanClaim(name, s.readers.QueryRowContext(ctx, selectClaim, name[:], time.Now().UnixMilli()))
}

func scanClaim(name link.Digest, row *sql.Row) (link.Claim, error) {
	c := link.Claim{Name: name}
	err := row.Scan(&c.Version, (*blob16)(&c.Request), &c.Key, (*blob16)(&c.LinkID), &c.Settled, (*millis)(&c.ExpiresAt))
	if err != nil {
		return link.Claim{}, notFound(err)
	}
	return c, nil
}

// PutClaim implements store.Store.
func (s *Store) PutClaim(ctx context.Context, c link.Claim) (held link.Claim, err error) {
	err = s.write(ctx, func(tx *sql.Tx) (err error) {
		now := time.Now().UnixMilli()
		held, err = scanClaim(c.Name, tx.QueryRow(selectClaim, c.Name[:], now))
		if errors.Is(err, store.ErrNotFound) {
			err = nil
		}
		if err != nil || held.Version != c.Version-1 {
			return err
		}
		held = c
		_, err = tx.Exec(`REPLACE INTO claims (name, version, request, key, link_id, settled, expires_at) VALUES (?,?,?,?,?,?,?)`,
			c.Name[:], c.Version, c.Request[:], c.Key, c.LinkID[:], c.Settled, link.Millis(c.ExpiresAt))
		if err == nil && !c.ExpiresAt.IsZero() {
			// Each claim that will expire clears away a few that have.
			_, err = tx.Exec(`DELETE FROM claims WHERE name IN
				(SELECT name FROM claims WHERE expires_at > 0 AND expires_at <= ? LIMIT 8)`, now)
		}
		return err
	})
	if err == nil && held.Version == 0 {
		err = store.ErrNotFound
	}
	return held, err
}
