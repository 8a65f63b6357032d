package bulk_test

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"billet/creator/bulk"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

func TestTheSpellingsOfOlderKeysAreRecordedOnceOrOnRequest(t *testing.T) {
	for _, count := range []int{1, store.WalkPage + 1} {
		s := storetest.SQLite(t)
		storeAsReleased := func(key string) error {
			l := storetest.NewLink()
			l.Key, l.Custom = key, true
			_, err := s.PutLink(t.Context(), l)
			return err
		}
		expectAfterRecording := func(again bool, caseless string, want ...string) {
			t.Helper()
			if err := bulk.RecordSpellings(t.Context(), s, again, slog.New(slog.DiscardHandler)); err != nil {
				t.Fatal(err)
			}
			if got, err := s.Spellings(t.Context(), link.Ref{Key: caseless}); err != nil || !slices.Equal(got, want) {
				t.Errorf("among %d links, %s has the spellings %q, %v", count, caseless, got, err)
			}
		}
		var writes errgroup.Group
		for i := range count {
			writes.Go(func() error { return storeAsReleased(fmt.Sprintf("Sale%04d", i)) })
		}
		if err := writes.Wait(); err != nil {
			t.Fatal(err)
		}
		expectAfterRecording(false, fmt.Sprintf("sale%04d", count-1), fmt.Sprintf("Sale%04d", count-1))
		if err := storeAsReleased("Later"); err != nil {
			t.Fatal(err)
		}
		expectAfterRecording(false, "later")
		expectAfterRecording(true, "later", "Later")
	}
}
