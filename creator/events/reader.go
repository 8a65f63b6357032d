package events

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"time"

	"billet/client"
	"billet/creator/admission"
	"billet/internal/eventlog"
	"billet/internal/link"
	"billet/internal/store"
)

const (
	// maxBatchBytes and maxReadTime end a read early. The second is for a rare type in a busy log.
	maxBatchBytes = 1 << 20
	maxReadTime   = 2 * time.Second
)

// cursor is the place of an event: an entry of the log, and an index among its events.
type cursor struct {
	store.LogPosition
	index int
}

func cursorAt(t time.Time) cursor { return cursor{LogPosition: store.LogPositionAt(t)} }

func oldestCursor() cursor { return cursorAt(time.Now().Add(-store.EventLifetime)) }

// hasExpired leaves half of the store's grace to a reader who started at the oldest event.
func (c cursor) hasExpired() bool {
	return time.Since(c.Time()) > store.EventLifetime+store.EventGrace/2
}

// cursorFields is a cursor as users and checkpoints keep it, in base64.
type cursorFields struct {
	At, Writer int64
	Index      uint16
}

func (c cursor) String() string {
	encoded, _ := binary.Append(nil, binary.BigEndian, cursorFields{c.At, c.Writer, uint16(c.index)}) // the fields have fixed sizes
	return base64.RawURLEncoding.EncodeToString(encoded)
}

func parseCursor(text string) (cursor, error) {
	var fields cursorFields
	encoded, err := base64.RawURLEncoding.DecodeString(text)
	if err == nil {
		_, err = binary.Decode(encoded, binary.BigEndian, &fields)
	}
	c := cursor{store.LogPosition{At: fields.At, Writer: fields.Writer}, int(fields.Index)}
	if err != nil || len(encoded) != binary.Size(fields) || c.Writer < 0 || time.Until(c.Time()) > store.EventLifetime {
		return cursor{}, errBadCursor()
	}
	return c, nil
}

func errBadCursor() error {
	return link.Refuse(link.Invalid, "cursor", "is not one that a page of events gave")
}

// filter is the events that a reader wants.
type filter struct {
	scope string // an owner, or empty for the whole site
	types []string
}

func (f filter) wants(entry *eventlog.Entry) bool {
	isRepeat := entry.CopyFor != "" && f.scope == "" // the site's log has the original too
	return !isRepeat && slices.Contains(f.types, entry.Type)
}

// loggedEvent is an event, its place, and the place that follows it.
type loggedEvent struct {
	client.Event
	at, next cursor
}

// batch is the result of one read.
type batch struct {
	events  []loggedEvent
	bytes   int
	next    cursor
	hasMore bool
}

func (b batch) page() client.EventPage {
	page := client.EventPage{Events: make([]client.Event, len(b.events)), NextCursor: b.next.String(), HasMore: b.hasMore}
	for i, e := range b.events {
		page.Events[i] = e.Event
		page.Events[i].Cursor = e.next.String()
	}
	return page
}

// reader turns the log's entries into events.
type reader struct {
	store store.Events
	base  link.Base
}

// read returns up to limit events, starting with the one at from. A reader who keeps up needs one
// page of the log, and so waits for no turn. Going through more is expensive work.
func (r reader) read(ctx context.Context, wanted filter, from cursor, limit int, pace admission.Pace) (b batch, err error) {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	b = batch{next: from, hasMore: true}
	var isFull bool
	readPage := func() (err error) {
		isFull, err = r.addPage(ctx, &b, wanted, limit)
		return err
	}
	stopAt := time.Now().Add(maxReadTime)
	for err = readPage(); err == nil && !isFull && b.hasMore && time.Now().Before(stopAt); {
		err = pace(ctx, readPage)
	}
	return b, err
}

// addPage adds the events of the log's next page. It reports whether one of them found no room.
func (r reader) addPage(ctx context.Context, b *batch, wanted filter, limit int) (isFull bool, err error) {
	page, err := r.store.EventsFrom(ctx, wanted.scope, b.next.LogPosition)
	if err != nil {
		return false, err
	}
	for _, stored := range page.Entries {
		if isFull, err := r.addEntry(b, stored, wanted, limit); isFull || err != nil {
			return isFull, err
		}
	}
	// The cursor keeps its index while its entry is held back.
	if page.Next != b.next.LogPosition {
		b.next = cursor{LogPosition: page.Next}
	}
	b.hasMore = page.CompleteTo.IsZero()
	return false, nil
}

// addEntry adds an entry's events from b.next on. It reports whether one of them found no room.
func (r reader) addEntry(b *batch, stored store.LogEntry, wanted filter, limit int) (isFull bool, err error) {
	if b.next.LogPosition != stored.LogPosition {
		b.next = cursor{LogPosition: stored.LogPosition}
	}
	entry, err := eventlog.Decode(stored.Body)
	if err != nil || !wanted.wants(&entry) {
		return false, err
	}
	for b.next.LogPosition == stored.LogPosition && b.next.index < entry.Len() {
		if len(b.events) == limit || b.bytes > maxBatchBytes {
			return true, nil
		}
		event := loggedEvent{Event: entry.Event(b.next.index, r.base), at: b.next}
		if b.next.index++; b.next.index == entry.Len() {
			b.next = cursor{LogPosition: stored.Next()}
		}
		event.next = b.next
		b.events, b.bytes = append(b.events, event), b.bytes+eventlog.Size(&event.Data.Link)
	}
	return false, nil
}
