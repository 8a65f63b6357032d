package bulk

import (
	"cmp"
	"context"
	"slices"

	"billet/creator/auth"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/transfer"
)

// This file takes a link's history of changes out to a file, and back in.

// revisionsOf returns as many of l's newest versions as a file has room for, oldest first.
func revisionsOf(ctx context.Context, s store.History, caller auth.Principal, l link.Link) ([]link.Revision, error) {
	const pageSize, lineOverhead = 100, 1000 // a line also has its type and its link's name
	if l.IsPurged() {
		return nil, nil
	}
	revisions := []link.Revision{l.Revision()}
	room := transfer.MaxRevisionBytes - transfer.MaxRow
	for more := l.Version > 1; more; {
		page, err := links.RevisionsFrom(ctx, s, caller, l, revisions[len(revisions)-1].Version-1, pageSize)
		if err != nil {
			return nil, err
		}
		for _, r := range page {
			if room -= len(store.EncodeRow(r)) + lineOverhead; room > 0 {
				revisions = append(revisions, r)
			}
		}
		more = len(page) == pageSize && room > 0
	}
	slices.Reverse(revisions)
	return revisions, nil
}

// checkRevisions returns a file's as they are stored. Only an admin's file may say who made a change.
func (r *importRun) checkRevisions(revisions []link.Revision, restoring bool) (_ []link.Revision, err error) {
	for i := range revisions {
		revision := &revisions[i]
		revision.Settings.PasswordHash, revision.BeganRow = "", false
		// A purge would erase the clicks of whichever link a file named here.
		revision.Replaced, revision.HandedOverFrom = link.ID{}, ""
		if !restoring {
			// Erasing a history takes a write for each thousand of its versions.
			const maxVersion = 1_000_000
			if revision.Version > maxVersion {
				return nil, link.Refuse(link.OverLimit, "version", "only an admin may import a link that has had over %d versions", maxVersion)
			}
			revision.By, revision.ByName = r.caller.ID, r.caller.Name
		}
		var settingsErr, timeErr error
		revision.Settings, settingsErr = revision.Settings.Checked()
		revision.At, timeErr = link.CheckTime("at", revision.At)
		if err := cmp.Or(settingsErr, timeErr, auth.CheckCreatedBy(revision.By), auth.CheckCreatedBy(revision.ByName), auth.CheckCreatedBy(revision.Owner)); err != nil {
			return nil, link.Refuse(link.Invalid, "", "version %d in its history: %v", revision.Version, err)
		}
	}
	return revisions, nil
}
