package links

import (
	"reflect"
	"testing"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// Released versions have stored claims in these forms, so they must not change.
func TestClaimsKeepTheirStoredForms(t *testing.T) {
	name, request, id, at := link.Digest{1}, link.Digest{2}, link.ID{3}, time.UnixMilli(1700000000000)
	check := func(encoded, want store.Claim, decodesBack bool) {
		t.Helper()
		if encoded != want || !decodesBack {
			t.Errorf("got %+v, want %+v; it decodes back: %t", encoded, want, decodesBack)
		}
	}

	reuse := linkClaim{name: name, version: 2, key: "abc", linkID: id}
	stored := store.Claim{Name: name, Version: 2, Key: "abc", LinkID: id}
	check(reuse.encode(), stored, decodeLinkClaim(stored) == reuse)

	once, adopted := idempotencyClaim{linkClaim: reuse, request: request, isSettled: true, expiresAt: at}, idempotencyClaim{request: request}
	stored = store.Claim{Name: name, Version: 2, RequestDigest: request, Key: "abc", LinkID: id, Settled: true, ExpiresAt: at}
	err := adopted.adopt(stored)
	check(once.encode(), stored, err == nil && adopted == once)

	batch := batchClaim{name: name, request: request, id: id, plannedKeys: []string{"", "abc", "", "def"}, expiresAt: at}
	stored = store.Claim{Name: name, Version: 1, RequestDigest: request, Key: " abc  def", LinkID: id, ExpiresAt: at}
	check(batch.encode(), stored, reflect.DeepEqual(decodeBatchClaim(stored), batch))

	external := externalIDClaim{name: name, version: 2, writeID: id, writtenAt: at, ref: link.Ref{Domain: "go.example", Key: "abc"}, linkVersion: 7}
	stored = store.Claim{Name: name, Version: 2, Key: `1700000000000 7 "go.example/abc"`, LinkID: id}
	decoded, err := decodeExternalIDClaim(stored, nil)
	check(external.encode(), stored, err == nil && reflect.DeepEqual(decoded, external))
}
