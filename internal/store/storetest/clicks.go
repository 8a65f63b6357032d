package storetest

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"testing"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/units"
)

func testClickRowOverwrites(t *testing.T, s store.Store) {
	const day units.Day = 100
	id := link.NewID()
	row := func(day units.Day, writer, clicks, bots int64) store.ClickRow {
		return store.ClickRow{Link: id, Day: day, Writer: writer, Count: link.Count{Clicks: clicks, Bots: bots}, Detail: []byte{byte(clicks), 0}}
	}
	for _, rows := range [][]store.ClickRow{
		{row(day, 1, 5, 0), row(day, 2, 1, 0), row(day+1, 1, 0, 1), row(day+2, 1, 1, 0)},
		{row(day, 1, 7, 2)},
		{row(day, 1, 7, 2)}, // a repeat
		{row(day, 1, 6, 1)}, // an older write that arrives late
	} {
		must(t, s.PutClicks(t.Context(), rows))
	}
	read := func(withDetail bool) ([]store.ClickRow, error) {
		rows, err := s.ClickRows(t.Context(), []link.ID{link.NewID(), id}, []units.Day{day - 1, day, day + 1}, withDetail)
		slices.SortFunc(rows, func(a, b store.ClickRow) int {
			return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Writer, b.Writer))
		})
		return rows, err
	}
	want := []store.ClickRow{row(day, 1, 7, 2), row(day, 2, 1, 0), row(day+1, 1, 0, 1)}
	wantResult(t, want)(read(true))
	for i := range want {
		want[i].Detail = nil
	}
	wantResult(t, want)(read(false))
}

func testWalkAndCloseDay(t *testing.T, s store.Store) {
	const day units.Day = 200
	rowsPerLink := map[link.ID]int{}
	var rows []store.ClickRow
	for i := range 600 {
		id := link.NewID()
		rowsPerLink[id] = 1 + i%3
		if i == 300 {
			rowsPerLink[id] = 2500 // more than a page
		}
		for writer := range rowsPerLink[id] {
			rows = append(rows, store.ClickRow{Link: id, Day: day, Writer: int64(writer), Count: link.Count{Clicks: 1}, Detail: make([]byte, 150)})
		}
	}
	nextDayRow := rows[0]
	nextDayRow.Day++
	must(t, s.PutClicks(t.Context(), append(rows, nextDayRow)))
	openDays := func() ([]units.Day, error) {
		days, err := s.OpenDays(t.Context())
		return slices.DeleteFunc(days, func(d units.Day) bool { return d != day && d != day+1 }), err
	}
	eachInAllShards := func(visit func([]store.ClickRow) error) error {
		shards, err := s.ClickShards(t.Context(), day)
		for i := 0; i < len(shards) && err == nil; i++ {
			err = s.EachClickedLink(t.Context(), day, shards[i], visit)
		}
		return err
	}
	walk := func() (map[link.ID]int, error) {
		var mu sync.Mutex
		seen := map[link.ID]int{}
		err := eachInAllShards(func(rows []store.ClickRow) error {
			mu.Lock()
			defer mu.Unlock()
			if seen[rows[0].Link] > 0 {
				return errors.New("a link's rows came in two parts")
			}
			seen[rows[0].Link] = len(rows)
			return nil
		})
		return seen, err
	}
	wantResult(t, []units.Day{day, day + 1})(openDays())
	wantResult(t, rowsPerLink)(walk())
	stop := errors.New("stop")
	if err := eachInAllShards(func([]store.ClickRow) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("a visitor's error became %v", err)
	}
	for range 2 {
		must(t, s.CloseDay(t.Context(), day))
	}
	wantResult(t, []units.Day{day + 1})(openDays())
	wantResult(t, map[link.ID]int{})(walk())
	wantResult(t, []store.ClickRow{nextDayRow})(s.ClickRows(t.Context(), []link.ID{nextDayRow.Link}, []units.Day{day, day + 1}, true))
}

func testSumOverwrites(t *testing.T, s store.Store) {
	id := link.NewID()
	sum := func(period store.Period, start, through units.Day) store.ClickSum {
		return store.ClickSum{Period: period, Start: start, Through: through, Count: link.Count{Clicks: int64(through), Bots: 1}, Detail: []byte{byte(through)}}
	}
	for _, day := range []units.Day{32, 34, 33} {
		must(t, s.PutSums(t.Context(), id, []store.ClickSum{sum(store.OneDay, day, day), sum(store.OneMonth, 31, day), sum(store.AllTime, 0, day)}))
	}
	ids := []link.ID{link.NewID(), id}
	wantResult(t, [][]store.ClickSum{nil, {sum(store.OneDay, 32, 32), sum(store.OneDay, 33, 33)}})(s.Sums(t.Context(), ids, store.OneDay, 32, 33))
	wantResult(t, [][]store.ClickSum{nil, {sum(store.OneMonth, 31, 34)}})(s.Sums(t.Context(), ids, store.OneMonth, 0, 99))
	wantResult(t, [][]store.ClickSum{nil, {sum(store.AllTime, 0, 34)}})(s.Sums(t.Context(), ids, store.AllTime, 0, 0))
}

func testVisitorKeys(t *testing.T, s store.Store) {
	day := units.DayOf(link.Now()) + 2 // which no redirector has asked for
	first, err := s.VisitorKey(t.Context(), day, []byte("the first"))
	must(t, err)
	wantResult(t, first)(s.VisitorKey(t.Context(), day, []byte("a rival's")))
	wantResult(t, []byte("the next day's"))(s.VisitorKey(t.Context(), day+1, []byte("the next day's")))
}

func testEraseClicks(t *testing.T, s store.Store) {
	const day units.Day = 400
	erased, kept := link.NewID(), link.NewID()
	one := link.Count{Clicks: 1}
	for _, id := range []link.ID{erased, kept} {
		must(t, s.PutClicks(t.Context(), []store.ClickRow{
			{Link: id, Day: day, Writer: 1, Count: one},
			{Link: id, Day: day, Writer: 2, Count: one},
		}))
		must(t, s.PutSums(t.Context(), id, []store.ClickSum{
			{Period: store.OneDay, Start: day - 1, Through: day - 1, Count: one},
			{Period: store.AllTime, Through: day - 1, Count: one},
		}))
	}
	must(t, s.EraseClicks(t.Context(), erased, []units.Day{day}))
	wantResult(t, []store.ClickSum{{}, {Period: store.AllTime, Through: day - 1, Count: one}})(s.AllTimeSums(t.Context(), []link.ID{erased, kept}))
	for id, want := range map[link.ID]int{erased: 0, kept: 4} {
		rows, rowsErr := s.ClickRows(t.Context(), []link.ID{link.NewID(), id}, []units.Day{day}, false)
		days, daysErr := s.Sums(t.Context(), []link.ID{id}, store.OneDay, 0, day)
		all, allErr := s.Sums(t.Context(), []link.ID{id}, store.AllTime, 0, 0)
		must(t, errors.Join(rowsErr, daysErr, allErr))
		wantResult(t, want)(len(rows)+len(days[0])+len(all[0]), nil)
	}
}
