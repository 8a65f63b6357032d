package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"

	"billet/client"
	"billet/test/testbed"
)

// many makes n links, 64 at a time through every creator, and visits each on
// every redirector the moment that its create returns.
func (u user) many(n int) []client.Link {
	u.Helper()
	stem, through := unique(), []user{u.via(0), u.via(1)}
	links := make([]client.Link, n)
	u.inParallel(n, 64, func(i int) (err error) {
		target := fmt.Sprintf("https://example.com/%s/%d", stem, i)
		if links[i], err = through[i%2].Create(u.Context(), client.CreateRequest{URL: target}); err != nil {
			return err
		}
		return u.visit("", "/"+links[i].Key, 302, target)
	})
	u.distinct(links)
	return links
}

func (w world) distinct(links []client.Link) {
	w.Helper()
	keys := map[string]bool{}
	for _, l := range links {
		keys[l.Key] = true
	}
	if len(keys) != len(links) {
		w.Fatalf("%d links have %d keys", len(links), len(keys))
	}
}

// stock is 2,000 links, made once for each system. The first 1,000 are all of one owner's.
type stock struct {
	owner, token string
	links        []client.Link
}

var (
	stocksMu sync.Mutex
	stocks   = map[*testbed.System]stock{}
)

func (w world) stock() stock {
	stocksMu.Lock()
	defer stocksMu.Unlock()
	if stocks[w.System].links == nil {
		u := w.member()
		stocks[w.System] = stock{u.owner, u.token, append(u.many(1000), w.member().many(1000)...)}
	}
	return stocks[w.System]
}

func TestTwoThousandConcurrentCreatesGiveTwoThousandKeysThatRedirectAtOnce(t *testing.T) {
	everywhere(t, func(w world) { w.distinct(w.stock().links) })
}

func TestAHundredRivalsAllGetAnAnswer(t *testing.T) {
	everywhere(t, races)
}

func races(w world) {
	u := w.member()
	race := func(body func(i int) string, headers ...string) (statuses map[int]int) {
		statuses = map[int]int{}
		var mu sync.Mutex
		w.inParallel(100, 100, func(i int) error {
			api := w.Creators[i%len(w.Creators)].API
			a, err := send(w.Context(), http.MethodPost, api+"/api/v1/links", body(i), slices.Concat(headers, []string{"Authorization", "Bearer " + u.token})...)
			mu.Lock()
			defer mu.Unlock()
			statuses[a.status]++
			return err
		})
		return statuses
	}
	expect := func(name string, got, want map[int]int, links int) {
		if keys := u.keys(client.Query{}); !maps.Equal(got, want) || len(keys) != links {
			w.Errorf("%s: got the statuses %v and the links %q; want %v and %d", name, got, keys, want, links)
		}
	}
	key := unique()
	expect("one URL", race(func(int) string { return `{"url":"example.com/one"}` }), map[int]int{201: 1, 200: 99}, 1)
	expect("one custom key", race(func(i int) string { return fmt.Sprintf(`{"url":"example.com/%d","key":"%s"}`, i, key) }), map[int]int{201: 1, 409: 99}, 2)
	expect("one Idempotency-Key", race(func(int) string { return `{"url":"example.com/one","reuse":false}` }, "Idempotency-Key", key), map[int]int{201: 1, 200: 99}, 3)

	winner, err := u.Get(w.Context(), client.Ref{Key: key})
	w.check(err)
	w.check(w.leads(winner))

	// Of twenty edits that name one version, one wins.
	var mu sync.Mutex
	edits := map[int]int{}
	w.inParallel(20, 20, func(i int) error {
		_, err := u.via(i).Edit(w.Context(), winner.Ref(), client.Patch{Title: new(fmt.Sprint(i))}, client.IfVersion(1))
		mu.Lock()
		defer mu.Unlock()
		edits[statusOf(err)]++
		return nil
	})
	expect("one version", edits, map[int]int{0: 1, 412: 19}, 3)
}
