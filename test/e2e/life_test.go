package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/client"
)

func TestAPatchSetsWhatItNamesAndNullClears(t *testing.T) {
	everywhere(t, func(w world) {
		u := w.member()
		plain := u.shorten()
		path := "/links/" + plain.Key
		full := u.expect(200, "PATCH", path, `{"title":"T","tags":["a"],"redirect_status":308,"forward_query":true,
			"starts_at":"2080-01-01T00:00:00Z","expires_at":"2090-01-01T00:00:00Z"}`)
		if full.Title != "T" || len(full.Tags) != 1 || full.RedirectStatus != 308 || !full.ForwardQuery || full.State != "scheduled" ||
			full.ExpiresAt.Year() != 2090 || full.URL != plain.URL || full.Version != 2 {
			w.Errorf("got %+v", full)
		}
		if diff := cmp.Diff(full, u.expect(200, "PATCH", path, `{"title":"T"}`)); diff != "" {
			w.Errorf("an edit that changes nothing:\n%s", diff)
		}
		w.refusal(u.call("PATCH", path, `{"url":null}`), 422, "invalid", "url:")
		w.refusal(u.call("PATCH", path, `{"expires_at":"2085-01-01T00:00:00+24:00"}`), 422, "invalid", "offset")
		w.refusal(u.call("PATCH", path, `{"key":"other"}`), 422, "invalid", "key:")
		w.refusal(u.call("PATCH", path, `{"url":"javascript:alert(1)"}`), 422, "invalid", "never allowed")
		w.refusal(u.call("PATCH", path, `{"url":"`+plain.ShortURL+`"}`), 422, "invalid", "already a short link")
		w.refusal(u.call("PATCH", path, `{"expires_at":"2070-01-01T00:00:00Z"}`), 422, "invalid", "after starts_at")
		w.refusal(u.call("PATCH", path, `{"title":"`+strings.Repeat("a", 501)+`"}`), 422, "limit_exceeded", "title:")

		if again := u.create(client.CreateRequest{URL: plain.URL}); again.Key == plain.Key {
			w.Error("reuse gave a link that has been put off")
		}

		cleared := u.expect(200, "PATCH", path, `{"title":null,"tags":null,"redirect_status":null,"forward_query":null,"starts_at":null,"expires_at":null,"disabled":null}`)
		plain.Version, plain.UpdatedAt = 3, cleared.UpdatedAt
		if diff := cmp.Diff(plain, cleared); diff != "" {
			w.Errorf("(-want +got)\n%s", diff)
		}
	})
}

func TestIfMatchGuardsAChangeEvenAcrossTheReuseOfAKey(t *testing.T) {
	everywhere(t, func(w world) {
		u, key := w.member(), unique()
		path, create := "/links/"+key, `{"url":"example.com","key":"`+key+`","title":"first"}`
		u.expect(201, "POST", "/links", create)
		etag := u.call("GET", path, "").header.Get("ETag")
		u.expect(200, "PATCH", path, `{"title":"a"}`, "If-Match", etag)
		w.refusal(u.call("PATCH", path, `{"title":"a"}`, "If-Match", etag), 412, "version_mismatch", "version 2")
		w.refusal(u.call("DELETE", path, "", "If-Match", "nonsense"), 412, "version_mismatch", "")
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
	everywhere(t, func(w world) {
		owner, other := w.member(), w.member()
		for _, end := range []func(client.Link){
			func(l client.Link) { w.check(owner.Delete(w.Context(), l.Ref())) },
			func(l client.Link) { owner.edit(l, client.Patch{ExpiresAt: new(time.Now())}) },
		} {
			request := client.CreateRequest{URL: "https://example.com/" + unique(), Tags: []string{"old"}}
			old := owner.create(request)
			w.check(w.leads(old))
			end(old)
			if again := owner.create(request); again.Key == old.Key {
				w.Errorf("reuse gave the ended link %s", old.Key)
			}

			body := `{"url":"https://example.com/new","key":"` + old.Key + `"}`
			w.refusal(other.call("POST", "/links", body), 409, "key_taken", "")
			again := owner.via(1).expect(201, "POST", "/links", body)
			if len(again.Tags) > 0 || !again.CreatedAt.After(old.CreatedAt) {
				w.Errorf("the new link has the old one's past: %+v", again)
			}
			w.check(w.leads(again))
		}
	})
}

func TestACachedLinkStartsAndExpiresOnTime(t *testing.T) {
	everywhere(t, func(w world) {
		u := w.member()
		starts := time.Now().Add(time.Second)
		l := u.create(client.CreateRequest{URL: "example.com", StartsAt: starts, ExpiresAt: starts.Add(time.Second)})
		statusAt := func(now time.Time) int {
			switch {
			case now.Before(*l.StartsAt):
				return 404
			case now.Before(*l.ExpiresAt):
				return 302
			}
			return 410
		}
		w.eventually(time.Minute, func() error {
			before := time.Now()
			a, err := send(w.Context(), "GET", l.ShortURL, "")
			if a.status != statusAt(before) && a.status != statusAt(time.Now()) {
				w.Errorf("%v after the start: %d, %v", before.Sub(starts), a.status, err)
			}
			return w.gone(l)
		})
	})
}
