package web

import (
	"encoding/hex"
	"net/url"
	"strings"

	"github.com/dustin/go-humanize"

	"billet/creator/links"
	"billet/internal/link"
)

// The edit form carries a fingerprint of each value as it was shown. So a save knows
// which fields the person changed, and changes only those. That merges the edits of
// two tabs, and spares what the form cannot show: seconds, or a comma in a tag.

// shownField names the hidden field that has a setting's fingerprint.
func shownField(setting string) string { return "shown." + setting }

// fingerprint includes the link's id, so that a form does not pass for that of the key's next link.
func fingerprint(l link.Link, value string) string {
	digest := link.DigestOf(string(l.ID[:]), value)
	return hex.EncodeToString(digest[:8])
}

func (rq request) editFields(l link.Link) (fields []field) {
	for _, f := range settingFields(rq.zone) {
		if f.Name == "max_visits" && l.VisitsSpent > 0 {
			f.Hint = humanize.Comma(l.VisitsSpent) + " used so far"
		}
		fields = append(fields, f.field)
	}
	if l.PasswordHash == "" {
		return append(fields, passwordField("Password", "Visitors must enter it"))
	}
	return append(fields,
		field{Name: removePasswordField, Label: "Password", Options: []option{{"", "Is required"}, {"true", "Is to be removed"}}},
		passwordField("New password", "Empty to keep the present one"))
}

const removePasswordField = "remove_password"

// edits is how the form that was sent differs from a link as it is now.
type edits struct {
	changed   []settingField // by the person, to something that the link does not have
	conflicts []settingField // those of them that somebody else has changed too
	password  *string        // nil if it stays as it is
	// values is the form to show next: the link as it is now, with the person's changes.
	values url.Values
}

// compareForm takes a request without a form to have changed nothing.
func (rq request) compareForm(l link.Link) edits {
	typed := rq.r.PostForm
	e := edits{values: url.Values{checkedURLField: {typed.Get(checkedURLField)}}}
	gatherRules(typed)
	if password, remove := typed.Get("password"), typed.Get(removePasswordField); password != "" || remove != "" {
		e.password = &password
		e.values.Set("password", password)
		e.values.Set(removePasswordField, remove)
	}
	for _, f := range settingFields(rq.zone) {
		stored := f.show(l.Settings)
		shown := typed.Get(shownField(f.Name))
		value := strings.ReplaceAll(typed.Get(f.Name), "\r\n", "\n") // which is how a browser sends a line break
		if !typed.Has(f.Name) || value == stored || fingerprint(l, value) == shown {
			value, shown = stored, fingerprint(l, stored)
		} else {
			e.changed = append(e.changed, f)
		}
		if shown != fingerprint(l, stored) {
			e.conflicts = append(e.conflicts, f)
		}
		e.values.Set(f.Name, value)
		e.values.Set(shownField(f.Name), shown)
	}
	return e
}

func (e edits) differences(l link.Link, in []settingField) (differences []difference) {
	for _, f := range in {
		differences = append(differences, differenceIn(f, e.values.Get(f.Name), f.show(l.Settings)))
	}
	return differences
}

// save is one press of Save, Disable or Enable. The last two save the form as well.
type save struct {
	disabled             *bool
	done, doneWithChange notice
	failure              string
}

func (rq request) edit() error {
	return rq.save(save{done: noticeSaved, doneWithChange: noticeSaved, failure: "Nothing was saved."})
}

func (rq request) disable() error {
	return rq.save(save{new(true), noticeDisabled, noticeSavedAndDisabled, "Nothing was saved, and the link was not disabled."})
}

func (rq request) enable() error {
	return rq.save(save{new(false), noticeEnabled, noticeSavedAndEnabled, "Nothing was saved, and the link was not enabled."})
}

func (rq request) save(s save) error {
	const maxTries = 5
	takeChosenURL(rq.r.PostForm)
	for try := 1; ; try++ {
		l, err := rq.Editor.Get(rq.ctx, rq.caller, rq.ref())
		if isNotFound(err) {
			return link.Refuse(link.NotFound, "", "there is no such link, so nothing was saved. It may have been deleted after you opened it")
		}
		if err != nil {
			return err
		}
		if err := rq.caller.RequireWriter(); err != nil {
			return err
		}
		e := rq.compareForm(l.Link)
		warned, err := rq.apply(l.Link, e, s.disabled)
		switch {
		case link.HasCode(err, link.VersionMismatch) && try < maxTries:
			// Another write, often the first of two clicks, came between the read and this one.
		case err != nil:
			return rq.showUnsaved(l, e, s, err)
		case warned:
			return rq.goToWith(noticeSavedBehindSplit, linkPath(l.Ref, ""))
		case len(e.changed) > 0 || e.password != nil:
			return rq.goToWith(s.doneWithChange, linkPath(l.Ref, ""))
		default:
			return rq.goToWith(s.done, linkPath(l.Ref, ""))
		}
	}
}

// apply makes the edit, and reports whether it has a warning.
func (rq request) apply(l link.Link, e edits, disabled *bool) (warned bool, err error) {
	if rq.caller.LockedOutOf(l) {
		return false, &question{
			code: link.Forbidden, Title: "An admin disabled this link after you opened it",
			Text: "Only an admin can change it now.", Differences: e.differences(l, e.changed),
		}
	}
	if len(e.conflicts) > 0 {
		// Only a person who has seen the other edit may save over it.
		for _, f := range e.conflicts {
			e.values.Set(shownField(f.Name), fingerprint(l, f.show(l.Settings)))
		}
		return false, &question{
			code: link.VersionMismatch, Title: "Somebody changed this link after you opened it",
			Text:        "You both changed the same setting. Save again to put your value in place of theirs. Their other changes are kept either way.",
			Differences: e.differences(l, e.conflicts), Look: choice{Label: "Drop my changes", Href: linkPath(l.Ref, "")},
		}
	}
	patch := links.Patch{Disabled: disabled, Password: e.password}
	for _, f := range e.changed {
		if f.Name == "url" {
			if err := rq.askAboutSlip(e.values); err != nil {
				return false, err
			}
		}
		if err := rq.readSetting(f, &patch.Values); err != nil {
			return false, err
		}
		patch.Fields = append(patch.Fields, f.Name)
	}
	edited, err := rq.Editor.Edit(rq.ctx, rq.caller, l.Ref, patch, links.Precondition{Versions: []int64{l.Version}})
	return patch.Warning(edited.Link) != "", err
}

func (rq request) showUnsaved(l link.Counted, e edits, s save, err error) error {
	f := rq.failedForm(rq.editFields(l.Link), err)
	f.values = e.values
	if !rq.caller.MayEdit(l.Link) {
		// The page then lists the settings as they are.
		rq.r.PostForm = nil
		f.values = rq.compareForm(l.Link).values
	}
	if f.refusal.Code == link.Unavailable {
		s.failure = "" // the write may have been made
	}
	return rq.showLink(l, f, s.failure)
}
