package reports

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/creator/search"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/missed"
	"billet/internal/store"
	"billet/internal/units"
)

// How many missed keys are listed.
const (
	DefaultMissedKeys = 100
	MaxMissedKeys     = 1000
)

// MissedKey is a key that visitors asked for, and that still leads to no link.
type MissedKey struct {
	link.Ref
	Visits int64
}

// MissedKeys returns those of the last days, most asked for first. With an empty host they are on any domain.
func (r *Reporter) MissedKeys(ctx context.Context, caller auth.Principal, host string, limit int) ([]MissedKey, error) {
	if err := caller.RequireAdmin(); err != nil {
		return nil, err
	}
	if limit = cmp.Or(limit, DefaultMissedKeys); limit < 1 || limit > MaxMissedKeys {
		return nil, link.Refuse(link.Invalid, "limit", "must be from 1 to %d, not %d", MaxMissedKeys, limit)
	}
	domain, err := r.Site.StoredDomain(host)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	visits, err := r.recentMisses(ctx)
	if err != nil {
		return nil, err
	}
	var candidates, keys []MissedKey
	for _, name := range missed.MostVisitedFirst(visits) {
		if ref := link.ParseRef(name); (host == "" || ref.Domain == domain) && r.Site.AllowDomain(ref.Domain) == nil {
			candidates = append(candidates, MissedKey{ref, visits[name]})
		}
	}
	// After an import, most of them may have links.
	for some := range slices.Chunk(candidates[:min(len(candidates), 5*MaxMissedKeys)], DefaultMissedKeys) {
		if some, err = r.stillMissing(ctx, some); err != nil {
			return nil, err
		}
		if keys = append(keys, some...); len(keys) >= limit {
			return keys[:limit], nil
		}
	}
	return keys, nil
}

func (r *Reporter) recentMisses(ctx context.Context) (store.Misses, error) {
	sum := store.Misses{}
	for daysAgo := range units.Day(store.MissedDays) {
		rows, err := r.Store.MissesOn(ctx, units.DayOf(time.Now())-daysAgo)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			for name, visits := range row {
				sum[name] += visits
			}
		}
	}
	return sum, nil
}

// stillMissing leaves out the keys that have got a link since.
func (r *Reporter) stillMissing(ctx context.Context, keys []MissedKey) ([]MissedKey, error) {
	left := make([]MissedKey, len(keys))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(store.ParallelReads)
	for i, key := range keys {
		reads.Go(func() error {
			reached, err := search.Reach(ctx, r.Store, key.Domain, link.EscapePath(key.Key))
			if !reached.Exists() {
				left[i] = key
			}
			return err
		})
	}
	err := reads.Wait()
	return slices.DeleteFunc(left, func(key MissedKey) bool { return key.Key == "" }), err
}

// AllMisses is every visit that ever led to no link, whatever it asked for. Only an admin is told, and anyone else gets zero.
func (r *Reporter) AllMisses(ctx context.Context, caller auth.Principal) (link.Count, error) {
	if !caller.IsAdmin() {
		return link.Count{}, nil
	}
	return r.Clicks.Total(ctx, clicks.MissesID())
}
