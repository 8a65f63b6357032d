package search

import (
	"encoding/base64"
	"encoding/binary"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// wireCursor is a store.Cursor in fields of a fixed size. Its text leaves out the zeros at its end.
type wireCursor struct {
	ID           link.ID
	At           int64
	Order        uint8
	Clicks, Bots int64
	GuessedID    link.ID
	GuessedAt    int64
}

// FormatCursor is empty for the end of a list.
func FormatCursor(c store.Cursor, order store.Order) string {
	if c == (store.Cursor{}) {
		return ""
	}
	raw, _ := binary.Append(nil, binary.BigEndian, wireCursor{c.ID, c.At.UnixMilli(), uint8(order), c.Clicks, c.Bots, c.Guessed.ID, link.Millis(c.Guessed.At)}) // its size is fixed
	for len(raw) > positionBytes && raw[len(raw)-1] == 0 {
		raw = raw[:len(raw)-1]
	}
	return base64.RawURLEncoding.EncodeToString(raw)
}

const positionBytes = len(link.ID{}) + 8

// ParseCursor undoes FormatCursor.
func ParseCursor(text string, order store.Order) (store.Cursor, error) {
	if text == "" {
		return store.Cursor{}, nil
	}
	var c wireCursor
	raw, err := base64.RawURLEncoding.DecodeString(text)
	padded := make([]byte, binary.Size(c))
	copy(padded, raw)
	_, _ = binary.Decode(padded, binary.BigEndian, &c) // it has the right size
	// Another creator's clock may be ahead of this one's.
	latest := time.Now().Add(time.Hour).UnixMilli()
	if err != nil || len(raw) < positionBytes || len(raw) > len(padded) || c.At <= 0 || c.At > latest || c.GuessedAt < 0 || c.GuessedAt > latest || c.Order != uint8(order) {
		return store.Cursor{}, link.Refuse(link.Invalid, "cursor", "is not the next_cursor of a page in this order")
	}
	return store.Cursor{
		Position: store.Position{At: link.FromMillis(c.At), ID: c.ID}, Count: link.Count{Clicks: c.Clicks, Bots: c.Bots},
		Guessed: store.Position{At: link.FromMillis(c.GuessedAt), ID: c.GuessedID},
	}, nil
}
