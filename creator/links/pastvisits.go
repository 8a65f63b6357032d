package links

import (
	"context"

	"billet/internal/link"
)

// spendPastVisits counts all the visits that a link has had towards its limit, unless more are counted already.
func (e *Editor) spendPastVisits(ctx context.Context, l link.Link) error {
	past, err := e.Clicks.Count(ctx, l)
	if err != nil {
		return err
	}
	count, err := e.Store.VisitCount(ctx, l.ID)
	// A write loses only to a redirector that raised the count, so this ends.
	for err == nil && count.Spent < past.Visits() {
		count, err = e.Store.PutVisitCount(ctx, link.VisitCount{Link: l.ID, Spent: past.Visits(), Receipts: count.Receipts}, count.Spent)
	}
	return err
}
