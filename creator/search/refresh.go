package search

import (
	"context"
	"errors"
	"time"

	"billet/creator/admission"
	"billet/internal/link"
	"billet/internal/store"
)

// Creators from before schema 4 write no summaries. A link that one of them made
// gets its summary when a list first reads it. A link that one of them edits, during
// an upgrade, may have a summary that is now wrong, and a search would pass it by.
// So newer creators watch the notices for such edits.

// maxWaitingEdits is how many such edits may wait. Past that, a link's summary is
// mended when a list next shows the link.
const maxWaitingEdits = 20_000

// OlderEdits is a feed.Listener that collects the links which older creators have changed.
type OlderEdits chan link.Ref

// NewOlderEdits returns an empty collection.
func NewOlderEdits() OlderEdits { return make(OlderEdits, maxWaitingEdits) }

// Changed implements feed.Listener.
func (edits OlderEdits) Changed(notice link.Notice) {
	if !notice.SummaryStale {
		return
	}
	select {
	case edits <- link.ParseRef(notice.Name):
	default:
	}
}

// Missed implements feed.Listener. There is no telling which links were changed.
func (OlderEdits) Missed() {}

// KeepSummariesCurrent refreshes the summary of each link in edits, until ctx ends.
// It begins with the stored notices, since no newer creator may have been running.
func (x *Index) KeepSummariesCurrent(ctx context.Context, notices store.NoticeReader, edits OlderEdits) {
	now := time.Now()
	earlier, err := notices.Notices(ctx, now.Add(-store.NoticeLifetime), now, maxWaitingEdits)
	x.warnUnrefreshed(ctx, err)
	for _, notice := range earlier {
		edits.Changed(notice)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case ref := <-edits:
			x.refreshLink(ctx, ref)
		}
	}
}

func (x *Index) refreshLink(ctx context.Context, ref link.Ref) {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	l, err := x.store.Link(ctx, ref)
	if err != nil {
		x.warnUnrefreshed(ctx, err)
		return
	}
	x.refresh(ctx, []link.Link{l})
}

// refresh only logs a failure, because whoever has read the links can answer without it.
func (x *Index) refresh(ctx context.Context, links []link.Link) {
	if len(links) == 0 {
		return
	}
	if err := x.store.RefreshSummaries(ctx, links); err != nil {
		x.warnUnrefreshed(ctx, err)
		return
	}
	x.refreshed.Add(float64(len(links)))
}

func (x *Index) warnUnrefreshed(ctx context.Context, err error) {
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		x.log.Warn("cannot refresh the summaries that searches read", "error", err)
	}
}
