package index

import (
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// Entry is a link in a list.
type Entry struct {
	store.Position
	link.Ref
	// Summary is a result of SummaryOf. If it is empty the entry is only a hint, and the link must be read.
	Summary string
}

// EntryOf returns a link's entry, without a summary.
func EntryOf(l *link.Link) Entry { return Entry{Position: store.PositionOf(l), Ref: l.Ref} }

// Gap stands in a list for entries that were removed at some time. It counts
// towards a read's limit, so that a long empty stretch is crossed in bounded steps.
func Gap(at time.Time) Entry { return Entry{Position: store.Position{At: at}} }

// IsGap reports whether the entry is a Gap.
func (e Entry) IsGap() bool { return e.ID == link.ID{} }

// maxEntryBytes bounds an entry's domain, key and summary together, which keeps a minute of 60,000 entries under 100 MB.
const maxEntryBytes = 1500

// These are a summary's fields. They have tabs between them, because JSON would take a third of a search's time.
const (
	disabledField = iota
	deletedAtField
	startsField
	expiresField
	maxVisitsField
	importedClicksField
	createdByField
	targetsField
	tagsField
	titleField // which alone can hold a tab or a line break
	fieldCount
)

// SummaryOf returns what queries look at of a link, or nothing if that is too long.
func SummaryOf(l *link.Link) string {
	number := func(n int64) string {
		if n == 0 {
			return ""
		}
		return strconv.FormatInt(n, 10)
	}
	fields := [fieldCount]string{
		disabledField: string(l.Disabled), startsField: number(link.Millis(l.StartsAt)), expiresField: number(link.Millis(l.ExpiresAt)),
		maxVisitsField: number(l.MaxVisits), importedClicksField: number(l.ImportedClicks), createdByField: l.CreatedBy,
		targetsField: strings.Join(l.Targets(), "\n"), tagsField: strings.Join(l.Tags, "\n"), titleField: l.Title,
	}
	if l.Deleted {
		fields[deletedAtField] = number(max(1, link.Millis(l.UpdatedAt)))
	}
	summary := strings.Join(fields[:], "\t")
	if len(l.Domain)+len(l.Key)+len(summary) > maxEntryBytes || strings.Contains(l.CreatedBy, "\t") {
		return ""
	}
	return summary
}

// summarized overwrites l with as much of the entry's link as its summary has.
func (e *Entry) summarized(owner string, l *link.Link) {
	var fields [fieldCount]string
	fields[titleField] = e.Summary
	for i := range titleField {
		fields[i], fields[titleField], _ = strings.Cut(fields[titleField], "\t")
	}
	number := func(field int) (n int64) {
		if fields[field] != "" {
			n, _ = strconv.ParseInt(fields[field], 10, 64) // SummaryOf wrote it
		}
		return n
	}
	*l = link.Link{
		Ref: e.Ref, ID: e.ID, Version: 1, Owner: owner, CreatedAt: e.At, CreatedBy: fields[createdByField], ImportedClicks: number(importedClicksField),
		Disabled: link.DisabledBy(fields[disabledField]), Deleted: fields[deletedAtField] != "", UpdatedAt: link.FromMillis(number(deletedAtField)),
	}
	l.Title, l.MaxVisits = fields[titleField], number(maxVisitsField)
	l.StartsAt, l.ExpiresAt = link.FromMillis(number(startsField)), link.FromMillis(number(expiresField))
	if fields[tagsField] != "" {
		l.Tags = strings.Split(fields[tagsField], "\n")
	}
	var others string
	l.URL, others, _ = strings.Cut(fields[targetsField], "\n")
	// A query asks only which targets a link has, so a split can stand for its rules too.
	for target := range strings.Lines(others) {
		l.Split = append(l.Split, link.Variant{URL: strings.TrimSuffix(target, "\n")})
	}
}
