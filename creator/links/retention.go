package links

import (
	"context"
	"time"

	"billet/creator/audit"
	"billet/internal/link"
)

// expiryCountedFrom is the expiry that l gets from a request that names none. It is zero for never.
func (m *Maker) expiryCountedFrom(asked time.Time, l link.Link) time.Time {
	// A link that starts later still gets its whole life, as far as RFC 3339 can write.
	start := link.FromMillis(max(asked.UnixMilli(), l.Window().Starts))
	end := m.Retention.After(start)
	if m.Retention.IsZero() || end.Year() > 9999 {
		return time.Time{}
	}
	return end
}

// HasDefaultExpiry reports whether l's expiry comes from the retention, at its
// creation or its renewal, rather than from a person.
func (m *Maker) HasDefaultExpiry(l link.Link) bool {
	return l.ExpiresAt.Equal(m.expiryCountedFrom(l.CreatedAt, l)) || l.ExpiresAt.Equal(m.expiryCountedFrom(l.UpdatedAt, l))
}

// needsRenewal is true once a reused link has used up half of the life that the retention gave it.
func (c *creation) needsRenewal(l link.Link, now time.Time) bool {
	if c.Retention.IsZero() || !c.req.ExpiresAt.IsZero() || !c.isSatisfiedBy(l) || l.ExpiresAt.IsZero() || !c.HasDefaultExpiry(l) {
		return false
	}
	return l.ExpiresAt.Sub(now) < c.Retention.After(now).Sub(now)/2
}

// renew gives a reused link a whole new life if it needs one. Whoever asks for a
// link today expects it to last, and must get the same link as before.
func (c *creation) renew(ctx context.Context, l link.Link) (link.Link, error) {
	now := link.Now()
	if !c.needsRenewal(l, now) {
		return l, nil
	}
	err := c.rowLocks.Do(ctx, linkLockName(l.Ref), func(bool) error {
		current, err := c.Store.Link(ctx, l.Ref)
		if err != nil || current.ID != l.ID {
			return err
		}
		for l = current; c.needsRenewal(l, now); {
			next := l.NextVersion(link.NewID())
			next.ExpiresAt = c.expiryCountedFrom(next.UpdatedAt, l)
			next.Change = changeBy(c.caller, link.ActionUpdated, next)
			if l, err = c.Store.Commit(ctx, l, next); err != nil {
				return err
			}
			if l.WriteID == next.WriteID {
				c.Audit.Link(ctx, c.caller.Actor(), audit.LinkEdited, l)
			}
		}
		return nil
	})
	return l, err
}
