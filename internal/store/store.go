// Package store owns the contract that Cassandra and SQLite both keep. A store
// holds no rules of Billet's: it keeps rows, and says who won a race.
//
// A write that returns nil is durable, and every later read in the same
// datacenter sees it. A write that returns an error may still have happened.
// Every write is safe to repeat.
package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"billet/internal/link"
)

// ErrNotFound means that the store is sure that there is no such row.
var ErrNotFound = errors.New("not found")

// NoticeLifetime is the least time for which a notice is kept.
const NoticeLifetime = time.Hour

// WalkPage is the most links that WalkLinks hands over at once.
const WalkPage = 500

// Reader is all that a redirector needs. Nothing can be changed through it.
type Reader interface {
	// Route is Store.Link, but need fill in only what decides a redirect: not the
	// title, tags, stamp, request, maker, imported clicks or times of writing.
	Route(ctx context.Context, ref link.Ref) (link.Link, error)

	// LinkFromAnyReplica is Route for when that fails. Its answer may be out of
	// date, and its ErrNotFound proves nothing.
	LinkFromAnyReplica(ctx context.Context, ref link.Ref) (link.Link, error)

	// Notices returns up to limit notices with from <= At <= to, oldest first.
	Notices(ctx context.Context, from, to time.Time, limit int) ([]link.Notice, error)

	// Record returns one member of a Set, or ErrNotFound.
	Record(ctx context.Context, kind, name string) (body string, err error)

	// Records returns every member of a Set, in no order.
	Records(ctx context.Context, kind string) (bodies []string, err error)
}

// Store is what a creator needs.
type Store interface {
	Clicks
	Reader

	// Writers is how many writes at once suit the store.
	Writers() int

	// Link returns the row at ref, even that of a deleted link, or ErrNotFound.
	Link(ctx context.Context, ref link.Ref) (link.Link, error)

	// PutLink writes l if the row is at the version before l's, which for
	// version 1 means that there is none. Either way it returns the row now
	// held, whose Stamp shows whether l was written.
	PutLink(ctx context.Context, l link.Link) (held link.Link, err error)

	// WalkLinks calls visit with every row, a page at a time, in an order of the
	// store's own, and with about how much of the walk is done, from 0 to 1. A
	// row that was there at the start is seen once; a later one may be missed.
	WalkLinks(ctx context.Context, visit func(page []link.Link, done float64) error) error

	// Claim returns a claim that has not expired, or ErrNotFound.
	Claim(ctx context.Context, name link.Digest) (link.Claim, error)

	// PutClaim is to claims what PutLink is to links.
	PutClaim(ctx context.Context, c link.Claim) (held link.Claim, err error)

	// Index files an entry under each of the terms. Entries are never removed.
	Index(ctx context.Context, e Entry, terms []Term) error

	// Entries returns the newest entries of a term that come strictly before a
	// position. It returns fewer than limit only if there are no more.
	Entries(ctx context.Context, term Term, before Position, limit int) ([]Entry, error)

	// Announce publishes a notice, with its At set to the time of the write.
	Announce(ctx context.Context, n link.Notice) error

	// AddRecord writes a record unless one has that name, and returns the one held.
	AddRecord(ctx context.Context, kind, name, body string) (held string, err error)

	// ReplaceRecord overwrites a record, if there is one.
	ReplaceRecord(ctx context.Context, kind, name, body string) error

	// DeleteRecord removes a record, if there is one.
	DeleteRecord(ctx context.Context, kind, name string) error
}

// Term is a list in the index.
type Term struct {
	Scope string // an owner, or empty for the whole site
	Text  string
}

// Position is a place in the order that all lists share.
type Position struct {
	At time.Time
	ID link.ID
}

// Compare orders older positions first.
func (p Position) Compare(o Position) int {
	return cmp.Or(p.At.Compare(o.At), bytes.Compare(p.ID[:], o.ID[:]))
}

// Entry is a hint that a link belongs in a list. It is written before the link,
// and outlives edits, so the reader must check it against the link.
type Entry struct {
	Position
	link.Ref
}

// EntryOf is where a link stands in every list that it belongs to.
func EntryOf(l link.Link) Entry { return Entry{Position{cmp.Or(l.ListedAt, l.CreatedAt), l.ID}, l.Ref} }
