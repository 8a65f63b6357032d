package store

import (
	"context"

	"billet/internal/link"
)

// WalkPage is the most links that WalkLinks hands over at once.
const WalkPage = 500

// LinkWalker reads every link. Only an admin's export and a purge may do that.
type LinkWalker interface {
	// WalkLinks calls visit with every row of a part, a page at a time, in an order of the
	// store's own. It starts at a Checkpoint's Place, or at the beginning if that is empty.
	// A row that was there at the start is seen once; a later one may be missed.
	WalkLinks(ctx context.Context, part Part, from string, visit func(page []link.Link, after Checkpoint) error) error

	// WalkParts is into how many parts a walk is best split, to work on several at once.
	WalkParts() int
}

// Part is one of several equal shares of all links. A link always falls in the same one.
type Part struct {
	Index int // from 0
	Of    int
}

// Whole is the part that has every link.
func Whole() Part { return Part{Index: 0, Of: 1} }

// Split divides the part further. The pieces have exactly its links between them.
func (p Part) Split(pieces int) []Part {
	parts := make([]Part, pieces)
	for i := range parts {
		parts[i] = Part{Index: p.Index*pieces + i, Of: p.Of * pieces}
	}
	return parts
}

// Checkpoint says how far a walk has come.
type Checkpoint struct {
	Place string  // from which a later walk of the same part can go on
	Done  float64 // about how much of the part, from 0 to 1
}
