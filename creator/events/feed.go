// Package events owns telling other services what happens to links. They pull the log of
// events as a feed (feed.go, reader.go), or have a webhook push it to them (webhooks.go,
// sender.go, post.go, result.go, networks.go). People read it newest first (recent.go, backwards.go,
// versions.go). Package eventlog writes that log.
package events

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"billet/client"
	"billet/creator/admission"
	"billet/creator/auth"
	"billet/internal/eventlog"
	"billet/internal/link"
	"billet/internal/store"
)

const (
	defaultPageSize, maxPageSize = 100, 1000
	maxWait                      = time.Minute
	// pollEvery is how often a reader who is at the end of the log looks again.
	pollEvery = 500 * time.Millisecond
)

// FeedStore is what a Feed needs.
type FeedStore interface {
	store.Events
	store.LinkReader
	store.History
}

// Feed lets callers read their owner's events.
type Feed struct {
	store     FeedStore
	log       reader
	slots     *admission.Slots
	expensive *admission.Expensive
	draining  chan struct{}
	// Drain ends every wait, now and from now on, so that none holds up a stop.
	Drain func()
}

// NewFeed reads from s.
func NewFeed(s FeedStore, base link.Base, expensive *admission.Expensive) *Feed {
	f := &Feed{store: s, log: reader{s, base}, expensive: expensive, slots: admission.NewEventReads(), draining: make(chan struct{})}
	f.Drain = sync.OnceFunc(func() { close(f.draining) })
	return f
}

// Query says which events to read. Every field may be empty.
type Query struct {
	Owner  string // an admin's choice
	Cursor string
	Types  []string
	Limit  int
	Wait   time.Duration // for an event, if there is none yet
}

// Read returns the next events, oldest first.
func (f *Feed) Read(ctx context.Context, caller auth.Principal, q Query) (client.EventPage, error) {
	wanted, from, err := q.check(caller)
	if err != nil {
		return client.EventPage{}, err
	}
	end, err := f.slots.Begin(caller.Owner)
	if err != nil {
		return client.EventPage{}, err
	}
	defer end()
	for giveUpAt := time.Now().Add(q.Wait); ; {
		found, err := f.log.read(ctx, wanted, from, cmp.Or(q.Limit, defaultPageSize), f.expensive.PaceOf(caller.Owner))
		if err != nil {
			return client.EventPage{}, err
		}
		if len(found.events) > 0 || !f.pause(ctx, found, giveUpAt) {
			return found.page(), caller.CheckStillValid(ctx)
		}
		from = found.next
	}
}

// pause reports whether to read again after a page without events.
func (f *Feed) pause(ctx context.Context, empty batch, giveUpAt time.Time) bool {
	left := time.Until(giveUpAt)
	if left <= 0 || empty.hasMore {
		return left > 0
	}
	select {
	case <-time.After(min(left, pollEvery)):
		return true
	case <-f.draining:
	case <-ctx.Done():
	}
	return false
}

func (q Query) check(caller auth.Principal) (wanted filter, from cursor, err error) {
	if wanted.scope, err = caller.Scope(q.Owner); err != nil {
		return wanted, from, err
	}
	if wanted.types, err = checkTypes("type", q.Types); err != nil {
		return wanted, from, err
	}
	switch {
	case q.Limit < 0 || q.Limit > maxPageSize:
		return wanted, from, link.Refuse(link.Invalid, "limit", "must be from 1 to %d, not %d", maxPageSize, q.Limit)
	case q.Wait < 0 || q.Wait > maxWait:
		return wanted, from, link.Refuse(link.Invalid, "wait", "must be from 0 to %.0f seconds", maxWait.Seconds())
	case q.Cursor == "":
		return wanted, oldestCursor(), nil
	}
	if from, err = parseCursor(q.Cursor); err == nil && from.hasExpired() {
		err = link.Refuse(link.CursorExpired, "cursor", "is over 7 days old, so events after it may be gone; leave it out to start at the oldest that is kept")
	}
	return wanted, from, err
}

// checkTypes returns every type if none is named. A name may be several, with commas between them.
func checkTypes(field string, names []string) (types []string, err error) {
	if len(names) == 0 {
		return eventlog.Types(), nil
	}
	for name := range strings.SplitSeq(strings.Join(names, ","), ",") {
		name = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(eventlog.Types(), name) {
			return nil, link.Refuse(link.Invalid, field, "%.40q is not one of %s", name, strings.Join(eventlog.Types(), ", "))
		}
		if !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return types, nil
}
