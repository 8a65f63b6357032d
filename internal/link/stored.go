package link

import (
	"encoding/json"
	"fmt"
	"strings"
)

// WithStoredOptions completes a row with the text of its options column, which EncodeOptions wrote. It fails
// rather than leave an option out, since that one may be a password.
func WithStoredOptions(row Link, column string) (_ Link, err error) {
	switch {
	case column == "":
	case strings.HasPrefix(column, `{"version":`):
		err = readWrappedOptions(&row, column)
	default:
		err = decodeWhole(column, &row.Options)
	}
	if err != nil {
		return Link{}, fmt.Errorf("the options of the link %s cannot be read: %w", row.Ref, err)
	}
	return row, nil
}

// readWrappedOptions reads the column of a row that was last written in stored format 2.
func readWrappedOptions(row *Link, column string) error {
	var wrapper struct {
		Version int     `json:"version"`
		Link    ID      `json:"link"`
		Options Options `json:"options"`
		// The row of a link with a password or a limit says that it is deleted and disabled. This has its true state.
		Disguise *struct {
			Disabled DisabledBy `json:"disabled_by"`
		} `json:"disguise"`
	}
	// The options may have been left by the key's previous link.
	if err := decodeWhole(column, &wrapper); err != nil || wrapper.Link != row.ID {
		return err
	}
	row.Options = wrapper.Options
	// Without a target, the link was purged, and so is deleted in earnest.
	if wrapper.Disguise != nil && row.URL != "" {
		row.Deleted, row.Disabled = false, wrapper.Disguise.Disabled
	}
	return nil
}

func decodeWhole[T any](text string, into *T) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
