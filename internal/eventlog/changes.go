package eventlog

import (
	"context"
	"errors"
	"strconv"
	"time"

	"billet/client"
	"billet/internal/link"
	"billet/internal/store"
)

// Each version of a link has one event, which can be worked out from the link's row alone. It is
// logged after the row is written, and before the change is acknowledged. If its creator dies in
// between, whoever next finds that version logs it: the retry, or the next change of the link.

// Changes logs the changes to links.
type Changes struct {
	store store.Events
	since time.Time // versions from before the log began have no events
}

// logStart records when the log began.
type logStart struct {
	Since time.Time `json:"since"`
}

func (logStart) Name() string { return "start" }

const logStarts store.Set[logStart] = "event log"

// ChangesStore is what Changes needs.
type ChangesStore interface {
	store.Events
	store.Records
}

// StartChanges begins the log, unless another creator has.
func StartChanges(ctx context.Context, s ChangesStore) (*Changes, error) {
	start, err := logStarts.Get(ctx, s, logStart{}.Name())
	if errors.Is(err, store.ErrNotFound) {
		start, err = logStarts.Add(ctx, s, logStart{link.Now()})
	}
	return &Changes{s, start.Since}, err
}

// Log logs the event of a version that the caller has just written.
func (c *Changes) Log(ctx context.Context, l link.Link) error {
	if !hasEvent(l) {
		return nil
	}
	return appendChange(ctx, c.store, l)
}

// MakeSure logs the event of a version that anyone wrote, unless it is known to be there.
func (c *Changes) MakeSure(ctx context.Context, l link.Link) error {
	if !hasEvent(l) || entryOf(l).At.Before(c.since) {
		return nil
	}
	return appendUnlessLogged(ctx, c.store, l)
}

func appendUnlessLogged(ctx context.Context, s store.Events, l link.Link) error {
	entry := entryOf(l)
	if time.Since(entry.At) > store.EventLifetime {
		return nil
	}
	logged, err := s.IsLogged(ctx, entry.ID, entry.At)
	if logged || err != nil {
		return err
	}
	return appendChange(ctx, s, l)
}

// hasEvent is false of a link that was purged, or that was imported as a deleted one.
func hasEvent(l link.Link) bool { return l.URL != "" && (!l.Deleted || !l.IsFirstWrite()) }

func appendChange(ctx context.Context, s store.EventWriter, l link.Link) error {
	entry := entryOf(l)
	entries := []store.NewEntry{{ID: entry.ID, Owner: l.Owner, Body: entry.encode(), ChangedAt: entry.At}}
	if entry.CopyFor = entry.PreviousOwner; entry.CopyFor != "" {
		entries = append(entries, store.NewEntry{ID: link.ID(link.DigestOf("copy", string(entry.ID[:]))), Owner: entry.CopyFor, Body: entry.encode()})
	}
	return s.AppendEvents(ctx, entries)
}

// entryOf gives the same id and time wherever it is called for a version.
func entryOf(l link.Link) Entry {
	entry := Entry{Type: client.LinkUpdated, At: l.UpdatedAt, Links: []loggedLink{{l.ID, client.EventLink{
		Key: l.Key, Domain: l.Domain, URL: l.URL, Owner: l.Owner, Version: l.Version, ExternalID: l.ExternalID, Metadata: l.Metadata,
		Title: l.Title, Tags: l.Tags, Disabled: l.Disabled != link.Enabled, StartsAt: l.StartsAt, ExpiresAt: l.ExpiresAt,
	}}}}
	switch {
	case l.Deleted:
		entry.Type = client.LinkDeleted
	case l.IsAsCreated():
		entry.Type, entry.At = client.LinkCreated, arrivalOf(l)
	}
	if entry.Type == client.LinkUpdated && l.Change.Version == l.Version {
		entry.PreviousOwner = l.Change.HandedOverFrom
	}
	entry.ID = link.ID(link.DigestOf("event", string(l.ID[:]), strconv.FormatInt(l.Version, 10)))
	return entry
}

// arrivalOf is when a link came into this Billet. An imported one has the time of its creation elsewhere.
func arrivalOf(l link.Link) time.Time {
	if imported := l.ID.Time(); imported.After(l.CreatedAt) {
		return imported
	}
	return l.CreatedAt
}
