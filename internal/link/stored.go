package link

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"time"
)

// This file turns a link into its row and back, in a way that is safe for older versions of Billet to read.

// optionsVersion goes up only if a stored option changes its meaning. A new
// option does not need that, because an unknown name is refused as well.
const optionsVersion = 1

// optionsColumn is the JSON in a link's options column. Every later version must
// keep its version and link members.
type optionsColumn struct {
	Version int `json:"version"`
	// Link is the id of the link that the options belong to. A creator from
	// before this column leaves it untouched when it gives a deleted key a new
	// link, which must not inherit the old link's options.
	Link    string          `json:"link"`
	Options json.RawMessage `json:"options"`
	// Disguise is set if the row only poses as deleted.
	Disguise *disguise `json:"disguise,omitempty"`
}

// disguise has the true state of a link with a password or a limit. The first release
// does not read options, and would send everyone to the target. So such a link's row says
// that it is deleted, which that release neither serves nor edits, and that an admin
// disabled it, so that its owner cannot give the key a new link there.
type disguise struct {
	Disabled DisabledBy `json:"disabled_by"`
}

// ToRow returns the values to store for l, and the text of its options column, which is empty if it has none.
func (l Link) ToRow() (row Link, options string, err error) {
	if err := l.CheckOptionsKnown(); err != nil {
		return l, "", err
	}
	column := optionsColumn{Version: optionsVersion, Link: hex.EncodeToString(l.ID[:]), Options: json.RawMessage(EncodeOptions(l.Options))}
	if len(column.Options) == 0 {
		return l, "", nil
	}
	if l.IsGuarded() && !l.Deleted {
		column.Disguise = &disguise{Disabled: l.Disabled}
		l.Deleted, l.Disabled = true, DisabledByAdmin
	}
	encoded, err := json.Marshal(column)
	return l, string(encoded), err
}

// FromRow undoes ToRow. It sets UnknownOptions if this version of Billet cannot read them all.
func FromRow(row Link, options string) Link {
	if options == "" {
		return row
	}
	var column optionsColumn
	if json.Unmarshal([]byte(options), &column) != nil || column.Link == "" {
		row.UnknownOptions = true
		return row
	}
	if column.Link != hex.EncodeToString(row.ID[:]) {
		return row
	}
	// The first release's purge erases the URL, and leaves the options.
	if column.Disguise != nil && row.URL != "" {
		row.Deleted, row.Disabled = false, column.Disguise.Disabled
	}
	decoder := json.NewDecoder(bytes.NewReader(column.Options))
	decoder.DisallowUnknownFields()
	if column.Version != optionsVersion || decoder.Decode(&row.Options) != nil {
		row.Options, row.UnknownOptions = Options{}, true
	}
	return row
}

// CheckOptionsKnown refuses work that would lose options which only a newer Billet can read.
func (l Link) CheckOptionsKnown() error {
	if !l.UnknownOptions {
		return nil
	}
	refusal := Refuse(Unavailable, "", "the link %s has settings that only a newer version of Billet can read", l.Ref)
	// During a rolling upgrade, the next try may reach a newer process.
	refusal.RetryAfter = time.Second
	return refusal
}
