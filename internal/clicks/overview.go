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
)

const (
	// maxTopLinks is how many links an overview row names.
	maxTopLinks = 100
	// maxTopLinksInMemory bounds the links in all of a process's overviews, whatever
	// the number of owners. It is about 10 MB.
	maxTopLinksInMemory = 100_000
)

// OverviewWriter stores overview rows.
type OverviewWriter interface {
	PutOverviewRows(ctx context.Context, rows []link.OverviewRow) error
}

// TopLink is one of the most-clicked links.
type TopLink struct {
	ID     link.ID
	Ref    link.Ref
	Clicks int64
}

// rankTopLinks puts the most-clicked first.
func rankTopLinks(topLinks map[link.ID]*TopLink) []*TopLink {
	return slices.SortedFunc(maps.Values(topLinks), func(a, b *TopLink) int {
		return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), bytes.Compare(a.ID[:], b.ID[:]))
	})
}

// dayOverview is this process's totals and top links for a scope and a day. Like
// an accumulator, it has a row of its own.
type dayOverview struct {
	link.Count
	writer   int64
	stored   link.Count // what the store has acknowledged
	topLinks map[link.ID]*TopLink
	// cutoff is the clicks of the best link that was dropped from topLinks. A link needs more to get in.
	cutoff int64
}

// trim keeps the best links, and returns them, best first.
func (o *dayOverview) trim(keep int) []*TopLink {
	ranked := rankTopLinks(o.topLinks)
	keep = min(keep, len(ranked))
	for _, dropped := range ranked[keep:] {
		o.cutoff = max(o.cutoff, dropped.Clicks)
		delete(o.topLinks, dropped.ID)
	}
	return ranked[:keep]
}

type overviewKey struct {
	scope string // an owner, or wholeSite
	day   link.Day
}

const wholeSite = ""

// overviews is all that a process keeps in memory for its overview rows.
type overviews map[overviewKey]*dayOverview

// add takes a link's row that was stored, and how much the row had grown. The
// name is the link's Ref.String.
func (all overviews) add(owner, name string, row link.ClickRow, growth link.Count) {
	for _, scope := range [2]string{owner, wholeSite} {
		key := overviewKey{scope, row.Day}
		overview := all[key]
		if overview == nil {
			overview = &dayOverview{writer: rand.Int64(), topLinks: map[link.ID]*TopLink{}}
			all[key] = overview
		}
		overview.Add(growth)
		if topLink := overview.topLinks[row.Link]; topLink != nil {
			topLink.Clicks += growth.Clicks
			continue
		}
		if row.Clicks > overview.cutoff {
			overview.topLinks[row.Link] = &TopLink{row.Link, link.ParseRef(name), row.Clicks}
		}
		// Trimming sorts, so it waits until there are twice too many.
		if len(overview.topLinks) >= 2*all.topLinksEach() {
			overview.trim(all.topLinksEach())
		}
	}
}

// topLinksEach is how many links each overview keeps when it is trimmed.
func (all overviews) topLinksEach() int {
	return min(maxTopLinks, max(1, maxTopLinksInMemory/2/len(all)))
}

// flush writes the row of each overview that has grown.
func (all overviews) flush(ctx context.Context, writer OverviewWriter) error {
	var rows []link.OverviewRow
	for key, overview := range all {
		if overview.Count == overview.stored {
			continue
		}
		top := encodeTopLinks(overview.trim(all.topLinksEach()))
		rows = append(rows, link.OverviewRow{Scope: key.scope, Day: key.day, Writer: overview.writer, Count: overview.Count, Top: top})
	}
	if len(rows) == 0 {
		return nil
	}
	if err := writer.PutOverviewRows(ctx, rows); err != nil {
		return err
	}
	for _, row := range rows {
		all[overviewKey{row.Scope, row.Day}].stored = row.Count
	}
	return nil
}

// dropOldDays drops the days that may no longer be written, and returns the visits that they had yet to store.
func (all overviews) dropOldDays(now time.Time) (lost int64) {
	for key, overview := range all {
		if !writable(key.day, now) {
			lost += overview.Visits() - overview.stored.Visits()
			delete(all, key)
		}
	}
	return lost
}

// encodeTopLinks returns the Top of an overview row. The encoding is stored.
func encodeTopLinks(topLinks []*TopLink) []byte {
	top := binary.AppendVarint([]byte{formatVersion}, int64(len(topLinks)))
	for _, topLink := range topLinks {
		top = appendText(top, string(topLink.ID[:]))
		top = appendText(top, topLink.Ref.String())
		top = binary.AppendVarint(top, topLink.Clicks)
	}
	return top
}

// addTopLinks adds the Top of an overview row to topLinks.
func addTopLinks(topLinks map[link.ID]*TopLink, top []byte) error {
	d := newDecoder(top)
	for range d.length() {
		var id link.ID
		copy(id[:], d.text())
		ref := link.ParseRef(d.text())
		if topLinks[id] == nil {
			topLinks[id] = &TopLink{ID: id, Ref: ref}
		}
		topLinks[id].Clicks += d.number()
	}
	return d.err
}
