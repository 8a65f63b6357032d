package sqlite

import (
	"fmt"
	"path/filepath"
	"testing"

	"billet/internal/link"
	"billet/internal/store"
)

func TestTooManyVisitedLinksAreRefusedBeforeAnyIsRead(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "billet.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }() // the file is not used again
	s.maxVisited = 2
	for i, tag := range []string{"small", "small", "other"} {
		l := link.Link{Ref: link.Ref{Key: fmt.Sprint(i)}, ID: link.NewID(), Version: 1, Owner: "shop", CreatedAt: link.Now(), ImportedClicks: 1}
		l.URL, l.Tags = "https://example.com/", []string{tag}
		if _, err := s.Commit(t.Context(), link.Link{}, l); err != nil {
			t.Fatal(err)
		}
	}
	for want, q := range map[int]store.Query{0: {}, 2: {Tags: []string{"small"}}} {
		got := 0
		_, err := s.EachVisitedLink(t.Context(), q, func(some []store.VisitedLink) error { got += len(some); return nil })
		if got != want || link.HasCause(err, link.TooManyLinks) != (want == 0) {
			t.Errorf("%+v gave %d links, %v", q, got, err)
		}
	}
}
