package cassandra

import (
	"encoding/binary"
	"time"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/cassandra/index"
)

// Most targets, and many words, belong to one link only. Such a term's entry would take a
// partition of its own beside that of its directory, and partitions are what a write costs.
// So the first entry that a process writes for a rare term goes inline, in the directory's row.

// maxSeenTerms is how many rare terms a process remembers, to keep those that turn out common out of the directory.
const maxSeenTerms = 100_000

// goesInline decides for one entry.
func (s *Store) goesInline(term index.Term) bool {
	if !term.IsRare() {
		return false
	}
	_, isFirst := s.seenTerms.SetIfAbsent(link.DigestOf(term.Scope, term.Text), struct{}{})
	return isFirst
}

// inlineKey is the entry's key in the map of its row: its time in milliseconds, and its id.
func inlineKey(e index.Entry) []byte {
	return append(binary.BigEndian.AppendUint64(nil, uint64(e.At.UnixMilli())), e.ID[:]...)
}

func inlineRow(term index.Term, l *link.Link) groupedRow {
	e := index.EntryOf(l)
	// An imported link's own time could be before that of an old removal of the whole row.
	timestamp := max(time.Now().UnixMicro(), l.UpdatedAt.UnixMicro())
	return groupedRow{
		partition: directoryPartition(term, e.At), valueBytes: len(e.Domain) + len(e.Key),
		statement: cql(`UPDATE list_minutes USING TIMESTAMP ? SET inline_entries[?] = ? WHERE scope = ? AND term = ? AND year = ? AND minute = ?`,
			timestamp, inlineKey(e), e.String(), term.Scope, term.Text, yearOf(e.At), minuteOf(e.At)),
	}
}

// inlineRemoval also ends the directory's row, if that has only this entry and no partition.
func inlineRemoval(term index.Term, e index.Entry, at time.Time) groupedRow {
	return groupedRow{
		partition: directoryPartition(term, e.At),
		statement: cql(`DELETE inline_entries[?] FROM list_minutes USING TIMESTAMP ? WHERE scope = ? AND term = ? AND year = ? AND minute = ?`,
			inlineKey(e), at.UnixMicro(), term.Scope, term.Text, yearOf(e.At), minuteOf(e.At)),
	}
}

// listedMinute is a row of a term's directory.
type listedMinute struct {
	minute int64
	inline map[string]string // each Ref.String, by inlineKey
}

func (m listedMinute) entriesBefore(before store.Position) (entries []index.Entry) {
	for key, name := range m.inline {
		at := time.UnixMilli(int64(binary.BigEndian.Uint64([]byte(key)))).UTC()
		e := index.Entry{Position: store.Position{At: at, ID: link.ID([]byte(key[8:]))}, Ref: link.ParseRef(name)}
		if e.Compare(before) < 0 {
			entries = append(entries, e)
		}
	}
	return entries
}
