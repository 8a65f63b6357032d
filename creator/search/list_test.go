package search_test

import (
	"sync"
	"testing"

	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/search"
	"billet/internal/link"
)

func TestAListRequestExaminesAtMostAThousandEntries(t *testing.T) {
	h := creatortest.New(t)
	oldest := h.Create(links.Request{Settings: link.Settings{URL: "example.com", Tags: []string{"rare"}}})
	// Entries whose creates never finished.
	var writes sync.WaitGroup
	for range 1200 {
		writes.Go(func() {
			l := link.Link{Ref: link.Ref{Key: "lost"}, ID: link.NewID(), Owner: creatortest.Member().Owner, CreatedAt: link.Now()}
			h.Check(h.Index.Add(t.Context(), l))
		})
	}
	writes.Wait()
	h.DB.Calls = nil
	page, err := h.Index.List(t.Context(), creatortest.Member(), search.Filter{}, "", 10)
	if len(page.Links) != 0 || page.Next == "" || len(h.DB.Calls) != 1000 {
		t.Fatalf("got %+v, %v after %d reads", page, err, len(h.DB.Calls))
	}
	page, err = h.Index.List(t.Context(), creatortest.Member(), search.Filter{}, page.Next, 10)
	if len(page.Links) != 1 || page.Links[0].ID != oldest.ID || page.Next != "" {
		t.Errorf("the second page is %+v, %v", page, err)
	}
}
