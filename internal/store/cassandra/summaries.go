package cassandra

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"billet/internal/link"
	"billet/internal/store"
)

// Cassandra has no joins, so each entry in a list of all links holds its own copy
// of the link's summary. A summary may be missing, but never out of date:
//
//   - An edit first erases the summary, then writes the link, and then the new summary.
//   - The timestamps of those writes come from the link's version, so that they
//     take effect in that order, however late or often they arrive.

// maxEntryBytes bounds an entry's domain, key and summary together, which keeps a
// minute of 60,000 entries under 100 MB.
const maxEntryBytes = 1500

// summaryTimestamp is the write timestamp of a version's summary. The one before
// it is that of the erasing which precedes the version.
func summaryTimestamp(version int64) int64 { return 2 * version }

// summaryRow writes an entry in a scope's list of all links. An empty summary erases the stored one.
func summaryRow(scope string, e store.Entry, summary string, timestamp int64) groupedRow {
	return groupedRow{
		partition: entryPartition(store.Term{Scope: scope, Text: store.AllLinks}, e), valueBytes: len(e.Domain) + len(e.Key) + len(summary),
		statement: cql(`INSERT INTO link_index (scope, term, minute, at, id, domain, key, summary) VALUES (?,?,?,?,?,?,?,?) USING TIMESTAMP ?`,
			scope, store.AllLinks, minuteOf(e.At), e.At, e.ID[:], e.Domain, e.Key, summary, timestamp),
	}
}

// A stored summary is its fields with tabs between them, because JSON would take a
// third of a search's time. Only the last field, the title, can hold a tab or a line break.
// A summary that is incomplete or too long is its version alone.

func encodeSummary(l link.Link) string {
	s := store.SummaryOf(l)
	encoded := fmt.Sprintf("%d\t%t\t%s\t%d\t%d\t%s\t%s\t%s", s.Version, s.Deleted, s.Disabled, s.Starts, s.Expires, s.URL, strings.Join(s.Tags, "\n"), s.Title)
	if s.Incomplete || len(l.Domain)+len(l.Key)+len(encoded) > maxEntryBytes {
		return strconv.FormatInt(s.Version, 10)
	}
	return encoded
}

// decodeSummary gives the zero Summary for one that is missing.
func decodeSummary(encoded string) store.Summary {
	const fieldCount = 8
	fields := strings.SplitN(encoded, "\t", fieldCount)
	number := func(i int) int64 {
		n, _ := strconv.ParseInt(fields[i], 10, 64) // 0 for the empty text of a missing summary
		return n
	}
	if len(fields) < fieldCount {
		return store.Summary{Version: number(0), Incomplete: encoded != ""}
	}
	s := store.Summary{
		Version: number(0), Deleted: fields[1] == "true", Disabled: link.DisabledBy(fields[2]),
		Starts: number(3), Expires: number(4), URL: fields[5], Title: fields[7],
	}
	if fields[6] != "" {
		s.Tags = strings.Split(fields[6], "\n")
	}
	return s
}

// summaryRows is summaryRow for both of the lists that have a link.
func summaryRows(l link.Link, summary string, timestamp int64) []groupedRow {
	entry := store.EntryOf(l)
	return []groupedRow{summaryRow(l.Owner, entry, summary, timestamp), summaryRow("", entry, summary, timestamp)}
}

// RefreshSummaries implements store.Index.
func (s *Store) RefreshSummaries(ctx context.Context, links []link.Link) error {
	var rows []groupedRow
	for _, l := range links {
		rows = append(rows, summaryRows(l, encodeSummary(l), summaryTimestamp(l.Version))...)
	}
	return s.writeAll(ctx, parallelQueries, byPartition(rows))
}
