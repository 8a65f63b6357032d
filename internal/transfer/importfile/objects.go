package importfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"billet/internal/transfer"
	"billet/internal/transfer/rows"
	"billet/internal/transfer/textfile"
)

// readJSONLines reads the lines of Billet's own export by their type, and any other object by the names of its members.
func (r *reader) readJSONLines() error {
	backup := transfer.BackupReader{Lines: &r.lines}
	return r.emitRows(func() (rows.Row, error) {
		record, foreign, err := backup.Next()
		if foreign != "" {
			return r.objectRow(record.Location, []byte(foreign)), nil
		}
		return rows.Row{Decoded: &record}, err
	})
}

// objectRow reads a JSON object as a row, with its members' names as the header.
func (r *reader) objectRow(location transfer.Location, raw []byte) rows.Row {
	if len(raw) > textfile.MaxRow {
		return rows.Row{Location: location, Err: textfile.ErrRowTooLong()}
	}
	// encoding/json would silently replace the invalid bytes.
	if !utf8.Valid(raw) {
		return rows.Row{Location: location, Err: textfile.ErrRowNotUTF8()}
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil || members == nil {
		return rows.Row{Location: location, Err: textfile.RowError("the row is not a JSON object")}
	}
	flattenShlinkMembers(members)
	columns := r.matchMembers(slices.Sorted(maps.Keys(members)))
	cells := make([]string, len(columns.Names))
	for i, name := range columns.Names {
		cells[i] = memberText(members[name])
	}
	result := columns.Row(location, cells, nil)
	if columns.Target() < 0 {
		result.Err = textfile.RowError("the object has no url, long_url or target")
	}
	return result
}

// flattenShlinkMembers turns the objects in which Shlink keeps a link's expiry, visits
// and devices' targets into members with names such as meta.validUntil.
func flattenShlinkMembers(members map[string]json.RawMessage) {
	for _, outer := range []string{"meta", "visitsSummary", "deviceLongUrls"} {
		var inner map[string]json.RawMessage
		if json.Unmarshal(members[outer], &inner) != nil {
			continue
		}
		delete(members, outer)
		for name, value := range inner {
			members[outer+"."+name] = value
		}
	}
}

// matchMembers is rows.MatchMembers for an object. For a file's first object, it also
// tells the user how the members are read.
func (r *reader) matchMembers(names []string) *rows.Columns {
	const maxRemembered = 64
	key := fmt.Sprintf("%q", names)
	if columns, found := r.objectColumns[key]; found {
		return columns
	}
	columns := rows.MatchMembers(names, r.Columns)
	if r.objectColumns == nil && columns.Target() >= 0 {
		r.note("%s", columns.Describe())
	}
	if r.objectColumns == nil || len(r.objectColumns) == maxRemembered {
		r.objectColumns = map[string]*rows.Columns{}
	}
	r.objectColumns[key] = columns
	return columns
}

// memberText unquotes a string, and returns "" for null. A number, a boolean or a
// list stays as it was written.
func memberText(member json.RawMessage) (text string) {
	if json.Unmarshal(member, &text) != nil {
		return string(member)
	}
	return text
}
