package bulk

import (
	"cmp"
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
//
// The file may be older than the link. So it changes no password, which no history could bring back, and ends no admin's disabling.
func (r *importRun) updateToMatch(ctx context.Context, j *job, wanted, stored link.Link) error {
	keepExactTime(&wanted.StartsAt, stored.StartsAt)
	keepExactTime(&wanted.ExpiresAt, stored.ExpiresAt)
	patch := links.Patch{Values: wanted.Settings}
	patch.Fields = slices.DeleteFunc(stored.Differences(wanted.Settings), func(name string) bool {
		return name == "password_hash" || !slices.Contains(j.Link.Given, name)
	})
	changes := slices.Clone(patch.Fields)
	switch disabled := wanted.Disabled != link.Enabled; {
	case !slices.Contains(j.Link.Given, "disabled") || disabled == (stored.Disabled != link.Enabled):
	case stored.Disabled == link.DisabledByAdmin:
		j.Warning = "an admin disabled this link, and it stays so"
	default:
		patch.Disabled, changes = &disabled, append(changes, "disabled")
	}
	if len(changes) == 0 {
		return nil
	}
	// An import puts the links of a host that it does not know on the default domain, where this key may be an unrelated link's.
	if j.host != "" && j.host != cmp.Or(stored.Domain, r.Site.Base.Host()) {
		return link.Refuse(link.Invalid, "domain", "%s is not one of this Billet's domains, so %s is left as it is", j.host, r.Site.Base.ShortURL(stored.Ref))
	}
	changed, err := r.Editor.Alter(ctx, r.caller, stored, links.Alteration{Patch: patch, DryRun: r.options.DryRun})
	if changed {
		j.Updated = changes
	}
	return err
}

// updateOnly is the work on a row whose target no new link may have. A link that has it already can still be edited otherwise.
func (r *importRun) updateOnly(ctx context.Context, j *job, imported *links.Import, targetRefusal error) error {
	stored, err := imported.Existing(ctx)
	if err != nil || !stored.Exists() {
		return cmp.Or(err, targetRefusal)
	}
	return r.reconcile(ctx, j, imported.Link, stored)
}

// keepExactTime undoes what a spreadsheet does to a time that nobody edited: it drops the fraction, or the seconds.
func keepExactTime(inFile *time.Time, stored time.Time) {
	if inFile.Equal(stored.Truncate(time.Second)) || inFile.Equal(stored.Truncate(time.Minute)) {
		*inFile = stored
	}
}
