package site_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"billet/creator"
	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/creator/site"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

func TestTheLimitsOnDomainsBlocksAndTokensAreRefusedByName(t *testing.T) {
	h := creatortest.Harness{T: t, DB: &creatortest.Store{Store: storetest.SQLite(t), Padding: map[string]int{
		string(store.Domains): link.MaxDomains, string(store.Blocks): link.MaxBlocks - 1, string(store.Tokens): account.MaxTokens - 1,
	}}}.Another()
	for i, last := range []bool{true, false} {
		_, _, blockErr := h.Blocks.Add(t.Context(), creatortest.Admin(), fmt.Sprint("evil", i, ".test"), "", "")
		_, _, tokenErr := h.Tokens.Create(t.Context(), creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Member})
		for says, err := range map[string]error{"100000 blocks": blockErr, "10000 tokens": tokenErr} {
			if last && err != nil || !last && !strings.Contains(h.Refused(link.OverLimit, err).Message, says) {
				t.Errorf("%s: got %v", says, err)
			}
		}
	}
	if _, _, err := h.Domains.Add(t.Context(), creatortest.Admin(), "one-more.test", site.PagesPatch{}); !strings.Contains(h.Refused(link.OverLimit, err).Message, "10000 domains") {
		t.Errorf("got %v", err)
	}
}

func TestABlockThatWouldStopNothingOrEverythingIsRefused(t *testing.T) {
	h := creatortest.New(t)
	for _, c := range []struct{ host, prefix, cause string }{
		{"evil.test", "https://evil.test/x", "whole URL"},
		{"evil.test", "www.evil.test/x", "whole URL"},
		{"evil.test", "/phish/*", "wildcards"},
		{"com", "", "public suffix"},
		{"CO.UK.", "/x", "public suffix"},
		{"evil.test;", "", "no host name"},
		{"evil.test", "/go?to=https://a.test/", ""},
		{"evil.test", "/web/%2A/", ""},
		{"github.io", "", ""},
		{"intranet", "", ""},
		{"192.0.2.1", "", ""},
	} {
		_, _, err := h.Blocks.Add(t.Context(), creatortest.Admin(), c.host, c.prefix, "")
		if (err == nil) != (c.cause == "") || !strings.Contains(fmt.Sprint(err), c.cause) {
			t.Errorf("%s %s: got %v, want %q", c.host, c.prefix, err, c.cause)
		}
	}
}

func TestANameThatCannotBeAHostIsNoDomain(t *testing.T) {
	h := creatortest.New(t)
	for _, name := range []string{"a..test", "-a.test", "a-.test", "a&b.test", "(go).test", `"go"`, "default", "DEFAULT.", "123", "1.2", strings.Repeat("a", 64) + ".test"} {
		if _, _, err := h.Domains.Add(t.Context(), creatortest.Admin(), name, site.PagesPatch{}); err == nil {
			t.Errorf("%s was added", name)
		}
	}
}

func withMappedOwner(c *creator.Config) { c.SSO.Map = []string{"staff=Marketing:member"} }

func TestATokensOwnerMustNotDifferFromAnotherOnlyByCase(t *testing.T) {
	h := creatortest.New(t, withMappedOwner)
	for _, c := range []struct{ owner, cause string }{
		{"shop", ""}, {"Shop", `from the owner "shop"`}, {"ADMIN", `from the owner "admin"`}, {"shop", ""},
		{"marketing", `from the owner "Marketing"`}, {"Marketing", ""},
	} {
		_, _, err := h.Tokens.Create(t.Context(), creatortest.Admin(), auth.TokenRequest{Owner: c.owner, Role: account.Member})
		if (err == nil) != (c.cause == "") || !strings.Contains(fmt.Sprint(err), c.cause) {
			t.Errorf("%s: got %v, want %q", c.owner, err, c.cause)
		}
	}
}

func TestAMappedOwnerThatDiffersFromATokensOnlyByCaseIsLogged(t *testing.T) {
	h := creatortest.New(t)
	_, _, err := h.Tokens.Create(t.Context(), creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Member})
	h.Check(err)
	groups, err := auth.ParseGroupMap([]string{"a=Shop:member", "b=Shop:reader", "c=sales:member"})
	h.Check(err)
	var logged strings.Builder
	h.Check(auth.OwnerDirectory{Store: h.DB, Groups: groups}.WarnOfLookAlikes(t.Context(), slog.New(slog.NewTextHandler(&logged, nil))))
	if got := logged.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "[shop Shop]") {
		t.Errorf("got %s", got)
	}
}

func TestADomainKeptForANameThatNobodyHasGetsAWarning(t *testing.T) {
	h := creatortest.New(t, withMappedOwner)
	h.Create(creatortest.To("a.test")) // so shop has a link, and no token
	_, _, err := h.Tokens.Create(t.Context(), creatortest.Admin(), auth.TokenRequest{Owner: "Smith, Jones", Role: account.Member})
	h.Check(err)
	got, err := h.Domains.Warnings(t.Context(), link.Domain{
		Owners: []string{"shop", "Smith, Jones", "Marketing", "admin", "public", "nobody", "marketing", "Shop", "shop, support"},
	})
	const unknown = " has no token, no link and no --oidc-map entry"
	want := []string{
		`the owner "nobody"` + unknown,
		`the owner "marketing"` + unknown + `; it differs only by case from "Marketing"`,
		`the owner "Shop"` + unknown + `; it differs only by case from "shop"`,
		`the owner "shop, support"` + unknown + "; it looks like several names with commas between them, and each owner must be given by itself",
	}
	if !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
