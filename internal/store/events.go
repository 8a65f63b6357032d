package store

import (
	"cmp"
	"context"
	"time"

	"billet/internal/link"
)

const (
	// EventLifetime is how far back the log of events can be read.
	EventLifetime = 7 * 24 * time.Hour
	// EventGrace is how much longer an entry is kept, so that a reader who starts at the oldest is not overtaken.
	EventGrace = 2 * time.Hour
	// EntriesPerPage is the most entries in a LogPage or an OlderPage.
	EntriesPerPage = 100
)

// LogPosition is a place in the log. The log is ordered by At, and then by Writer.
type LogPosition struct {
	At     int64 // when the entry was written, in Unix microseconds
	Writer int64 // tells entries of the same time apart; it is not negative
}

// LogPositionAt comes before every entry written at t or later.
func LogPositionAt(t time.Time) LogPosition { return LogPosition{At: t.UnixMicro()} }

// Time is At.
func (p LogPosition) Time() time.Time { return time.UnixMicro(p.At).UTC() }

// Next is the first position after p.
func (p LogPosition) Next() LogPosition { return LogPosition{p.At, p.Writer + 1} }

// Compare orders earlier positions first.
func (p LogPosition) Compare(o LogPosition) int {
	return cmp.Or(cmp.Compare(p.At, o.At), cmp.Compare(p.Writer, o.Writer))
}

// NewEntry is one or more of an owner's events, on their way into the log.
type NewEntry struct {
	ID    link.ID // the same if the entry is written again
	Owner string
	Body  []byte // in package eventlog's format
}

// LogEntry is an entry in its place.
type LogEntry struct {
	LogPosition
	Body []byte
}

// LogPage is some entries, oldest first. It may be empty without being the last.
type LogPage struct {
	Entries []LogEntry
	Next    LogPosition // no entry that was not returned will ever appear before it
	// CompleteTo is zero if there is more to read now. Otherwise the log has been read up to this time.
	CompleteTo time.Time
}

// OlderPage is some entries, newest first. It may be short without being the last.
type OlderPage struct {
	Entries []LogEntry
	Next    LogPosition // the next page has the entries before it; zero if there are none
}

// EventWriter adds to the log.
type EventWriter interface {
	// AppendEvents puts each entry in its owner's log and in the site's, ahead of every
	// reader. An entry may end up there more than once.
	AppendEvents(ctx context.Context, entries []NewEntry) error
}

// Events is the log of each owner, and of the whole site.
type Events interface {
	EventWriter

	// EventsFrom reads the entries at or after a position. The scope is an owner, or
	// empty for the site. A store may hold back the last few seconds.
	EventsFrom(ctx context.Context, scope string, from LogPosition) (LogPage, error)

	// EventsBefore reads backwards from a position, as far as EventLifetime. It holds nothing
	// back, so it may pass a write that is under way. A reader who must miss nothing uses EventsFrom.
	EventsBefore(ctx context.Context, scope string, before LogPosition) (OlderPage, error)

	// ReplaceEntry gives one of an owner's entries another body, in both logs.
	ReplaceEntry(ctx context.Context, owner string, entry LogEntry) error
}
