package bulk

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"billet/creator/auth"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/transfer"
)

// This file decides whose an imported link is.

// maxOwnersCompared bounds the memory in which an import looks for names that differ only by case.
const maxOwnersCompared = 2 * account.MaxTokens

// ownerFor lets only an admin's file say whose a link is.
func (r *importRun) ownerFor(l link.Link) string {
	if !r.caller.IsAdmin() {
		return r.caller.Owner
	}
	return cmp.Or(r.options.Owner, strings.TrimSpace(l.Owner), r.caller.Owner)
}

// checkOwner refuses an owner for whom the caller may not make links.
func (r *importRun) checkOwner(owner string) (string, error) {
	owner = strings.TrimSpace(owner)
	if owner != r.caller.Owner && !r.caller.IsAdmin() {
		return "", link.Refuse(link.Forbidden, "owner", "only an admin may import for another owner")
	}
	return link.CheckName("owner", owner, auth.MaxOwnerLength)
}

func (r *importRun) loadOwners(ctx context.Context) (err error) {
	if r.caller.IsAdmin() {
		r.owners, err = r.Maker.Owners.InUse(ctx)
	}
	return err
}

// noteOnOwner returns a note the first time that a link's owner may come as a surprise, and otherwise "".
func (r *importRun) noteOnOwner(record transfer.Record) string {
	if record.Link == nil {
		return ""
	}
	named, owner := record.Link.Owner, r.ownerFor(record.Link.Link)
	if !r.caller.IsAdmin() {
		if r.toldOfOwners || named == "" || named == owner {
			return ""
		}
		r.toldOfOwners = true
		return fmt.Sprintf("the file names the owner %.100q, but only an admin may import for others, so all of its links belong to %q", named, owner)
	}
	if len(r.owners) >= maxOwnersCompared || link.CheckLength("owner", owner, auth.MaxOwnerLength) != nil {
		return ""
	}
	other, found := r.owners.LookAlike(owner)
	r.owners.Add(owner)
	if !found {
		return ""
	}
	return fmt.Sprintf("the owner %q on line %d differs only by case from %q, and neither will see the other's links", owner, record.Line, other)
}
