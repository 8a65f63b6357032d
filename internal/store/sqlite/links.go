package sqlite

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

const (
	linkColumns = `domain, key, id, version, stamp, request, url, title, tags, status, forward_query, starts_at, expires_at,
		custom, disabled_by, deleted, owner, created_by, created_at, updated_at, imported, imported_clicks, listed_at, options`
	selectLink  = `SELECT ` + linkColumns + ` FROM links WHERE domain = ? AND key = ?`
	selectClaim = `SELECT version, request, key, link_id, settled, expires_at FROM claims
		WHERE name = ? AND (expires_at = 0 OR expires_at > ?)`
)

// LinkForRedirect implements store.Reader.
func (s *Store) LinkForRedirect(ctx context.Context, ref link.Ref) (link.Link, error) {
	return s.Link(ctx, ref)
}

// Link implements store.Store.
func (s *Store) Link(ctx context.Context, ref link.Ref) (link.Link, error) {
	return scanLink(s.reads.row(ctx, selectLink, ref.Domain, ref.Key))
}

// LinkFromAnyReplica implements store.Reader. The file is the only replica.
func (s *Store) LinkFromAnyReplica(ctx context.Context, ref link.Ref) (link.Link, error) {
	return s.Link(ctx, ref)
}

func scanLink(scan scanner) (l link.Link, err error) {
	var options string
	err = scan(&l.Domain, &l.Key, (*blob16)(&l.ID), &l.Version, (*blob16)(&l.WriteID), (*blob16)(&l.RequestDigest), &l.URL, &l.Title,
		(*jsonList)(&l.Tags), &l.Status, &l.ForwardQuery, (*millis)(&l.StartsAt), (*millis)(&l.ExpiresAt),
		&l.Custom, &l.Disabled, &l.Deleted, &l.Owner, &l.CreatedBy, (*millis)(&l.CreatedAt), (*millis)(&l.UpdatedAt),
		&l.Imported, &l.ImportedClicks, (*millis)(&l.ListedAt), &options)
	if err != nil {
		return link.Link{}, notFound(err)
	}
	return l.WithStoredOptions(options), nil
}

// WalkLinks implements store.Store. It holds no snapshot, which would keep the
// log from being folded into the file for as long as visit takes.
func (s *Store) WalkLinks(ctx context.Context, visit func(page []link.Link, done float64) error) error {
	var total, seen int
	if err := s.reads.row(ctx, `SELECT count(*) FROM links`)(&total); err != nil {
		return err
	}
	for after := (link.Ref{}); ; {
		rows, err := s.reads.query(ctx, `SELECT `+linkColumns+` FROM links WHERE (domain, key) > (?, ?) ORDER BY domain, key LIMIT ?`,
			after.Domain, after.Key, store.WalkPage)
		if err != nil {
			return err
		}
		page, err := collect(rows, func(l *link.Link) (err error) {
			*l, err = scanLink(rows.Scan)
			return err
		})
		if err != nil || len(page) == 0 {
			return err
		}
		after, seen = page[len(page)-1].Ref, seen+len(page)
		if err := visit(page, float64(seen)/float64(max(seen, total))); err != nil {
			return err
		}
	}
}

// PutLink implements store.Store.
func (s *Store) PutLink(ctx context.Context, l link.Link) (held link.Link, err error) {
	options, err := l.StoredOptions()
	if err != nil {
		return held, err
	}
	tags, err := json.Marshal(l.Tags)
	if err != nil {
		return held, err
	}
	const row = ` INTO links (` + linkColumns + `) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)`
	values := []any{
		l.Domain, l.Key, l.ID[:], l.Version, l.WriteID[:], l.RequestDigest[:], l.URL, l.Title,
		string(tags), l.Status, l.ForwardQuery, link.Millis(l.StartsAt), link.Millis(l.ExpiresAt),
		l.Custom, string(l.Disabled), l.Deleted, l.Owner, l.CreatedBy, link.Millis(l.CreatedAt), link.Millis(l.UpdatedAt),
		l.Imported, l.ImportedClicks, link.Millis(l.ListedAt), options,
	}
	err = s.write(ctx, func(tx *transaction) (err error) {
		if held = l; l.Version == 1 {
			if added, err := tx.Insert(`INSERT`+row+` ON CONFLICT DO NOTHING`, values...); added || err != nil {
				return err
			}
		}
		held, err = scanLink(tx.Row(selectLink, l.Domain, l.Key))
		if errors.Is(err, store.ErrNotFound) {
			err = nil
		}
		if err != nil || held.Version != l.Version-1 {
			return err
		}
		held = l
		return tx.Exec(`REPLACE`+row, values...)
	})
	if err == nil && held.Version == 0 {
		err = store.ErrNotFound
	}
	return held, err
}

// Claim implements store.Store.
func (s *Store) Claim(ctx context.Context, name link.Digest) (link.Claim, error) {
	return scanClaim(name, s.reads.row(ctx, selectClaim, name[:], time.Now().UnixMilli()))
}

func scanClaim(name link.Digest, scan scanner) (link.Claim, error) {
	c := link.Claim{Name: name}
	err := scan(&c.Version, (*blob16)(&c.RequestDigest), &c.Key, (*blob16)(&c.LinkID), &c.Settled, (*millis)(&c.ExpiresAt))
	if err != nil {
		return link.Claim{}, notFound(err)
	}
	return c, nil
}

// PutClaim implements store.Store.
func (s *Store) PutClaim(ctx context.Context, c link.Claim) (held link.Claim, err error) {
	const row = ` INTO claims (name, version, request, key, link_id, settled, expires_at) VALUES (?,?,?,?,?,?,?)`
	values := []any{c.Name[:], c.Version, c.RequestDigest[:], c.Key, c.LinkID[:], c.Settled, link.Millis(c.ExpiresAt)}
	err = s.write(ctx, func(tx *transaction) (err error) {
		if held = c; c.Version == 1 && c.ExpiresAt.IsZero() {
			if added, err := tx.Insert(`INSERT`+row+` ON CONFLICT DO NOTHING`, values...); added || err != nil {
				return err
			}
		}
		now := time.Now().UnixMilli()
		held, err = scanClaim(c.Name, tx.Row(selectClaim, c.Name[:], now))
		if errors.Is(err, store.ErrNotFound) {
			err = nil
		}
		if err != nil || held.Version != c.Version-1 {
			return err
		}
		held = c
		err = tx.Exec(`REPLACE`+row, values...)
		if err == nil && !c.ExpiresAt.IsZero() {
			// Each claim that will expire clears away a few that have.
			err = tx.Exec(`DELETE FROM claims WHERE name IN
				(SELECT name FROM claims WHERE expires_at > 0 AND expires_at <= ? LIMIT 8)`, now)
		}
		return err
	})
	if err == nil && held.Version == 0 {
		err = store.ErrNotFound
	}
	return held, err
}
