package reports

import (
	"context"
	"slices"
	"time"

	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store"
)

// fairSplits judges a link's splits by only the hours in which their variants were treated alike. Otherwise one that
// had clicks before conversions were tracked, or before another got a new URL, would seem to convert badly.
func (r *Reporter) fairSplits(ctx context.Context, l link.Link, whole clicks.Stats, asked clicks.Range) ([]clicks.SplitResult, error) {
	if whole.Splits == nil {
		return nil, nil
	}
	changedAt, err := r.lastChangeOfSplits(ctx, l, whole.From)
	if err != nil || !changedAt.After(whole.First) || !changedAt.Before(whole.To) {
		return whole.Splits, err
	}
	// Clicks are kept by the hour, and this one may have some from before.
	asked.From = changedAt.Truncate(time.Hour).Add(time.Hour)
	if !asked.From.Before(whole.To) || asked.From.After(time.Now()) {
		return clicks.SplitsWithoutClicks(l), nil
	}
	stats, err := r.Clicks.Stats(ctx, l, asked)
	return stats.Splits, err
}

// lastChangeOfSplits is zero if there was none since a time.
func (r *Reporter) lastChangeOfSplits(ctx context.Context, l link.Link, since time.Time) (time.Time, error) {
	matters := func(name string) bool { return name == "split" || name == "rules" || name == "track_conversions" }
	isRecentEdit := func(v link.Revision) bool { return v.Action != link.ActionCreated && v.At.After(since) }
	later := l.Revision()
	if !isRecentEdit(later) {
		return time.Time{}, nil
	}
	for earlier, err := range store.VersionsBefore(ctx, r.Store, l, l.Version, 1) {
		if err != nil {
			return time.Time{}, err
		}
		// Once tracking is off, the test is over, and its result stands.
		if later.Settings.TrackConversions && slices.ContainsFunc(earlier.Settings.Differences(later.Settings), matters) {
			return later.At, nil
		}
		if later = earlier; !isRecentEdit(later) {
			break
		}
	}
	return time.Time{}, nil
}
