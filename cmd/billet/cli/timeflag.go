package cli

import (
	"fmt"
	"strings"
	"time"

	"billet/internal/link"
	"billet/internal/units"
)

// timeFlag is a time as people type it: RFC 3339, a local date with or without a
// time, a span from now, "now", or "never" for the zero time.
type timeFlag struct{ time.Time }

func (m *timeFlag) UnmarshalText(text []byte) error {
	written := strings.TrimSpace(string(text))
	if written == "" || strings.EqualFold(written, "never") || strings.EqualFold(written, "none") {
		m.Time = time.Time{}
		return nil
	}
	if link.IsNow(written) {
		m.Time = time.Now()
		return nil
	}
	var span units.Span
	if span.UnmarshalText(text) == nil {
		m.Time = span.After(time.Now())
		return nil
	}
	normalized := strings.Replace(strings.ToUpper(written), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, normalized, time.Local); err == nil {
			m.Time = link.GivenTime(t)
			return nil
		}
	}
	return fmt.Errorf("%q is not a time such as 2030-12-31, \"2030-12-31 18:00\" or 2030-12-31T18:00:00Z, or a span such as 30d, or now", written)
}

// pastTime is like timeFlag, but its span goes back from now. A date alone stands for that whole day.
type pastTime struct{ start, end time.Time }

func (p *pastTime) UnmarshalText(text []byte) error {
	var span units.Span
	if span.UnmarshalText(text) == nil && !span.IsZero() {
		p.start = span.Before(time.Now())
		p.end = p.start
		return nil
	}
	var at timeFlag
	err := at.UnmarshalText(text)
	p.start, p.end = at.Time, at.Time
	if date, err := time.Parse(time.DateOnly, strings.TrimSpace(string(text))); err == nil {
		p.end = link.DayStart(date.Year(), date.Month(), date.Day()+1, time.Local)
	}
	return err
}

// rfc3339 is empty for the zero time.
func rfc3339(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
