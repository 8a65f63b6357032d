package web

import (
	"encoding/hex"
	"net/url"
	"slices"
	"strings"

	"billet/internal/link"
)

// A form that edits something carries a fingerprint of each value as it was shown. So a save
// knows which fields the person changed, and changes only those. That merges the edits of
// two tabs, and spares what the form cannot show: seconds, or a comma in a tag.
//
// It works only if the controls and their fingerprints come from one page. So every form
// has autocomplete="off", without which Back puts an earlier page's values into a new one.

// shownField names the hidden field that has a value's fingerprint.
func shownField(name string) string { return "shown." + name }

func fingerprint(value string) string {
	if value == "" {
		return ""
	}
	digest := link.DigestOf(value)
	return hex.EncodeToString(digest[:8])
}

// merge is how the form that was sent differs from what is stored now.
type merge struct {
	// values is the form to show next: what is stored, with the person's changes.
	values url.Values
	// changed has the fields that the person changed, to something that is not stored.
	changed []difference
	// conflicts has those of them that somebody else has changed too.
	conflicts []difference
}

// mergeForm takes fields whose Value is what is stored now. One that the form lacks has not changed.
func mergeForm(typed url.Values, fields []field) merge {
	m := merge{values: url.Values{acceptedField: typed[acceptedField]}}
	for _, f := range fields {
		stored, shown := f.Value, typed.Get(shownField(f.Name))
		value := strings.ReplaceAll(typed.Get(f.Name), "\r\n", "\n") // which is how a browser sends a line break
		if !typed.Has(f.Name) || value == stored || fingerprint(value) == shown {
			m.values.Set(f.Name, stored)
			m.values.Set(shownField(f.Name), fingerprint(stored))
		} else {
			m.values.Set(f.Name, value)
			m.addChange(differenceIn(f, value, stored), shown, fingerprint(stored))
		}
	}
	return m
}

// addChange takes the fingerprints of what the person's page showed, and of what is stored.
func (m *merge) addChange(d difference, shown, stored string) {
	d.storedFingerprint = stored
	m.changed = append(m.changed, d)
	m.values.Set(shownField(d.name), shown)
	if shown != stored {
		m.conflicts = append(m.conflicts, d)
	}
}

func (m merge) hasChanged(name string) bool {
	return slices.ContainsFunc(m.changed, func(d difference) bool { return d.name == name })
}

// letOverwrite is for a form that is about to show the conflicts. Only a person who has seen another's edit may save over it.
func (m merge) letOverwrite() {
	for _, d := range m.conflicts {
		m.values.Set(shownField(d.name), d.storedFingerprint)
	}
}

// askAboutConflicts takes the kind of thing that is edited, and the address of its form.
func (m merge) askAboutConflicts(thing, address string) error {
	if len(m.conflicts) == 0 {
		return nil
	}
	m.letOverwrite()
	return &question{
		code: link.VersionMismatch, Title: "Somebody changed this " + thing + " after you opened it",
		Text:        "You both changed the same setting. Save again to put your value in place of theirs. Their other changes are kept either way.",
		Differences: m.conflicts, Leave: choice{Label: "Drop my changes", Href: address},
	}
}
