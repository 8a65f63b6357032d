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

// readLogBackwards returns the entries before a position whose bodies have a prefix, but oldest first, as readLog does.
func readLogBackwards(t *testing.T, s store.Store, scope, prefix string, before store.LogPosition) (entries []store.LogEntry) {
	for before != (store.LogPosition{}) {
		page, err := s.EventsBefore(t.Context(), scope, before)
		must(t, err)
		if len(page.Entries) > store.EntriesPerPage || page.Next.Compare(before) >= 0 {
			t.Fatalf("the page before %v has %d entries, and goes on at %v", before, len(page.Entries), page.Next)
		}
		entries, before = append(entries, page.Entries...), page.Next
	}
	slices.Reverse(entries)
	return slices.DeleteFunc(entries, func(e store.LogEntry) bool { return !strings.HasPrefix(string(e.Body), prefix) })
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

	// Reading backwards holds nothing back, so this comes before the wait for the late entry.
	soon := store.LogPositionAt(time.Now().Add(time.Hour))
	backwards := readLogBackwards(t, s, "", owner, soon)
	ofSite, _ := readLog(t, s, "", owner, start)
	wantResult(t, bodiesOf(ofSite))(bodiesOf(backwards), nil)
	wantResult(t, append(all, owner+" late"))(bodiesOf(ofSite), nil)
	later, _ := readLog(t, s, owner, owner, end)
	wantResult(t, []string{owner + " late"})(bodiesOf(later), nil)
	page, err := s.EventsFrom(t.Context(), owner, entries[5].LogPosition)
	must(t, err)
	wantResult(t, entries[5:7])(page.Entries[:2], nil)

	wantResult(t, slices.Concat(entries, later))(readLogBackwards(t, s, owner, owner, soon), nil)
	wantResult(t, entries[:150])(readLogBackwards(t, s, owner, owner, entries[150].LogPosition), nil)
	wantResult(t, entries[:151])(readLogBackwards(t, s, owner, owner, entries[150].Next()), nil)
	wantResult(t, 0)(len(readLogBackwards(t, s, owner+" and nobody", "", soon)), nil)
}
