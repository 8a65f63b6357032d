package storetest

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"testing"

	"billet/internal/link"
	"billet/internal/store"
)

func testClickRowOverwrites(t *testing.T, s store.Store) {
	const day link.Day = 100
	id := link.NewID()
	row := func(day link.Day, writer, clicks, bots int64) link.ClickRow {
		return link.ClickRow{Link: id, Day: day, Writer: writer, Count: link.Count{Clicks: clicks, Bots: bots}, Detail: []byte{byte(clicks), 0}}
	}
	for _, rows := range [][]link.ClickRow{
		{row(day, 1, 5, 0), row(day, 2, 1, 0), row(day+1, 1, 0, 1), row(day+2, 1, 1, 0)},
		{row(day, 1, 7, 2)},
		{row(day, 1, 7, 2)}, // a repeat
		{row(day, 1, 6, 1)}, // an older write that arrives late
	} {
		must(t, s.PutClicks(t.Context(), rows))
	}
	read := func(withDetail bool) ([]link.ClickRow, error) {
		rows, err := s.ClickRows(t.Context(), []link.ID{link.NewID(), id}, []link.Day{day - 1, day, day + 1}, withDetail)
		slices.SortFunc(rows, func(a, b link.ClickRow) int {
			return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Writer, b.Writer))
		})
		return rows, err
	}
	want := []link.ClickRow{row(day, 1, 7, 2), row(day, 2, 1, 0), row(day+1, 1, 0, 1)}
	wantResult(t, want)(read(true))
	for i := range want {
		want[i].Detail = nil
	}
	wantResult(t, want)(read(false))
}

func testWalkAndCloseDay(t *testing.T, s store.Store) {
	const day link.Day = 200
	rowsPerLink := map[link.ID]int{}
	var rows []link.ClickRow
	for i := range 600 {
		id := link.NewID()
		rowsPerLink[id] = 1 + i%3
		if i == 300 {
			rowsPerLink[id] = 2500 // more than a page
		}
		for writer := range rowsPerLink[id] {
			rows = append(rows, link.ClickRow{Link: id, Day: day, Writer: int64(writer), Count: link.Count{Clicks: 1}, Detail: make([]byte, 150)})
		}
	}
	nextDayRow := rows[0]
	nextDayRow.Day++
	must(t, s.PutClicks(t.Context(), append(rows, nextDayRow)))
	openDays := func() ([]link.Day, error) {
		days, err := s.OpenDays(t.Context())
		return slices.DeleteFunc(days, func(d link.Day) bool { return d != day && d != day+1 }), err
	}
	eachInAllShards := func(visit func([]link.ClickRow) error) error {
		shards, err := s.ClickShards(t.Context(), day)
		for i := 0; i < len(shards) && err == nil; i++ {
			err = s.EachClickedLink(t.Context(), day, shards[i], visit)
		}
		return err
	}
	walk := func() (map[link.ID]int, error) {
		var mu sync.Mutex
		seen := map[link.ID]int{}
		err := eachInAllShards(func(rows []link.ClickRow) error {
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
	wantResult(t, []link.Day{day, day + 1})(openDays())
	wantResult(t, rowsPerLink)(walk())
	stop := errors.New("stop")
	if err := eachInAllShards(func([]link.ClickRow) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("a visitor's error became %v", err)
	}
	for range 2 {
		must(t, s.CloseDay(t.Context(), day))
	}
	wantResult(t, []link.Day{day + 1})(openDays())
	wantResult(t, map[link.ID]int{})(walk())
	wantResult(t, []link.ClickRow{nextDayRow})(s.ClickRows(t.Context(), []link.ID{nextDayRow.Link}, []link.Day{day, day + 1}, true))
}

func testSumOverwrites(t *testing.T, s store.Store) {
	id := link.NewID()
	sum := func(period link.Period, start, through link.Day) link.ClickSum {
		return link.ClickSum{Period: period, Start: start, Through: through, Count: link.Count{Clicks: int64(through), Bots: 1}, Detail: []byte{byte(through)}}
	}
	for _, day := range []link.Day{32, 34, 33} {
		must(t, s.PutSums(t.Context(), id, []link.ClickSum{sum(link.OneDay, day, day), sum(link.OneMonth, 31, day), sum(link.AllTime, 0, day)}))
	}
	ids := []link.ID{link.NewID(), id}
	wantResult(t, [][]link.ClickSum{nil, {sum(link.OneDay, 32, 32), sum(link.OneDay, 33, 33)}})(s.Sums(t.Context(), ids, link.OneDay, 32, 33))
	wantResult(t, [][]link.ClickSum{nil, {sum(link.OneMonth, 31, 34)}})(s.Sums(t.Context(), ids, link.OneMonth, 0, 99))
	wantResult(t, [][]link.ClickSum{nil, {sum(link.AllTime, 0, 34)}})(s.Sums(t.Context(), ids, link.AllTime, 0, 0))
}

func testVisitorKeys(t *testing.T, s store.Store) {
	day := link.DayOf(link.Now()) + 2 // which no redirector has asked for
	first, err := s.VisitorKey(t.Context(), day, []byte("the first"))
	must(t, err)
	wantResult(t, first)(s.VisitorKey(t.Context(), day, []byte("a rival's")))
	wantResult(t, []byte("the next day's"))(s.VisitorKey(t.Context(), day+1, []byte("the next day's")))
}

func testEraseClicks(t *testing.T, s store.Store) {
	const day link.Day = 400
	erased, kept := link.NewID(), link.NewID()
	one := link.Count{Clicks: 1}
	for _, id := range []link.ID{erased, kept} {
		must(t, s.PutClicks(t.Context(), []link.ClickRow{
			{Link: id, Day: day, Writer: 1, Count: one},
			{Link: id, Day: day, Writer: 2, Count: one},
		}))
		must(t, s.PutSums(t.Context(), id, []link.ClickSum{
			{Period: link.OneDay, Start: day - 1, Through: day - 1, Count: one},
			{Period: link.AllTime, Through: day - 1, Count: one},
		}))
	}
	must(t, s.EraseClicks(t.Context(), erased, []link.Day{day}))
	wantResult(t, []link.ClickSum{{}, {Period: link.AllTime, Through: day - 1, Count: one}})(s.AllTimeSums(t.Context(), []link.ID{erased, kept}))
	for id, want := range map[link.ID]int{erased: 0, kept: 4} {
		rows, rowsErr := s.ClickRows(t.Context(), []link.ID{link.NewID(), id}, []link.Day{day}, false)
		days, daysErr := s.Sums(t.Context(), []link.ID{id}, link.OneDay, 0, day)
		all, allErr := s.Sums(t.Context(), []link.ID{id}, link.AllTime, 0, 0)
		must(t, errors.Join(rowsErr, daysErr, allErr))
		wantResult(t, want)(len(rows)+len(days[0])+len(all[0]), nil)
	}
}
