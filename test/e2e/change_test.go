package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"billet/client"
	"billet/internal/link"
)

// change alters a link, and returns a check that redirectors have seen the change.
type change func(f fixture, c *client.Client, l client.Link) (seen func(fixture) error)

func changes() map[string]change {
	return map[string]change{
		"edit": func(f fixture, c *client.Client, l client.Link) func(fixture) error {
			moved, err := c.Edit(f.Context(), l.Ref(), client.Patch{URL: new(l.URL + "moved")}, client.IfVersion(l.Version))
			f.check(err)
			return func(f fixture) error { return f.visit("", "/"+moved.Key, 302, l.URL+"moved") }
		},
		"delete": func(f fixture, c *client.Client, l client.Link) func(fixture) error {
			f.check(c.Delete(f.Context(), l.Ref()))
			return func(f fixture) error { return f.isGone(l) }
		},
		"block": func(f fixture, c *client.Client, l client.Link) func(fixture) error {
			_, err := c.AddBlock(f.Context(), client.BlockRequest{Host: link.Split(l.URL).Host})
			f.check(err)
			return func(f fixture) error { return f.isGone(l) }
		},
	}
}

// newCachedLink makes a link on a host of its own, and has every redirector cache it.
func (f fixture) newCachedLink() client.Link {
	f.Helper()
	l := f.admin().create(client.CreateRequest{URL: unique() + ".example"})
	f.check(f.redirects(l))
	return l
}

func TestAChangeToACachedLinkIsSeenWithinTwoSeconds(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		for _, apply := range changes() {
			seen := apply(f, f.admin().Client, f.newCachedLink())
			f.withinTwoSeconds(func() error { return seen(f) })
		}
	})
}

func TestAHotLinkIsReadOnceWhileOthersChange(t *testing.T) {
	onEachSystem(t, func(f fixture) {
		const reads = "billet_cache_load_duration_seconds_count"
		hot, other := f.newCachedLink(), f.newCachedLink()
		moved := f.admin().edit(other, client.Patch{URL: new("https://example.com/")})
		f.withinTwoSeconds(func() error { return f.redirects(moved) })
		before := f.metric(f.Redirectors[0], reads)
		f.inParallel(200, 4, func(int) error { return f.redirects(hot) })
		if more := f.metric(f.Redirectors[0], reads) - before; more != 0 {
			f.Errorf("the store was read %v times", more)
		}
	})
}

func TestAFrozenRedirectorWakesToTheChangesThatItMissed(t *testing.T) {
	t.Parallel()
	f := cluster(t)
	frozen := f.startRedirector()
	f = f.viaRedirector(f.Redirectors[0], frozen)
	var links []client.Link
	for range changes() {
		links = append(links, f.newCachedLink())
	}
	frozen.Freeze()
	defer frozen.Thaw()
	var checks []func(fixture) error
	for _, apply := range changes() {
		checks = append(checks, apply(f, f.admin().Client, links[len(checks)]))
	}
	// The freeze outlasts the 5 seconds of notices that a redirector reads again, and these
	// visits wait in the kernel until it ends. Their very first answers must be right.
	thaw := time.AfterFunc(8*time.Second, frozen.Thaw)
	defer thaw.Stop()
	f.inParallel(len(checks), len(checks), func(i int) error { return checks[i](f.viaRedirector(frozen)) })
	for _, seen := range checks {
		f.check(seen(f))
	}
}

// The creator is killed in a bulk delete, and nobody tries again.
func TestEveryChangeThatADeadCreatorStoredReachesVisitorsListsAndEvents(t *testing.T) {
	t.Parallel()
	onEachStore(t, nil, func(f fixture) {
		u, doomed := f.member(), f.Creators[0]
		links := u.createMany(300)
		f.allRedirect(links)
		var deleting sync.WaitGroup
		deleting.Go(func() {
			_, _ = u.Update(f.Context(), client.UpdateRequest{Filter: client.Filter{Owner: u.owner}, Delete: true}, nil) // it is cut short
		})
		f.eventually(time.Minute, func() error {
			if !strings.Contains(doomed.Output(), "link_deleted") {
				return errors.New("no link has been deleted yet")
			}
			return nil
		})
		doomed.Kill()
		deleting.Wait()
		f.check(f.Start())

		f.check(within(30*time.Second, func() error { return u.checkDeletionsAgree(links) }))
	})
}

// checkDeletionsAgree fails unless visitors, the list and the events all know which of the links are deleted.
func (u user) checkDeletionsAgree(links []client.Link) error {
	hasEvent := map[string]bool{}
	for q, more := (client.EventQuery{Types: []string{client.LinkDeleted}}), true; more; {
		page, err := u.EventPage(u.Context(), q)
		if err != nil {
			return err
		}
		for _, event := range page.Events {
			hasEvent[event.Data.Link.Key] = true
		}
		q.Cursor, more = page.NextCursor, page.HasMore
	}
	listed := u.listKeys(client.Query{Limit: len(links)})
	for _, l := range links {
		_, err := u.Get(u.Context(), l.Ref())
		isDeleted := statusOf(err) == http.StatusNotFound
		if isGone := u.isGone(l) == nil; isGone != isDeleted || hasEvent[l.Key] != isDeleted || slices.Contains(listed, l.Key) == isDeleted {
			return fmt.Errorf("%s is deleted: %t; for visitors: %t; in the events: %t", l.Key, isDeleted, isGone, hasEvent[l.Key])
		}
	}
	return nil
}
