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

var (
	sharedLinksMu sync.Mutex
	sharedLinksOf = map[*testbed.System][]client.Link{}
)

// sharedLinks returns n links that tests may visit but not change. They are made
// once for each system, since making them is most of what such a test costs.
func (f fixture) sharedLinks(n int) []client.Link {
	sharedLinksMu.Lock()
	defer sharedLinksMu.Unlock()
	if missing := n - len(sharedLinksOf[f.System]); missing > 0 {
		sharedLinksOf[f.System] = append(sharedLinksOf[f.System], f.member().createMany(missing)...)
	}
	return sharedLinksOf[f.System][:n]
}

func TestConcurrentCreatesGiveDistinctKeysThatRedirectAtOnce(t *testing.T) {
	onEachSystem(t, func(f fixture) { f.expectDistinctKeys(f.sharedLinks(300)) })
}

func TestChaosTwoThousandConcurrentCreatesGiveTwoThousandKeysThatRedirectAtOnce(t *testing.T) {
	testbed.NeedChaos(t)
	onEachSystem(t, func(f fixture) { f.expectDistinctKeys(f.sharedLinks(2000)) })
}

func TestAHundredRivalsAllGetAnAnswer(t *testing.T) {
	onEachSystem(t, raceRivals)
}

// raceRivals sends a hundred conflicting creates at once, in each way that creates can conflict.
func raceRivals(f fixture) {
	u := f.member()
	race := func(body func(i int) string, headers ...string) (statuses map[int]int) {
		statuses = map[int]int{}
		var mu sync.Mutex
		f.inParallel(100, 100, func(i int) error {
			api := f.Creators[i%len(f.Creators)].API
			a, err := f.send(http.MethodPost, api+"/api/v1/links", body(i), slices.Concat(headers, []string{"Authorization", "Bearer " + u.token})...)
			mu.Lock()
			defer mu.Unlock()
			statuses[a.status]++
			return err
		})
		return statuses
	}
	expect := func(name string, got, want map[int]int, links int) {
		if keys := u.listKeys(client.Query{}); !maps.Equal(got, want) || len(keys) != links {
			f.Errorf("%s: got the statuses %v and the links %q; want %v and %d", name, got, keys, want, links)
		}
	}
	key := unique()
	expect("one URL", race(func(int) string { return `{"url":"example.com/one"}` }), map[int]int{201: 1, 200: 99}, 1)
	expect("one custom key", race(func(i int) string { return fmt.Sprintf(`{"url":"example.com/%d","key":"%s"}`, i, key) }), map[int]int{201: 1, 409: 99}, 2)
	expect("one Idempotency-Key", race(func(int) string { return `{"url":"example.com/one","reuse":false}` }, "Idempotency-Key", key), map[int]int{201: 1, 200: 99}, 3)

	winner, err := u.Get(f.Context(), client.Ref{Key: key})
	f.check(err)
	f.check(f.redirects(winner))

	// Of twenty edits that name one version, one wins.
	var mu sync.Mutex
	edits := map[int]int{}
	f.inParallel(20, 20, func(i int) error {
		_, err := u.viaCreator(i).Edit(f.Context(), winner.Ref(), client.Patch{Title: new(fmt.Sprint(i))}, client.IfVersion(1))
		mu.Lock()
		defer mu.Unlock()
		edits[statusOf(err)]++
		return nil
	})
	expect("one version", edits, map[int]int{0: 1, 412: 19}, 3)
}
