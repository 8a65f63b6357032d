package auth_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/store"
)

// revoke returns the names of the tokens that have ended.
func revoke(h creatortest.Harness, caller auth.Principal, r auth.Revocation) string {
	h.Helper()
	revoked, err := h.Tokens.Revoke(h.Context(), caller, r)
	h.Check(err)
	var names []string
	for _, token := range revoked.Tokens {
		names = append(names, token.Label)
	}
	slices.Sort(names)
	return fmt.Sprint(names)
}

// expectTokens takes each name with its number of dependents, in alphabetical order.
func expectTokens(h creatortest.Harness, want string) {
	h.Helper()
	var got []string
	for _, token := range listTokens(h, creatortest.Admin(), "") {
		got = append(got, fmt.Sprint(token.Label, token.Dependents))
	}
	if slices.Sort(got); fmt.Sprint(got) != want {
		h.Fatalf("the tokens are %v, want %s", got, want)
	}
}

func named(h creatortest.Harness, maker auth.Principal, name string) auth.Principal {
	h.Helper()
	holder, _ := newToken(h, maker, auth.TokenRequest{Owner: "shop", Role: account.Member, Name: name})
	return holder
}

func TestRevokingAMembersTokenRevokesAllThatCameFromIt(t *testing.T) {
	h := creatortest.New(t)
	boss, _ := newToken(h, creatortest.Admin(), auth.TokenRequest{Owner: "it", Role: account.Admin, Name: "boss"})
	service := named(h, boss, "service")
	leaked := named(h, service, "leaked")
	named(h, service, "sibling")
	grandchild := named(h, named(h, leaked, "child"), "grandchild")
	expectTokens(h, "[boss0 child1 grandchild0 leaked2 service4 sibling0]")
	if made, err := h.Tokens.List(t.Context(), service, auth.TokenFilter{MadeBy: leaked.ID}); err != nil || len(made) != 1 || made[0].Label != "child" {
		t.Errorf("got %+v, %v", made, err)
	}

	for _, dryRun := range []bool{true, false} {
		if got := revoke(h, service, auth.Revocation{ID: leaked.ID, DryRun: dryRun}); got != "[child grandchild leaked]" {
			t.Errorf("with dry run %t, revoked %s", dryRun, got)
		}
	}
	h.Refused(link.Unauthorized, grandchild.CheckStillValid(t.Context()))
	h.Revoke(boss.ID)
	expectTokens(h, "[service1 sibling0]")
	if got := revoke(h, creatortest.Admin(), auth.Revocation{MadeBy: boss.ID}); got != "[service sibling]" {
		t.Errorf("revoked %s", got)
	}
}

func TestATokenThatIsRevokedElsewhereCanMakeNoOtherMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t)
		unaware := h.Another()
		leaked := named(unaware, creatortest.Admin(), "leaked")
		h.Revoke(leaked.ID)
		h.Check(leaked.CheckStillValid(t.Context())) // for 3 seconds more
		_, _, err := unaware.Tokens.Create(t.Context(), leaked, auth.TokenRequest{Role: account.Member})
		h.Refused(link.Unauthorized, err)
		expectTokens(h, "[]")
	})
}

func TestARevocationThatIsCutShortAnywhereIsFinishedByTheSameCall(t *testing.T) {
	for removals := range 3 {
		h := creatortest.New(t)
		leaked := named(h, named(h, creatortest.Admin(), "service"), "leaked")
		named(h, named(h, leaked, "child"), "grandchild")
		h.DB.Hook = func(string) error {
			if removals--; removals < 0 {
				return creatortest.ErrCrash
			}
			return nil
		}
		if _, err := h.Tokens.Revoke(t.Context(), creatortest.Admin(), auth.Revocation{ID: leaked.ID}); err == nil {
			t.Fatal("it was not cut short")
		}
		h.DB.Hook = nil
		// The last removal is done once its marker is stored.
		if _, err := h.Tokens.Revoke(t.Context(), creatortest.Admin(), auth.Revocation{ID: leaked.ID}); !link.HasCode(err, link.NotFound) {
			h.Check(err)
		}
		expectTokens(h, "[service0]")
	}
}

func TestATokenWhoseMakerWasRemovedAloneWorksUntilTheFirstInItsLineIsRevoked(t *testing.T) {
	h := creatortest.New(t)
	service := named(h, creatortest.Admin(), "service")
	rotated := named(h, service, "rotated")
	orphan := named(h, rotated, "orphan")
	_, err := store.Tokens.Remove(t.Context(), h.DB, rotated.ID)
	h.Check(err)
	h.Check(orphan.CheckStillValid(t.Context()))
	if got := revoke(h, creatortest.Admin(), auth.Revocation{ID: service.ID}); got != "[orphan service]" {
		t.Errorf("revoked %s", got)
	}
}
