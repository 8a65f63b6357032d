package transfer

import (
	"encoding/json"
	"maps"
	"slices"
	"unicode/utf8"
)

// objectRow reads a JSON object as a row, with its members' names as the header.
func (r *reader) objectRow(location Location, raw []byte) (row, error) {
	if len(raw) > MaxRow {
		return failedRow(location, errRowTooLong()), nil
	}
	// encoding/json would silently replace the invalid bytes.
	if !utf8.Valid(raw) {
		return failedRow(location, errRowNotUTF8()), nil
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil || members == nil {
		return failedRow(location, rowError("the row is not a JSON object")), nil
	}
	flattenShlinkMembers(members)
	columns, err := r.matchMembers(slices.Sorted(maps.Keys(members)))
	if err != nil {
		return row{}, err
	}
	result := row{Location: location, columns: columns}
	switch {
	case !columns.has(fieldTarget):
		result.err = rowError("the object has no url, long_url or target")
	case columns.conflict != "":
		result.err = rowError("%s", columns.conflict)
	}
	for field, column := range columns.index {
		if column != noColumn {
			result.cells[field] = memberText(members[columns.names[column]])
		}
	}
	return result, nil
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

// matchMembers is matchColumns for an object. For a file's first object, it also
// tells the user how the members are read.
func (r *reader) matchMembers(names []string) (*columns, error) {
	previous := r.objectColumns
	if previous != nil && slices.Equal(names, previous.names) {
		return previous, nil
	}
	matched := matchColumns(names)
	matched.isJSON = true
	r.objectColumns = matched
	if previous == nil && matched.has(fieldTarget) {
		return matched, r.emitNote(matched.describe())
	}
	return matched, nil
}

// memberText unquotes a string, and returns "" for null. A number, a boolean or a
// list stays as it was written.
func memberText(member json.RawMessage) string {
	var text string
	if json.Unmarshal(member, &text) != nil {
		return string(member)
	}
	return text
}
