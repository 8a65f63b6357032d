package links

import (
	"context"
	"errors"
	"slices"

	"billet/internal/link"
	"billet/internal/store"
)

// KeySecret is the purpose under which the store keeps the secret that scrambles keys.
const KeySecret = "keys"

// TicketStore is what HighestTaken reads.
type TicketStore interface {
	store.LinkReader
	store.RecordReader
}

// HighestTaken returns the highest of some tickets whose key was already generated, or 0 if none was. It writes nothing.
func HighestTaken(ctx context.Context, s TicketStore, style KeyStyle, tickets []uint64) (highest uint64, err error) {
	secret, err := store.Secrets.Get(ctx, s, KeySecret)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return 0, err
	}
	var scrambler link.Scrambler
	copy(scrambler[:], secret.Value)
	tickets = slices.DeleteFunc(slices.Clone(tickets), func(ticket uint64) bool { return ticket > link.MaxTicket })
	refs := make([]link.Ref, len(tickets))
	for i, ticket := range tickets {
		refs[i].Key = style.keyOf(ticket, scrambler)
	}
	holders, err := s.LinksAt(ctx, refs)
	for i, holder := range holders {
		if holder.Key != "" && !holder.Custom {
			highest = max(highest, tickets[i])
		}
	}
	return highest, err
}

func (style KeyStyle) keyOf(ticket uint64, scrambler link.Scrambler) string {
	if style == Scrambled {
		return scrambler.Key(ticket)
	}
	return link.Base62(ticket, 1)
}
