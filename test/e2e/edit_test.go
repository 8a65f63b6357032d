package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/client"
)

func TestAPatchSetsWhatItNamesAndNullClears(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u := f.member()
		plain := u.shorten()
		path := "/links/" + plain.Key
		full := u.expect(200, "PATCH", path, `{"title":"T","tags":["a"],"redirect_status":308,"forward_query":true,
			"starts_at":"2080-01-01T00:00:00Z","expires_at":"2090-01-01T00:00:00Z"}`)
		if full.Title != "T" || len(full.Tags) != 1 || full.RedirectStatus != 308 || !full.ForwardQuery || full.State != "scheduled" ||
			full.ExpiresAt.Year() != 2090 || full.URL != plain.URL || full.Version != 2 {
			f.Errorf("got %+v", full)
		}
		if diff := cmp.Diff(full, u.expect(200, "PATCH", path, `{"title":"T"}`)); diff != "" {
			f.Errorf("an edit that changes nothing:\n%s", diff)
		}
		f.expectProblem(u.call("PATCH", path, `{"url":null}`), 422, "invalid", "url:")
		f.expectProblem(u.call("PATCH", path, `{"expires_at":"2085-01-01T00:00:00+24:00"}`), 422, "invalid", "offset")
		f.expectProblem(u.call("PATCH", path, `{"key":"other"}`), 422, "invalid", "key:")
		f.expectProblem(u.call("PATCH", path, `{"url":"javascript:alert(1)"}`), 422, "invalid", "never allowed")
		f.expectProblem(u.call("PATCH", path, `{"url":"`+plain.ShortURL+`"}`), 422, "invalid", "already a short link")
		f.expectProblem(u.call("PATCH", path, `{"expires_at":"2070-01-01T00:00:00Z"}`), 422, "invalid", "after starts_at")
		f.expectProblem(u.call("PATCH", path, `{"title":"`+strings.Repeat("a", 501)+`"}`), 422, "limit_exceeded", "title:")

		if again := u.create(client.CreateRequest{URL: plain.URL}); again.Key == plain.Key {
			f.Error("reuse gave a link that has been put off")
		}

		cleared := u.expect(200, "PATCH", path, `{"title":null,"tags":null,"redirect_status":null,"forward_query":null,"starts_at":null,"expires_at":null,"disabled":null}`)
		plain.Version, plain.UpdatedAt = 3, cleared.UpdatedAt
		if diff := cmp.Diff(plain, cleared); diff != "" {
			f.Errorf("(-want +got)\n%s", diff)
		}
	})
}

func TestIfMatchGuardsAChangeEvenAcrossTheReuseOfAKey(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u, key := f.member(), unique()
		path, create := "/links/"+key, `{"url":"example.com","key":"`+key+`","title":"first"}`
		u.expect(201, "POST", "/links", create)
		etag := u.call("GET", path, "").header.Get("ETag")
		u.expect(200, "PATCH", path, `{"title":"a"}`, "If-Match", etag)
		f.expectProblem(u.call("PATCH", path, `{"title":"a"}`, "If-Match", etag), 412, "version_mismatch", "version 2")
		f.expectProblem(u.call("DELETE", path, "", "If-Match", "nonsense"), 412, "version_mismatch", "")
		u.expect(200, "PATCH", path, `{"title":"b"}`, "If-Match", `"9", W/"2"`)
		u.expect(204, "DELETE", path, "", "If-Match", "*")
		for _, method := range []string{"GET", "PATCH", "DELETE"} {
			u.expect(404, method, path, "{}")
		}
		u.expect(201, "POST", "/links", create)
		u.expect(412, "DELETE", path, "", "If-Match", etag)
	})
}

func TestAKeyNeverChangesHands(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		owner, other := f.member(), f.member()
		for _, end := range []func(client.Link){
			func(l client.Link) { f.check(owner.Delete(f.Context(), l.Ref())) },
			func(l client.Link) { owner.edit(l, client.Patch{ExpiresAt: new(time.Now())}) },
		} {
			request := client.CreateRequest{URL: "https://example.com/" + unique(), Tags: []string{"old"}}
			old := owner.create(request)
			f.check(f.redirects(old))
			end(old)
			if again := owner.create(request); again.Key == old.Key {
				f.Errorf("reuse gave the ended link %s", old.Key)
			}

			body := `{"url":"https://example.com/new","key":"` + old.Key + `"}`
			f.expectProblem(other.call("POST", "/links", body), 409, "key_taken", "")
			again := owner.viaCreator(1).expect(201, "POST", "/links", body)
			if len(again.Tags) > 0 || !again.CreatedAt.After(old.CreatedAt) {
				f.Errorf("the new link has the old one's past: %+v", again)
			}
			f.check(f.redirects(again))
		}
	})
}

func TestACachedLinkStartsAndExpiresOnTime(t *testing.T) {
	t.Parallel()
	// The process is private so that its metrics count this link's visits alone.
	onEachStore(t, nil, func(f fixture) {
		// A slow machine can miss a whole phase, which proves nothing. It tries again with longer ones.
		for phase := time.Second; phase < time.Minute; phase *= 2 {
			if f.watchStartAndExpiry(phase) {
				return
			}
		}
		f.Error("the link was never seen to start and expire while it was cached")
	})
}

// watchStartAndExpiry visits a link that starts after one phase and expires after
// another, and fails the test on any answer that is wrong for its time. It reports
// whether the link was seen before its start, then redirecting from the cache, and then expired.
func (f fixture) watchStartAndExpiry(phase time.Duration) bool {
	const storeReads = "billet_cache_load_duration_seconds_count"
	starts := time.Now().Add(phase).Truncate(time.Millisecond)
	expires := starts.Add(phase)
	statusAt := func(now time.Time) int {
		switch {
		case now.Before(starts):
			return 404
		case now.Before(expires):
			return 302
		}
		return 410
	}
	l, err := f.admin().Create(f.Context(), client.CreateRequest{URL: unique() + ".example", StartsAt: starts, ExpiresAt: expires})
	if err != nil && time.Now().After(expires) {
		return false
	}
	f.check(err)

	readsBefore := f.metric(f.Redirectors[0], storeReads)
	seen, stayedCached := map[int]bool{}, false
	for !seen[410] {
		asked := time.Now()
		a, err := f.send("GET", l.ShortURL, "")
		f.check(err)
		// The statuses follow one another in time, and the redirector read its clock during the request.
		order := []int{404, 302, 410}
		earliest, latest := slices.Index(order, statusAt(asked)), slices.Index(order, statusAt(time.Now()))
		if !slices.Contains(order[earliest:latest+1], a.status) {
			f.Fatalf("%v after the start of a link that lasts %v: got %d, want %d", asked.Sub(starts), phase, a.status, statusAt(asked))
		}
		seen[a.status] = true
		if a.status == 302 {
			stayedCached = f.metric(f.Redirectors[0], storeReads) == readsBefore+1
		}
		time.Sleep(10 * time.Millisecond)
	}
	return seen[404] && stayedCached
}
