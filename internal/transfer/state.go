package transfer

import (
	"slices"
	"strings"

	"billet/internal/link"
)

// disabledBy reads the columns in which shorteners say that a link should not
// redirect. It warns of the cases that the file's owner may not expect.
func (row *row) disabledBy() link.DisabledBy {
	enabled := parseCell(row, fieldEnabled, parseBool)
	saysNotEnabled := !enabled && row.text(fieldEnabled) != ""
	status := strings.ToLower(row.text(fieldStatus))

	by, reason := link.DisabledByOwner, ""
	switch {
	case parseCell(row, fieldBanned, parseBool):
		by, reason = link.DisabledByAdmin, "it was banned"
	case row.isSet(fieldDeleted):
		reason = "it was deleted"
	case row.isSet(fieldPassword):
		reason = "it had a password, which you must set again"
	case slices.Contains([]string{"disabled", "inactive", "deactivated", "paused", "deleted", "banned", "blocked"}, status):
		reason = "its status was " + status
	case !row.isSet(fieldDisabledAt) && !parseCell(row, fieldDisabled, parseBool) && !saysNotEnabled:
		return link.Enabled
	}
	if reason != "" {
		row.warn("%s, so it comes in disabled", reason)
	}
	return by
}

// isSet reads a column that holds either yes or no, or a value such as a password or a date.
func (row *row) isSet(f field) bool {
	text := row.text(f)
	if yes, err := parseBool(text); err == nil {
		return yes
	}
	return !meansNone(text)
}
