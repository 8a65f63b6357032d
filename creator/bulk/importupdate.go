package bulk

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"billet/creator/links"
	"billet/internal/link"
)

// This file edits a link that is already there to match its row, in an import that asks for that.

// checkNoRivalRow refuses a row whose key an earlier row gives other settings. Otherwise each run would change the link twice.
func (r *importRun) checkNoRivalRow(j *job, wanted link.Link) error {
	content, err := json.Marshal(wanted.Revision().Settings)
	if _, same := r.rowsByKey.add(j.name, link.DigestOf(string(content), string(wanted.Disabled))); !same {
		return link.Refuse(link.Invalid, "key", "%q is on an earlier row too, with other settings; that row counts", wanted.Key)
	}
	return err
}

// updateToMatch changes only what the file has a column for. An empty cell there clears its setting.
func (r *importRun) updateToMatch(ctx context.Context, j *job, wanted, stored link.Link) (err error) {
	keepExactTime(&wanted.StartsAt, stored.StartsAt)
	keepExactTime(&wanted.ExpiresAt, stored.ExpiresAt)
	patch := links.Patch{Values: wanted.Settings}
	patch.Fields = slices.DeleteFunc(stored.Differences(wanted.Settings), func(name string) bool { return !slices.Contains(j.Link.Given, name) })
	// An admin's file that says what is already so must not lock the owner out.
	if disabled := wanted.Disabled != link.Enabled; slices.Contains(j.Link.Given, "disabled") && disabled != (stored.Disabled != link.Enabled) {
		patch.Disabled = &disabled
	}
	if alteration := (links.Alteration{Patch: patch, DryRun: r.options.DryRun}); !alteration.IsEmpty() {
		j.Updated, err = r.Editor.Alter(ctx, r.caller, stored, alteration)
	}
	return err
}

// keepExactTime undoes what a spreadsheet does to a time that nobody edited: it drops the fraction, or the seconds.
func keepExactTime(inFile *time.Time, stored time.Time) {
	if inFile.Equal(stored.Truncate(time.Second)) || inFile.Equal(stored.Truncate(time.Minute)) {
		*inFile = stored
	}
}
