package web

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"billet/creator/links"
	"billet/internal/link"
)

// The names of the answers to the shorten form's questions.
const replaceField, anotherField = "replace", "another"

// askToReplace says what would be lost with the expired or deleted link that has the key.
func (rq request) askToReplace(ref link.Ref) error {
	old, err := rq.getEvenDeleted(ref)
	if err != nil {
		return err
	}
	whose := "your link"
	if old.Owner != rq.caller.Owner {
		whose = old.Owner + "’s link"
	}
	if old.Deleted {
		return &question{
			code: link.KeyTaken, Title: "Bring back the deleted link with this key?",
			Text: fmt.Sprintf("%s was %s to %s until it was deleted on %s. It can come back with its settings and its clicks. A new link starts without those, and gets everyone who still has the short URL.",
				bare(rq.Site.Base.ShortURL(old.Ref)), whose, old.URL, rq.date(old.UpdatedAt)),
			Answers: []answer{
				{Name: linkIDField, Value: idText(old.ID), Label: "Bring it back", Action: linkPath(old.Ref, "/restore")},
				{Name: replaceField, Value: idText(old.ID), Label: "Make a new link", Destroys: true},
			},
		}
	}
	ended := "expired on " + rq.date(old.ExpiresAt)
	if old.IsUsedUp() {
		ended = "has had all its visits"
	}
	return &question{
		code: link.KeyTaken, Title: "Replace the expired link with this key?",
		Text: fmt.Sprintf("%s is %s to %s, which %s. Replacing it sends everyone who still has its short URL to your new target. Its settings stay in the history, and the new link starts without its %s %s.",
			bare(rq.Site.Base.ShortURL(old.Ref)), whose, old.URL, ended, humanize.Comma(old.Clicks), english.PluralWord(int(old.Clicks), "click", "")),
		Answers: []answer{{Name: replaceField, Value: idText(old.ID), Label: "Replace it", Destroys: true}},
		Look:    choice{Label: "Open the old link", Href: linkPath(old.Ref, "")},
	}
}

// askAboutEdits returns a question if the link that an earlier, equal request made is no longer as typed.
func (rq request) askAboutEdits(req links.Request, found link.Link) error {
	wanted, err := req.Checked()
	if err != nil || found.UpdatedAt.Equal(found.CreatedAt) {
		return err
	}
	if wanted.ExpiresAt.IsZero() && rq.Maker.HasDefaultExpiry(found) {
		wanted.ExpiresAt = found.ExpiresAt
	}
	wanted.Tags, found.Tags = slices.Sorted(slices.Values(wanted.Tags)), slices.Sorted(slices.Values(found.Tags))
	q := &question{
		code: link.KeyTaken, Title: "You have this link, but it has been changed",
		Text: bare(rq.Site.Base.ShortURL(found.Ref)) + " was made from the same form, and now differs from what you typed. Nothing new was made.",
		Look: choice{Label: "Open that link", Href: linkPath(found.Ref, "")},
	}
	for _, f := range settingFields(rq.zone) {
		if typed, stored := f.show(wanted), f.show(found.Settings); typed != stored {
			q.Differences = append(q.Differences, differenceIn(f.field, typed, stored))
		}
	}
	if found.PasswordHash != "" && req.Password == "" {
		q.Differences = append(q.Differences, difference{Label: "Password", Stored: "Is required"})
	}
	if len(q.Differences) == 0 {
		return nil
	}
	if req.Key == "" {
		q.Answers = []answer{{Name: anotherField, Value: "true", Label: "Make a new link as typed"}}
	}
	return q
}

// askAboutSharedLimit returns a question if a link with a limit was there already. Such a link is usually meant for one person.
func (rq request) askAboutSharedLimit(req links.Request, found links.Result) error {
	if found.Created || req.MaxVisits == 0 || req.Key != "" || req.NoReuse {
		return nil
	}
	return &question{
		code: link.KeyTaken, Title: "You have this link already",
		Text: fmt.Sprintf("Everyone who gets %s shares its limit, of which %s left. For someone else, make a link of their own.",
			bare(rq.Site.Base.ShortURL(found.Ref)), english.Plural(int(found.VisitsLeft()), "visit is", "visits are")),
		Answers: []answer{{Name: anotherField, Value: "true", Label: "Make another link"}},
		Leave:   choice{Label: "Use the same link", Href: resultAddress(found.Link, true)},
	}
}
