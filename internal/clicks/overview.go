package clicks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

const (
	// boardSize is how many links a writer names for a scope and a day.
	boardSize = 100
	// maxBoardLinks bounds the links on all of a process's boards, whatever the
	// number of owners. It is about 10 MB.
	maxBoardLinks = 100_000
)

// Leader is one of the most-clicked links.
type Leader struct {
	ID     link.ID
	Ref    link.Ref
	Clicks int64
}

func rankLeaders(leaders map[link.ID]*Leader) []*Leader {
	return slices.SortedFunc(maps.Values(leaders), func(a, b *Leader) int {
		return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), bytes.Compare(a.ID[:], b.ID[:]))
	})
}

// board is this process's totals and top links for a scope and a day. Like an
// accumulator, it has a row of its own.
type board struct {
	link.Count
	writer  int64
	stored  link.Count
	leaders map[link.ID]*Leader
	floor   int64 // the clicks of the best link that was dropped
}

type boardKey struct {
	scope string
	day   link.Day
}

type boards map[boardKey]*board

// add takes a row that was stored, and how much it had grown.
func (bs boards) add(owner, name string, row link.ClickRow, growth link.Count) {
	for _, scope := range [2]string{owner, ""} {
		b := bs[boardKey{scope, row.Day}]
		if b == nil {
			b = &board{writer: rand.Int64(), leaders: map[link.ID]*Leader{}}
			bs[boardKey{scope, row.Day}] = b
		}
		b.Add(growth)
		if leader := b.leaders[row.Link]; leader != nil {
			leader.Clicks += growth.Clicks
			continue
		}
		if row.Clicks > b.floor {
			b.leaders[row.Link] = &Leader{row.Link, link.ParseRef(name), row.Clicks}
		}
		if len(b.leaders) >= 2*bs.size() {
			b.trim(bs.size())
		}
	}
}

// trim returns the leaders that stay, best first.
func (b *board) trim(size int) []*Leader {
	ranked := rankLeaders(b.leaders)
	for _, dropped := range ranked[min(size, len(ranked)):] {
		b.floor = max(b.floor, dropped.Clicks)
		delete(b.leaders, dropped.ID)
	}
	return ranked[:len(b.leaders)]
}

func (bs boards) flush(ctx context.Context, s store.ClickWriter) error {
	var rows []link.OverviewRow
	for key, b := range bs {
		if b.Count != b.stored {
			top := binary.AppendVarint([]byte{tallyFormat}, int64(min(len(b.leaders), bs.size())))
			for _, l := range b.trim(bs.size()) {
				top = binary.AppendVarint(appendText(appendText(top, string(l.ID[:])), l.Ref.String()), l.Clicks)
			}
			rows = append(rows, link.OverviewRow{Scope: key.scope, Day: key.day, Writer: b.writer, Count: b.Count, Top: top})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	if err := s.PutOverviewRows(ctx, rows); err != nil {
		return err
	}
	for _, row := range rows {
		bs[boardKey{row.Scope, row.Day}].stored = row.Count
	}
	return nil
}

// size is how many links each board may keep.
func (bs boards) size() int { return min(boardSize, max(1, maxBoardLinks/2/len(bs))) }

// tidy drops the boards of closed days, and returns the visits that they had yet to store.
func (bs boards) tidy(now time.Time) (lost int64) {
	for key, b := range bs {
		if !writable(key.day, now) {
			lost += b.Visits() - b.stored.Visits()
			delete(bs, key)
		}
	}
	return lost
}

// addLeaders adds an encoded top list to leaders.
func addLeaders(leaders map[link.ID]*Leader, top []byte) error {
	d := newDecoder(top)
	for range d.length() {
		var id link.ID
		copy(id[:], d.text())
		ref, clicks := link.ParseRef(d.text()), d.number()
		if leaders[id] == nil {
			leaders[id] = &Leader{ID: id, Ref: ref}
		}
		leaders[id].Clicks += clicks
	}
	return d.err
}
