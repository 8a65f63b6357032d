package links_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/link/linktest"
)

func TestEverySettingMakesADifferentRequest(t *testing.T) {
	h := creatortest.New(t)
	plain := h.Create(links.Request{Settings: linktest.Plain()})
	for _, s := range linktest.Each(t) {
		first, again := h.Create(links.Request{Settings: s.Settings}), h.Create(links.Request{Settings: s.Settings})
		if first.RequestDigest == plain.RequestDigest || again.ID != first.ID {
			t.Errorf("%s does not count for reuse", s.Name)
		}
		if diff := cmp.Diff(s.Settings, h.Get(first.Key).Settings); diff != "" {
			t.Errorf("%s was not stored (-want +got)\n%s", s.Name, diff)
		}
	}
}

func TestEverySettingCanBeEditedAndPutBack(t *testing.T) {
	h := creatortest.New(t)
	ref := h.Create(links.Request{Settings: linktest.Plain()}).Ref
	for _, s := range linktest.Each(t) {
		for _, want := range []link.Settings{s.Settings, linktest.Plain()} {
			// The idempotency key is the same throughout, so an edit that was described like the last would be skipped as a retry.
			_, err := h.Editor.Edit(t.Context(), creatortest.Member(), ref, links.Patch{Fields: []string{s.Name}, Values: want}, links.Precondition{IdempotencyKey: "k"})
			h.Check(err)
			if diff := cmp.Diff(want, h.Get(ref.Key).Settings); diff != "" {
				t.Errorf("%s (-want +got)\n%s", s.Name, diff)
			}
		}
	}
}

// If this digest changed, reuse would miss stored links.
func TestTheDigestOfARequestStaysAsItIsStored(t *testing.T) {
	h := creatortest.New(t)
	settings := link.Settings{
		URL: "https://example.com/a", Title: "T", Tags: []string{"b", "a"}, Status: 301, ForwardQuery: true,
		StartsAt: time.Date(2090, 1, 1, 0, 0, 0, 0, time.UTC), ExpiresAt: time.Date(2091, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	l := h.Create(links.Request{Key: "k", Settings: settings})
	if got := fmt.Sprintf("%x", l.RequestDigest); got != "57c93922a7cf4357f620c794ef9e9d1c" {
		t.Errorf("the request's digest is %s", got)
	}
}
