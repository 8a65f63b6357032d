package api_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"billet/client"
	"billet/creator/links"
	"billet/internal/link"
)

func TestNowIsATimeInAnEditAndItsRetry(t *testing.T) {
	s := newServer(t)
	s.Create(links.Request{Key: "a", Settings: link.Settings{URL: "a.test"}})
	before := time.Now().Truncate(time.Millisecond)
	for range 2 {
		l := decode[client.Link](s, s.send("PATCH", "/links/a", `{"expires_at":"now"}`, "If-Match", "1", "Idempotency-Key", "k"), http.StatusOK)
		if l.State != "expired" || l.Version != 2 || l.ExpiresAt.Before(before) {
			t.Errorf("got %+v", l)
		}
	}
	p := decode[client.Problem](s, s.send("PATCH", "/links/a", `{"starts_at":"soon"}`), http.StatusUnprocessableEntity)
	if p.Field != "starts_at" || !strings.Contains(p.Detail, "RFC 3339 time such as 2030-12-31T18:00:00Z, or now") {
		t.Errorf("got %+v", p)
	}
}

func TestNowIsATimeInAnUpdateAndItsFilter(t *testing.T) {
	s := newServer(t)
	s.Create(links.Request{Key: "a", Settings: link.Settings{URL: "a.test", StartsAt: time.Now().Add(time.Hour)}})
	w := s.send("POST", "/links:update", `{"filter":{"created_to":"now"},"set":{"starts_at":"now"}}`)
	if l := decode[client.Link](s, s.send("GET", "/links/a", ""), http.StatusOK); l.State != "active" || l.StartsAt == nil {
		t.Errorf("got %+v after %s", l, w.Body)
	}
}
