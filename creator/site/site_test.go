package site_test

import (
	"fmt"
	"strings"
	"testing"

	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

func TestTheLimitsOnDomainsBlocksAndTokensAreRefusedByName(t *testing.T) {
	h := creatortest.Harness{T: t, DB: &creatortest.Store{Store: storetest.SQLite(t), Padding: map[string]int{
		string(store.Domains): link.MaxDomains, string(store.Blocks): link.MaxBlocks - 1, string(store.Tokens): link.MaxTokens - 1,
	}}}.Another()
	for i, last := range []bool{true, false} {
		_, _, blockErr := h.Blocks.Add(t.Context(), creatortest.Admin(), fmt.Sprint("evil", i, ".test"), "", "")
		_, _, tokenErr := h.Tokens.Create(t.Context(), creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: link.Member})
		for says, err := range map[string]error{"100000 blocks": blockErr, "10000 tokens": tokenErr} {
			if last && err != nil || !last && !strings.Contains(h.Refused(link.OverLimit, err).Message, says) {
				t.Errorf("%s: got %v", says, err)
			}
		}
	}
	if _, _, err := h.Domains.Add(t.Context(), creatortest.Admin(), "one-more.test"); !strings.Contains(h.Refused(link.OverLimit, err).Message, "10000 domains") {
		t.Errorf("got %v", err)
	}
}
