package clicks

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
)

// The ways in which the store can fail.
const (
	well = iota
	away
	answersLost // the write is made, and then times out
	hanging
)

type shaky struct {
	store.Store
	mode atomic.Int32
	rows atomic.Int64
}

func (s *shaky) PutClicks(ctx context.Context, rows []link.ClickRow) error {
	switch s.mode.Load() {
	case away:
		return errors.New("away")
	case answersLost:
		return errors.Join(s.Store.PutClicks(ctx, rows), context.DeadlineExceeded)
	case hanging:
		<-ctx.Done()
		return ctx.Err()
	}
	s.rows.Add(int64(len(rows)))
	return s.Store.PutClicks(ctx, rows)
}

type rig struct {
	*testing.T
	*Counter
	db *shaky
}

const interval = 10 * time.Second

func inBubble(t *testing.T, memory int64, test func(rig)) {
	synctest.Test(t, func(t *testing.T) { test(rig{T: t, db: &shaky{Store: storetest.SQLite(t)}}.another(memory)) })
}

// another is a second redirector's counter on the same store.
func (r rig) another(memory int64) rig {
	r.Counter = NewCounter(r.db, memory, interval, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	r.Cleanup(func() { r.stop(); r.stopped.Wait() })
	return r
}

func (r rig) click(l link.Link, agent, referrer string) {
	r.Count(Visit{Link: l.ID, Ref: l.Ref, Owner: l.Owner, At: time.Now(), Agent: agent, Referrer: referrer})
}

func (r rig) flushes(n time.Duration) {
	time.Sleep(n * interval)
	synctest.Wait()
}

func (r rig) stats(l link.Link) Stats {
	r.Helper()
	s, err := NewReader(r.db).Stats(r.Context(), l, Range{Zone: time.UTC})
	if err != nil {
		r.Fatal(err)
	}
	return s
}

func (r rig) expect(l link.Link, clicks int64) {
	r.Helper()
	if got, err := NewReader(r.db).Total(r.Context(), l.ID); got.Clicks != clicks {
		r.Errorf("%d clicks are stored, %v; want %d", got.Clicks, err, clicks)
	}
}

func TestAFlushCostsARowForEachLinkThatWasClickedSince(t *testing.T) {
	inBubble(t, 1<<20, func(r rig) {
		hot, once := storetest.NewLink(), storetest.NewLink()
		r.click(once, iphone, "")
		for range 3 {
			var visitors sync.WaitGroup
			for range 8 {
				visitors.Go(func() {
					for range 500 {
						r.click(hot, chrome, "https://t.co/x")
					}
					r.click(hot, crawler, "https://crawled.example/")
				})
			}
			visitors.Wait()
			r.flushes(1)
		}
		r.flushes(5)
		s := r.stats(hot)
		if got := fmt.Sprint(s.Count, s.Shares); got != "{12000 24} [[{t.co 12000}] [{unknown 12000}] [{Desktop 12000}] [{Chrome 12000}] [{Windows 12000}]]" {
			t.Errorf("got %s", got)
		}
		if rows := r.db.rows.Load(); rows != 4 || s.Last.Sub(s.First) != 2*interval || r.waiting() != 0 {
			t.Errorf("%d rows were written, for clicks from %v to %v; %d wait", rows, s.First, s.Last, r.waiting())
		}
	})
}

func TestNoFailureOfTheStoreDelaysLosesOrDoublesAClick(t *testing.T) {
	inBubble(t, 1<<20, func(r rig) {
		l, other := storetest.NewLink(), r.another(1<<20)
		for _, mode := range []int32{answersLost, answersLost, away, well, answersLost, hanging} {
			r.db.mode.Store(mode)
			r.flushes(1)
			before := time.Now()
			r.click(l, chrome, "")
			other.click(l, chrome, "")
			if time.Since(before) > 0 {
				t.Error("counting waited")
			}
			r.flushes(2)
		}
		r.db.mode.Store(well)
		if err := errors.Join(r.Close(r.Context()), other.Close(r.Context())); err != nil {
			t.Fatal(err)
		}
		r.expect(l, 12)
		if o, err := NewReader(r.db).Overview(r.Context(), l.Owner, 1); o.Clicks != 12 || o.Leaders[0].Clicks != 12 {
			t.Errorf("the owner's overview is %+v, %v", o, err)
		}
	})
}

func TestAStopThatCannotStoreItsClicksSaysHowMany(t *testing.T) {
	inBubble(t, 1<<20, func(r rig) {
		r.db.mode.Store(away)
		r.click(storetest.NewLink(), chrome, "")
		ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
		defer cancel()
		if err := r.Close(ctx); err == nil || !strings.Contains(err.Error(), "up to 1 clicks were lost") {
			t.Errorf("got %v", err)
		}
	})
}

func TestEndlessReferrersAndAgentsFoldIntoOther(t *testing.T) {
	inBubble(t, 1<<20, func(r rig) {
		l := storetest.NewLink()
		for i := range 3000 {
			r.click(l, fmt.Sprint(chrome, " Build/", i), fmt.Sprintf("https://r%d.example/", i))
		}
		r.flushes(1)
		referrers := r.stats(l).Shares[Referrers]
		if last := referrers[len(referrers)-1]; last != (Share{Other, 3000 - maxReferrers}) || r.used.Load() > 5000 {
			t.Errorf("the last of %d referrers is %v, in %d bytes", len(referrers), last, r.used.Load())
		}
	})
}

func TestMoreLinksThanFitInMemoryAddUpWhileTheStoreKeepsUp(t *testing.T) {
	const memory = 64 << 10
	inBubble(t, memory, func(r rig) {
		links := make([]link.Link, 400)
		for round := range 3 {
			for i := range links {
				if round == 0 {
					links[i] = storetest.NewLink()
				}
				r.click(links[i], chrome, "")
				time.Sleep(50 * time.Millisecond)
				if used := r.used.Load(); used > memory {
					t.Fatalf("%d bytes are used", used)
				}
			}
		}
		r.flushes(1)
		for _, l := range links {
			r.expect(l, 3)
		}
	})
}

func TestALinkThatIsClickedNowAndThenKeepsItsRowWhenMemoryIsShort(t *testing.T) {
	inBubble(t, 64<<10, func(r rig) {
		regular := storetest.NewLink()
		for range 100 {
			r.click(regular, chrome, "")
			for range 5 {
				r.click(storetest.NewLink(), chrome, "")
			}
			r.flushes(2)
		}
		if rows, err := r.db.ClickRows(r.Context(), regular.ID, []link.Day{link.DayOf(time.Now())}, false); len(rows) != 1 {
			t.Errorf("it has %d rows, %v", len(rows), err)
		}
	})
}

func TestInALongOutageDetailGoesBeforeTotalsAndEachLossIsCounted(t *testing.T) {
	const memory = 64 << 10
	inBubble(t, memory, func(r rig) {
		r.db.mode.Store(away)
		links := make([]link.Link, 300)
		for i := range links {
			links[i] = storetest.NewLink()
			r.click(links[i], chrome, "https://t.co/")
			time.Sleep(time.Second)
		}
		r.click(links[0], chrome, "https://t.co/")
		r.flushes(10)
		if used := r.used.Load(); used > memory+1000 {
			t.Errorf("%d bytes are used", used)
		}
		r.db.mode.Store(well)
		r.flushes(2)

		var fates []string
		tally := map[string]float64{}
		for _, l := range links {
			fate := "lost"
			if s := r.stats(l); s.Clicks > 0 {
				fate = s.Shares[Referrers][0].Name
			}
			fates, tally[fate] = append(fates, fate), tally[fate]+1
		}
		r.expect(links[0], 2)
		if order := slices.Compact(fates); !slices.Equal(order, []string{Other, "lost"}) ||
			tally[Other]+1 != testutil.ToFloat64(r.folded) || tally["lost"] != testutil.ToFloat64(r.lostToMemory) {
			t.Errorf("the links' fates were %q, %v; the metrics say %v and %v", order, tally, testutil.ToFloat64(r.folded), testutil.ToFloat64(r.lostToMemory))
		}
	})
}

func TestClicksAreGivenUpADayAfterTheirDayEnds(t *testing.T) {
	inBubble(t, 1<<20, func(r rig) {
		l, today := storetest.NewLink(), time.Now()
		r.Count(Visit{Link: l.ID, Owner: l.Owner, At: today.Add(-time.Millisecond), Agent: chrome})
		r.Count(Visit{Link: l.ID, Owner: l.Owner, At: today.Add(-24*time.Hour - time.Millisecond), Agent: chrome})
		r.flushes(1)
		r.expect(l, 1)
		if lost := testutil.ToFloat64(r.lostToAge); lost != 1 || r.used.Load() != 0 || r.waiting() != 0 {
			t.Errorf("%v were lost, %d wait, and %d bytes are still used", lost, r.waiting(), r.used.Load())
		}
	})
}

func TestAnOverviewHasExactTotalsAndTheTopLinksOfItsScope(t *testing.T) {
	inBubble(t, 1<<20, func(r rig) {
		other := r.another(1 << 20)
		links := make([]link.Link, 500)
		for i := range links {
			links[i] = storetest.NewLink()
			links[i].Owner = fmt.Sprint("owner", i%2)
			r.click(links[i], chrome, "")
		}
		// These rise from the tail, over several flushes and two redirectors.
		for range 3 {
			r.flushes(1)
			for i, l := range links[:4] {
				for range 10 - i {
					r.click(l, chrome, "")
					other.click(l, chrome, "")
				}
			}
		}
		r.flushes(1)
		for scope, want := range map[string]string{"": "704 [61 55 49]", "owner1": "346 [55 43 1]"} {
			o, err := NewReader(r.db).Overview(r.Context(), scope, 7)
			if err != nil {
				t.Fatal(err)
			}
			got := fmt.Sprint(o.Clicks, []int64{o.Leaders[0].Clicks, o.Leaders[1].Clicks, o.Leaders[2].Clicks})
			if got != want || len(o.Series) != 7 || o.Series[6].Clicks != o.Clicks || o.Leaders[0].Ref != links[len(scope)/6].Ref {
				t.Errorf("scope %q: got %s, want %s", scope, got, want)
			}
		}
	})
}
