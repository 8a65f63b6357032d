package storetest

import (
	"crypto/rand"
	"testing"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

func testClaimCompareAndSet(t *testing.T, s store.Store) {
	first := store.Claim{Name: link.DigestOf(rand.Text()), Version: 1, RequestDigest: link.DigestOf("r"), Key: "one", LinkID: link.NewID()}
	rival, second := first, first
	rival.Key = "rival"
	second.Version, second.Key = 2, "two"
	second.Settled = true
	second.ExpiresAt = link.Now().Add(time.Hour)

	must(t, wantNotFound(s.Claim(t.Context(), first.Name)))
	wantResult(t, first)(s.PutClaim(t.Context(), first))
	wantResult(t, first)(s.PutClaim(t.Context(), rival))
	wantResult(t, second)(s.PutClaim(t.Context(), second))
	rival.Version = 2
	wantResult(t, second)(s.PutClaim(t.Context(), rival))
	wantResult(t, second)(s.Claim(t.Context(), first.Name))
}

func testClaimExpiry(t *testing.T, s store.Store) {
	c := store.Claim{Name: link.DigestOf(rand.Text()), Version: 1, Key: "old", ExpiresAt: link.Now().Add(time.Second)}
	wantResult(t, c)(s.PutClaim(t.Context(), c))
	giveUpAt := time.Now().Add(10 * time.Second)
	for {
		err := wantNotFound(s.Claim(t.Context(), c.Name))
		if err == nil {
			break
		}
		if time.Now().After(giveUpAt) {
			t.Fatalf("the claim did not expire: %v", err)
		}
		time.Sleep(50 * time.Millisecond)
	}
	if time.Now().Before(c.ExpiresAt) {
		t.Error("the claim went before its time")
	}
	c.Key, c.ExpiresAt = "new", time.Time{}
	wantResult(t, c)(s.PutClaim(t.Context(), c))
}
