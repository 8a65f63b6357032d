package storetest

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// readLog returns the entries whose bodies have a prefix, once the log is complete up to now.
func readLog(t *testing.T, s store.Store, scope, prefix string, from store.LogPosition) (entries []store.LogEntry, next store.LogPosition) {
	for end := time.Now(); ; {
		page, err := s.EventsFrom(t.Context(), scope, from)
		must(t, err)
		for _, e := range page.Entries {
			if strings.HasPrefix(string(e.Body), prefix) {
				entries = append(entries, e)
			}
		}
		if from = page.Next; page.CompleteTo.After(end) {
			return entries, from
		}
		if !page.CompleteTo.IsZero() {
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func bodiesOf(entries []store.LogEntry) (bodies []string) {
	for _, e := range entries {
		// A slow write may be repeated.
		if !slices.Contains(bodies, string(e.Body)) {
			bodies = append(bodies, string(e.Body))
		}
	}
	return bodies
}

func testEventLog(t *testing.T, s store.Store) {
	owner, start := rand.Text(), store.LogPositionAt(time.Now().Add(-store.EventLifetime))
	var all, owners []string
	// These span more than two pages, and two seconds.
	for range 3 {
		var entries []store.NewEntry
		for i := range store.EntriesPerPage {
			entry := store.NewEntry{ID: link.NewID(), Owner: owner, Body: fmt.Append(nil, owner, " ", len(all))}
			if all = append(all, string(entry.Body)); i%10 == 9 {
				entry.Owner += " and another"
			} else {
				owners = append(owners, string(entry.Body))
			}
			entries = append(entries, entry)
		}
		must(t, s.AppendEvents(t.Context(), entries))
		time.Sleep(510 * time.Millisecond)
	}

	entries, end := readLog(t, s, owner, owner, start)
	wantResult(t, owners)(bodiesOf(entries), nil)
	entries[5].Body = []byte(owner + " replaced")
	all[5] = string(entries[5].Body)
	must(t, s.ReplaceEntry(t.Context(), owner, entries[5]))
	must(t, s.AppendEvents(t.Context(), []store.NewEntry{{ID: link.NewID(), Owner: owner, Body: []byte(owner + " late")}}))

	ofSite, _ := readLog(t, s, "", owner, start)
	wantResult(t, append(all, owner+" late"))(bodiesOf(ofSite), nil)
	later, _ := readLog(t, s, owner, owner, end)
	wantResult(t, []string{owner + " late"})(bodiesOf(later), nil)
	page, err := s.EventsFrom(t.Context(), owner, entries[5].LogPosition)
	must(t, err)
	wantResult(t, entries[5:7])(page.Entries[:2], nil)
}
