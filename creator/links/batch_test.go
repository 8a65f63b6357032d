package links_test

import (
	"errors"
	"fmt"
	"maps"
	"testing"

	"billet/creator"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/search"
	"billet/internal/link"
)

// oneRowAtATime makes the steps of a batch come in a fixed order.
func oneRowAtATime(c *creator.Config) { c.Workers = 2 }

// mixedBatch has a row of each kind. Its tag tells it from other batches.
func mixedBatch(tag string) []links.Row {
	rows := []links.Row{{}, {Request: links.Request{NoReuse: true}}, {Request: links.Request{NoReuse: true}}, {Request: links.Request{Key: tag}}}
	for i := range rows {
		rows[i].Request.Settings = link.Settings{URL: fmt.Sprint("https://example.com/", tag, "/", i), Tags: []string{tag}}
	}
	return rows
}

func sendBatch(h creatortest.Harness, tag string) (keys []string, err error) {
	rows := mixedBatch(tag)
	err = h.Maker.CreateBatch(h.Context(), creatortest.Member(), rows, tag)
	for _, row := range rows {
		keys, err = append(keys, row.Result.Key), errors.Join(err, row.Err)
	}
	return keys, err
}

func TestABatchMakesEachLinkOnceWhereverItsFirstTryDiesOrIsOvertaken(t *testing.T) {
	for _, dies := range []bool{true, false} {
		h, step := creatortest.New(t, oneRowAtATime), 1
		rival := h.Another(oneRowAtATime)
		for ; ; step++ {
			tag := fmt.Sprint("batch", step)
			var first, second []string
			var firstErr error
			retry := func() (err error) {
				second, err = sendBatch(rival, tag)
				return err
			}
			act := retry
			if dies {
				act = func() error {
					h.DB.Hook = func(string) error { return creatortest.ErrCrash } // and stays dead
					return creatortest.ErrCrash
				}
			}
			if !interruptAt(h, step, act, func() { first, firstErr = sendBatch(h, tag) }) {
				break
			}
			if dies {
				h.Check(retry())
			} else if h.Check(firstErr); fmt.Sprint(first) != fmt.Sprint(second) {
				t.Errorf("overtaken at step %d, the tries got %q and %q", step, first, second)
			}
			if made := h.List(search.Filter{Tags: []string{tag}}); len(made) != len(second) {
				t.Errorf("after step %d (dies: %t), %d rows made %d links", step, dies, len(second), len(made))
			}
		}
		if step < 15 {
			t.Errorf("only %d steps were tried", step)
		}
	}
}

func TestARepeatedBatchGetsItsLinksEvenAfterTheyWereEdited(t *testing.T) {
	h := creatortest.New(t)
	first, err := sendBatch(h, "edited")
	h.Check(err)
	for _, key := range first {
		_, err := h.Editor.Edit(t.Context(), creatortest.Member(), link.Ref{Key: key}, links.Patch{Fields: []string{"url"}, Values: link.Settings{URL: "example.org"}}, links.Precondition{})
		h.Check(err)
	}
	if second, err := sendBatch(h.Another(), "edited"); err != nil || fmt.Sprint(second) != fmt.Sprint(first) {
		t.Errorf("got %q, %v; want %q", second, err, first)
	}
	if err := h.Maker.CreateBatch(t.Context(), creatortest.Member(), mixedBatch("other"), "edited"); err == nil {
		t.Error("the key was accepted for other rows")
	}
}

func TestCreatesWithAnIdempotencyKeyTakeFewTransactions(t *testing.T) {
	h := creatortest.New(t)
	h.DB.Hook = func(string) error { return nil } // so that the calls are Cassandra's steps
	transactions := func() (n int) {
		for _, call := range h.DB.Calls {
			if call == "PutClaim" || call == "Commit" {
				n++
			}
		}
		h.DB.Calls = nil
		return n
	}
	rows := make([]links.Row, 50)
	for i := range rows {
		rows[i].Request = links.Request{NoReuse: true, Settings: link.Settings{URL: "example.com"}}
	}
	h.Check(h.Maker.CreateBatch(t.Context(), creatortest.Member(), rows, "batch"))
	if n := transactions(); n != len(rows)+1 {
		t.Errorf("a batch of %d took %d", len(rows), n)
	}
	_, err := h.Maker.Create(t.Context(), creatortest.Member(), creatortest.To("example.org"), "single")
	if n := transactions(); n != 3 || err != nil {
		t.Errorf("a single create took %d, %v", n, err)
	}
}

func TestOnlyTheRepeatedRowsOfABatchReadTheirOwnReuseClaims(t *testing.T) {
	const distinct = 120
	h := creatortest.New(t, oneRowAtATime)
	earlier := h.Create(creatortest.To("example.com/110"))
	rows := make([]links.Row, distinct+1)
	for i := range rows {
		rows[i].Request = creatortest.To(fmt.Sprint("example.com/", i%distinct))
	}
	h.DB.Calls = nil
	h.Check(h.Maker.CreateBatch(t.Context(), creatortest.Member(), rows, ""))
	calls := map[string]int{}
	for _, call := range h.DB.Calls {
		calls[call]++
	}
	if want := map[string]int{"Claim": 2, "Link": 2, "ClaimAndCommit": distinct - 1}; !maps.Equal(calls, want) {
		t.Errorf("the calls were %v, want %v", calls, want)
	}
	if rows[110].Result.ID != earlier.ID || rows[distinct].Result.ID != rows[0].Result.ID {
		t.Errorf("%s was not reused as %s, or %s as %s", earlier.Key, rows[110].Result.Key, rows[0].Result.Key, rows[distinct].Result.Key)
	}
}

func TestAnEmptyBatchStillTakesItsIdempotencyKey(t *testing.T) {
	h := creatortest.New(t)
	h.Check(h.Maker.CreateBatch(t.Context(), creatortest.Member(), nil, "k"))
	h.Refused(link.IdempotencyKeyReused, h.Maker.CreateBatch(t.Context(), creatortest.Member(), mixedBatch("other"), "k"))
}
