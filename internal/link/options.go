package link

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"time"
)

// Options holds the settings that have no column of their own. They are stored
// together as JSON, so a new one needs no migration. CONTRIBUTING.md has the steps.
//
// Tag each field omitzero, or omitempty if it is a slice or a map. A link that
// does not use it then keeps its digest, and older processes can still read it.
type Options struct{}

// checkOptions refuses bad options, and returns good ones as they are stored.
func checkOptions(o Options) (Options, error) {
	return o, nil
}

// EncodeOptions returns the options that are set as a JSON object, or "" if none is.
func EncodeOptions(o Options) string {
	// Most links have none, and should not pay for JSON.
	if reflect.ValueOf(o).IsZero() {
		return ""
	}
	encoded, _ := json.Marshal(o) // checkOptions admits only what JSON can hold
	if string(encoded) == "{}" {
		return ""
	}
	return string(encoded)
}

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
}

// StoredOptions returns the text for l's options column, which is empty if it has none.
func (l Link) StoredOptions() (string, error) {
	if err := l.CheckOptionsKnown(); err != nil {
		return "", err
	}
	options := EncodeOptions(l.Options)
	if options == "" {
		return "", nil
	}
	column, err := json.Marshal(optionsColumn{optionsVersion, hex.EncodeToString(l.ID[:]), json.RawMessage(options)})
	return string(column), err
}

// WithStoredOptions returns l with the options in its column, or with
// UnknownOptions set if this version of Billet cannot read them all.
func (l Link) WithStoredOptions(text string) Link {
	if text != "" {
		options, known := decodeOptions(text, l.ID)
		l.Options, l.UnknownOptions = options, !known
	}
	return l
}

func decodeOptions(text string, id ID) (options Options, known bool) {
	var column optionsColumn
	if json.Unmarshal([]byte(text), &column) != nil || column.Link == "" {
		return Options{}, false
	}
	if column.Link != hex.EncodeToString(id[:]) {
		return Options{}, true
	}
	decoder := json.NewDecoder(bytes.NewReader(column.Options))
	decoder.DisallowUnknownFields()
	if column.Version != optionsVersion || decoder.Decode(&options) != nil {
		return Options{}, false
	}
	return options, true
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
