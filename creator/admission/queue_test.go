package admission_test

import (
	"fmt"
	"io"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"billet/creator"
	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/search"
	"billet/internal/link"
	"billet/internal/transfer"
)

func TestAFullQueueRefusesAtOnceAndLosesNoneThatItTook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t, func(c *creator.Config) { c.Workers, c.Queue = 2, 3 })
		stalled := make(chan struct{})
		h.DB.Hook = func(string) error { <-stalled; return nil }
		var taken sync.WaitGroup
		for i := range 5 {
			taken.Go(func() { h.Create(creatortest.To(fmt.Sprint("example.com/", i))) })
		}
		synctest.Wait()
		if len(h.DB.Calls) != 2 {
			t.Errorf("%d writes are at work, want 2", len(h.DB.Calls))
		}

		before := time.Now()
		_, err := h.Maker.Create(t.Context(), creatortest.Member(), creatortest.To("example.com/6"), "")
		for _, err := range []error{err, h.Maker.CreateBatch(t.Context(), creatortest.Member(), []links.Row{{}}, ""), h.Editor.Delete(t.Context(), creatortest.Member(), link.Ref{Key: "a"}, links.Precondition{})} {
			if h.Refused(link.Overloaded, err).RetryAfter == 0 || time.Since(before) > 0 {
				t.Errorf("refused after %v: %+v", time.Since(before), err)
			}
		}
		close(stalled)
		taken.Wait()
		if made := h.List(search.Filter{}); len(made) != 5 {
			t.Errorf("%d links were made", len(made))
		}
	})
}

func TestABatchIsWorkedConcurrentlyButLeavesWorkersFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t)
		stalled := make(chan struct{})
		h.DB.Hook = func(string) error { <-stalled; return nil }
		rows := make([]links.Row, 20)
		for i := range rows {
			rows[i].Request = creatortest.To(fmt.Sprint("example.com/", i))
		}
		var batch sync.WaitGroup
		batch.Go(func() { h.Check(h.Maker.CreateBatch(t.Context(), creatortest.Member(), rows, "")) })
		synctest.Wait()
		if len(h.DB.Calls) != 4 {
			t.Errorf("%d rows are at work on 8 workers, want 4", len(h.DB.Calls))
		}
		close(stalled)
		batch.Wait()
	})
}

func TestAnOwnerCannotTakeEveryPlaceForTransfers(t *testing.T) {
	h := creatortest.New(t)
	for range 4 {
		end, err := h.Exporter.Transfers.Begin(creatortest.Member().Owner)
		h.Check(err)
		defer end()
	}
	h.Refused(link.Overloaded, h.Exporter.Export(t.Context(), creatortest.Member(), bulk.ExportOptions{Format: transfer.CSV}, io.Discard))
	h.Check(h.Exporter.Export(t.Context(), creatortest.Admin(), bulk.ExportOptions{Format: transfer.CSV}, io.Discard))
}
