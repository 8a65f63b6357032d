package store

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"billet/internal/link"
)

// Index keeps the lists by which links are found.
type Index interface {
	// IndexEntries returns the newest entries of a term that come strictly before
	// a position. It returns fewer than limit only if there are no more. Some may be a Gap.
	IndexEntries(ctx context.Context, term Term, before Position, limit int) ([]Entry, error)

	// RefreshSummaries makes the summaries of stored links current. Commit does
	// that by itself, so it is only for upgrading stored format 1, which had none.
	RefreshSummaries(ctx context.Context, links []link.Link) error
}

// Term is a list in the index.
type Term struct {
	Scope string // an owner, or empty for the whole site
	Text  string
	// Rare tells a write that most terms of this kind have only one link. A read need not set it.
	Rare bool
}

// AllLinks is the Text of the list that has every link of a scope.
const AllLinks = "all"

// Position is a place in the order that all lists share.
type Position struct {
	At time.Time
	ID link.ID
}

// Compare orders older positions first.
func (p Position) Compare(o Position) int {
	return cmp.Or(p.At.Compare(o.At), bytes.Compare(p.ID[:], o.ID[:]))
}

// Entry is a hint that a link belongs in a list. It may be written before the link,
// and removed only after an edit, so the reader must check it against the link.
type Entry struct {
	Position
	link.Ref
	// Summary is known only in the list of AllLinks. It is zero where it is not known.
	Summary Summary
}

// Gap stands in a list for entries that were removed at some time, and looks like that of a
// deleted link. It counts towards a read's limit, so that a long empty stretch is crossed in bounded steps.
func Gap(at time.Time) Entry {
	return Entry{Position: Position{At: at}, Summary: Summary{Version: 1, Deleted: true}}
}

// IsGap reports whether the entry is a Gap.
func (e Entry) IsGap() bool { return e.ID == link.ID{} }

// EntryOf is where a link stands in every list that it belongs to.
func EntryOf(l link.Link) Entry {
	return Entry{Position: Position{cmp.Or(l.ListedAt, l.CreatedAt), l.ID}, Ref: l.Ref}
}

// IsOf reports whether the entry is l's own. It may instead be of a create that
// never finished, or of the key's previous link.
func (e Entry) IsOf(l link.Link) bool { return EntryOf(l).Compare(e.Position) == 0 }

// Summary is the part of a link that searches look at. With it, a search can pass
// over a link without reading its row.
type Summary struct {
	Version int64 // of the link
	// Incomplete means that the fields below are left out, so the link must be read.
	// They may be too long, or its options may add targets or end it.
	Incomplete bool

	Deleted  bool // a deleted link's summary has nothing more
	URL      string
	Title    string
	Tags     []string
	Disabled link.DisabledBy
	Starts   int64
	Expires  int64
}

// SummaryOf summarizes a link.
func SummaryOf(l link.Link) Summary {
	if l.Deleted {
		return Summary{Version: l.Version, Deleted: true}
	}
	if len(l.Targets()) > 1 || l.MaxVisits > 0 {
		return Summary{Version: l.Version, Incomplete: true}
	}
	window := l.Window()
	return Summary{Version: l.Version, URL: l.URL, Title: l.Title, Tags: l.Tags, Disabled: l.Disabled, Starts: window.Starts, Expires: window.Expires}
}

// Summarized returns as much of the entry's link as its summary has. If ok is
// false, that is too little to go by.
func (e Entry) Summarized() (l link.Link, ok bool) {
	s := e.Summary
	l = link.Link{Ref: e.Ref, ID: e.ID, Version: s.Version, Deleted: s.Deleted, Disabled: s.Disabled}
	l.Settings = link.Settings{URL: s.URL, Title: s.Title, Tags: s.Tags, StartsAt: link.FromMillis(s.Starts), ExpiresAt: link.FromMillis(s.Expires)}
	return l, s.Version > 0 && !s.Incomplete
}
