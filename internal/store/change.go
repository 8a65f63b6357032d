package store

import (
	"billet/internal/link"
)

// Change is one write of a link. Its methods say what follows from it, so that both stores do the same.
type Change struct {
	// Before is the row that is written over, or the zero Link if the key has none.
	Before, After link.Link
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
