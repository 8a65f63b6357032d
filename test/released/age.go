package released

import (
	"encoding/base64"
	"encoding/binary"
	"testing"
	"time"
)

const day = 24 * time.Hour

// testsStarted is read once, so that rows and answers move by the same amount.
var testsStarted = time.Now()

// age is how long ago the recording was made. Two kinds of row expire by design:
// an idempotency key after a day, and an event after a week.
// Restoring moves their dates forward by the age, and changes nothing else.
func (a Answers) age() time.Duration { return testsStarted.Sub(a.RecordedAt) }

// eventShift is how far events move. Cassandra files them by day, so it is whole days.
func (a Answers) eventShift() time.Duration { return a.age().Truncate(day) }

// moveEventCursors makes the recorded cursors follow their events. A cursor
// starts with its event's time, in microseconds.
func (a Answers) moveEventCursors(t *testing.T) {
	for _, exchange := range a.Exchanges {
		if exchange.Topic != "events" {
			continue
		}
		for _, item := range exchange.JSON["events"].([]any) {
			event := item.(map[string]any)
			cursor, err := base64.RawURLEncoding.DecodeString(event["cursor"].(string))
			must(t, err)
			binary.BigEndian.PutUint64(cursor, binary.BigEndian.Uint64(cursor)+uint64(a.eventShift().Microseconds()))
			event["cursor"] = base64.RawURLEncoding.EncodeToString(cursor)
		}
	}
}
