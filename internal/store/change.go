package store

import (
	"slices"
	"time"

	"billet/internal/link"
)

// Change is one write of a link. Its methods say what follows from it, so that both stores do the same.
type Change struct {
	// Before is the row that is written over, or the zero Link if the key has none.
	Before, After link.Link
}

// NewChange gives a link that comes back, or changes hands, a new place in the lists, one millisecond on. It needs that
// to enter a list of all links for a second time, because Cassandra's removal of its first entry there is final.
func NewChange(before, after link.Link) Change {
	if before.ID == after.ID && (before.Deleted && !after.Deleted || before.Owner != after.Owner) {
		after.ListedAt = EntryOf(before).At.Add(time.Millisecond)
	}
	return Change{before, after}
}

// IsPurge reports whether a purge makes the change.
func (c Change) IsPurge() bool { return c.After.IsPurged() }

// NeedsNotice is false if no redirector can be sending visitors to Before.
func (c Change) NeedsNotice() bool { return c.Before.Exists() && !c.IsPurge() }

// Revisions returns what the change adds to the history under Before's HistoryID. A link that a
// purge has begun on leaves a gap there, by which the next purge knows to finish it.
func (c Change) Revisions() []link.Revision {
	if !c.Before.Exists() || c.Before.IsPurged() || c.IsPurge() {
		return nil
	}
	return []link.Revision{c.Before.Revision()}
}

// NewSpellings returns the keys that the change makes findable in any case.
func (c Change) NewSpellings() []link.Ref {
	if c.After.ID == c.Before.ID || !c.After.HasCapitals() {
		return nil
	}
	return []link.Ref{c.After.Ref}
}

// MovesEntry reports whether After's place in the lists is another than Before's.
func (c Change) MovesEntry() bool { return !EntryOf(c.Before).IsOf(c.After) }

// TermsGained returns the lists that After must be added to.
func (c Change) TermsGained() []Term {
	switch {
	case c.After.Deleted:
		return nil
	case c.MovesEntry():
		return TermsOf(c.After)
	}
	return termsOnlyOf(c.After, c.Before)
}

// TermsLost returns the lists that Before must be removed from.
func (c Change) TermsLost() []Term {
	switch {
	case c.Before.URL == "":
		return nil
	case c.After.Deleted || c.MovesEntry():
		return TermsOf(c.Before)
	}
	return termsOnlyOf(c.Before, c.After)
}

// termsOnlyOf returns the terms that one version of a link has, and the other lacks.
func termsOnlyOf(one, other link.Link) []Term {
	shared := TermsOf(other)
	return slices.DeleteFunc(TermsOf(one), func(t Term) bool { return slices.Contains(shared, t) })
}
