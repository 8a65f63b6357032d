package sqlite

import (
	"encoding/json"
	"fmt"
	"time"

	"billet/internal/link"
)

// The types here are sql.Scanners, for columns that database/sql cannot convert by itself.

// millis is a time that is stored as Unix milliseconds, with 0 for the zero time.
type millis time.Time

func (m *millis) Scan(column any) error {
	ms, ok := column.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", column)
	}
	*m = millis(link.FromMillis(ms))
	return nil
}

// blob16 is a link.ID or a link.Digest.
type blob16 [16]byte

func (b *blob16) Scan(column any) error {
	stored, _ := column.([]byte)
	if len(stored) != len(b) {
		return fmt.Errorf("an id is stored as %d bytes of %T", len(stored), column)
	}
	*b = blob16(stored)
	return nil
}

// jsonList is a list that is stored as JSON text.
type jsonList []string

func (l *jsonList) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), l)
}
