package search

import (
	"encoding/base64"
	"encoding/binary"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// cursor says what the pages so far have shown.
type cursor struct {
	// all is the position down to which every match has been shown.
	all store.Position
	// whole is the position down to which the matches of whole terms have been
	// shown. It is the same as all, unless a search has looked further for those.
	whole store.Position
}

// positionBytes is the size of a position in a cursor: its id, and then its time in milliseconds.
const positionBytes = len(link.ID{}) + 8

// topOfList is an hour from now, because another creator's clock may be ahead of this one's.
func topOfList() store.Position { return store.Position{At: link.Now().Add(time.Hour)} }

// movedTo returns the cursor once every match down to a position has been shown.
func (c cursor) movedTo(p store.Position) cursor {
	return cursor{all: older(c.all, p), whole: older(c.whole, p)}
}

func older(a, b store.Position) store.Position {
	if a.Compare(b) < 0 {
		return a
	}
	return b
}

// String leaves out a second position that says nothing more.
func (c cursor) String() string {
	raw := appendPosition(nil, c.all)
	if c.whole.Compare(c.all) != 0 {
		raw = appendPosition(raw, c.whole)
	}
	return base64.RawURLEncoding.EncodeToString(raw)
}

func appendPosition(raw []byte, p store.Position) []byte {
	return binary.BigEndian.AppendUint64(append(raw, p.ID[:]...), uint64(p.At.UnixMilli()))
}

// parseCursor undoes String. Empty text is the top of the list.
func parseCursor(text string) (cursor, error) {
	top := topOfList()
	if text == "" {
		return cursor{top, top}, nil
	}
	invalid := link.Refuse(link.Invalid, "cursor", "is not the next_cursor of a page")
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(raw) != positionBytes && len(raw) != 2*positionBytes {
		return cursor{}, invalid
	}
	c := cursor{all: readPosition(raw), whole: readPosition(raw[len(raw)-positionBytes:])}
	if link.Millis(c.whole.At) <= 0 || c.whole.Compare(c.all) > 0 || c.all.At.After(top.At) {
		return cursor{}, invalid
	}
	return c, nil
}

func readPosition(raw []byte) store.Position {
	ms := binary.BigEndian.Uint64(raw[len(link.ID{}):])
	return store.Position{ID: link.ID(raw), At: link.FromMillis(int64(ms))}
}
