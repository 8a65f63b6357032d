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

func testClaimAndCommit(t *testing.T, s store.Store) {
	claimFor := func(l link.Link) store.Claim {
		return store.Claim{Name: link.DigestOf(rand.Text()), Version: 1, Key: l.Key, LinkID: l.ID}
	}
	expect := func(claims []store.Claim, l link.Link, wantTried []store.Claim, wantRow link.Link) {
		t.Helper()
		tried, stored, err := s.ClaimAndCommit(t.Context(), claims, l)
		wantResult(t, wantTried)(tried, err)
		wantResult(t, wantRow)(stored, err)
	}
	winner, loser := NewLink(), NewLink()
	won := []store.Claim{claimFor(winner), claimFor(winner)}
	expect(won, winner, won, winner)
	wantResult(t, winner)(s.Link(t.Context(), winner.Ref))

	first, contested, last := claimFor(loser), claimFor(loser), claimFor(loser)
	contested.Name = won[1].Name
	expect([]store.Claim{first, contested, last}, loser, []store.Claim{first, won[1]}, link.Link{})
	wantResult(t, []store.Claim{first, won[1], {}})(s.ClaimsNamed(t.Context(), []link.Digest{first.Name, contested.Name, last.Name}))
	must(t, wantNotFound(s.Link(t.Context(), loser.Ref)))

	// A key that is taken does not undo the claim.
	loser.Ref = winner.Ref
	expect([]store.Claim{last}, loser, []store.Claim{last}, winner)
	wantResult(t, last)(s.Claim(t.Context(), last.Name))

	missing := claimFor(loser)
	missing.Version = 2
	_, stored, err := s.ClaimAndCommit(t.Context(), []store.Claim{missing}, NewLink())
	must(t, wantNotFound(stored, err))
}
