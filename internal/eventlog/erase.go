package eventlog

import (
	"context"
	"sync"
	"time"

	"billet/client"
	"billet/internal/backoff"
	"billet/internal/link"
	"billet/internal/store"
)

// maxToErase bounds the memory of an Eraser, to some megabytes.
const maxToErase = 200_000

// Eraser takes what a purge erases out of the log too. The events stay, so that no reader
// misses one, with nothing of the link but its key and external id. It is safe for concurrent use.
type Eraser struct {
	Store store.Events

	mu      sync.Mutex
	byOwner map[string]map[link.ID]bool
	links   int
	newest  time.Time // of any event of those links
}

// MakeSureOfDeletion is Changes.MakeSure for a deleted link that is about to be erased. The purge itself may have deleted it.
func (e *Eraser) MakeSureOfDeletion(ctx context.Context, l link.Link) error {
	if !hasEvent(l) {
		return nil
	}
	l.Settings = link.Settings{Options: link.Options{ExternalID: l.ExternalID}}
	return appendUnlessLogged(ctx, e.Store, l)
}

// Add takes a link as it was before the purge, and does nothing if it ended too long ago to be in the
// log. Otherwise it keeps the link for Flush, because erasing one means reading all of its owner's log.
func (e *Eraser) Add(ctx context.Context, l link.Link) error {
	lastEvent := arrivalOf(l)
	for _, t := range []time.Time{l.UpdatedAt, l.ExpiresAt} {
		if t.After(lastEvent) && t.Before(time.Now()) {
			lastEvent = t
		}
	}
	if time.Since(lastEvent) > store.EventLifetime+store.EventGrace {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.byOwner == nil {
		e.byOwner = map[string]map[link.ID]bool{}
	}
	if e.byOwner[l.Owner] == nil {
		e.byOwner[l.Owner] = map[link.ID]bool{}
	}
	e.byOwner[l.Owner][l.ID] = true
	if lastEvent.After(e.newest) && lastEvent.Before(time.Now()) {
		e.newest = lastEvent
	}
	if e.links++; e.links < maxToErase {
		return nil
	}
	return e.flush(ctx)
}

// Flush erases the links that were added.
func (e *Eraser) Flush(ctx context.Context) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.flush(ctx)
}

func (e *Eraser) flush(ctx context.Context) error {
	for owner, ids := range e.byOwner {
		if err := e.eraseFromLog(ctx, owner, ids); err != nil {
			return err
		}
		e.links -= len(ids)
		delete(e.byOwner, owner)
	}
	return nil
}

func (e *Eraser) eraseFromLog(ctx context.Context, owner string, ids map[link.ID]bool) error {
	// An event is logged up to a second after it happened, and a store may hold back the newest.
	end := e.newest.Add(time.Second)
	for from := store.LogPositionAt(time.Now().Add(-store.EventLifetime - store.EventGrace)); ; {
		page, err := e.Store.EventsFrom(ctx, owner, from)
		if err != nil {
			return err
		}
		for _, stored := range page.Entries {
			entry, err := Decode(stored.Body)
			if err == nil && entry.erase(ids) {
				err = e.Store.ReplaceEntry(ctx, owner, store.LogEntry{LogPosition: stored.LogPosition, Body: entry.encode()})
			}
			if err != nil {
				return err
			}
		}
		if from = page.Next; page.CompleteTo.IsZero() {
			continue
		}
		if err := backoff.Sleep(ctx, end.Sub(page.CompleteTo)); err != nil || page.CompleteTo.After(end) {
			return err
		}
	}
}

// erase reports whether it changed anything.
func (e *Entry) erase(ids map[link.ID]bool) (changed bool) {
	for i, l := range e.Links {
		if ids[l.ID] && l.URL != "" {
			e.Links[i].EventLink = client.EventLink{Key: l.Key, Domain: l.Domain, Owner: l.Owner, Version: l.Version, ExternalID: l.ExternalID}
			changed = true
		}
	}
	for i, click := range e.Clicks {
		if ids[e.Links[click.Link].ID] {
			e.Clicks[i].Click = client.Click{Bot: click.Bot}
		}
	}
	return changed
}
