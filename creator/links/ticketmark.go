package links

import (
	"context"
	"sync/atomic"

	"billet/internal/link"
	"billet/internal/store"
)

// ticketMark keeps, in the store of the links, a number that is above every ticket in use. The used tickets have gaps, so
// without it a counter that was restored from an old copy would be raised into a gap, and meet used tickets again later.
//
// It only saves collisions. So if the store fails, no create does.
type ticketMark struct {
	store  store.Records
	stored atomic.Uint64 // as far as this creator knows
}

type markRecord struct {
	Above uint64 `json:"above"`
}

func (markRecord) Name() string { return "highest" }

const ticketMarks store.Set[markRecord] = "ticket mark"

// note writes the mark well ahead of a ticket that has passed it, and so writes ever more seldom.
func (m *ticketMark) note(ctx context.Context, ticket uint64) {
	known, next := m.stored.Load(), min(ticket+max(firstRaiseStep, ticket/64), link.MaxTicket)
	if ticket <= known || !m.stored.CompareAndSwap(known, next) {
		return
	}
	_, _ = ticketMarks.AddOrUpdate(ctx, m.store, markRecord{next}, func(r markRecord) (markRecord, error) { return markRecord{max(r.Above, next)}, nil })
}

// read returns 0 if there is no mark, or the store fails.
func (m *ticketMark) read(ctx context.Context) uint64 {
	mark, _ := ticketMarks.Get(ctx, m.store, markRecord{}.Name())
	return mark.Above
}
