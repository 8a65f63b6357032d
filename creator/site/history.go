package site

import (
	"cmp"
	"context"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/internal/link"
	"billet/internal/store"
)

// History lets admins read the changes to tokens, domains, blocks and webhooks.
type History struct{ Store store.SiteHistory }

// Page returns some changes, newest first, and the cursor of the older ones, which is empty if there are none.
func (h *History) Page(ctx context.Context, caller auth.Principal, cursor string, limit int) (changes []store.SiteChange, next string, err error) {
	if err := caller.RequireAdmin(); err != nil {
		return nil, "", err
	}
	if limit = cmp.Or(limit, link.HistoryPage); limit < 1 || limit > link.MaxHistoryPage {
		return nil, "", link.Refuse(link.Invalid, "limit", "must be from 1 to %d, not %d", link.MaxHistoryPage, limit)
	}
	before := store.AfterEverySiteChange()
	if cursor != "" && before.UnmarshalText([]byte(cursor)) != nil {
		return nil, "", link.Refuse(link.Invalid, "cursor", "is not the next_cursor of a page")
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	if changes, err = h.Store.SiteChanges(ctx, before, limit+1); err != nil || len(changes) <= limit {
		return changes, "", err
	}
	last, err := changes[limit-1].ID.MarshalText()
	return changes[:limit], string(last), err
}
