package web

import (
	"strings"
	"time"

	"billet/internal/link"
)

const (
	dateAndTimeControl = "datetime-local"
	// These are the layouts of that control's value.
	localTime      = "2006-01-02T15:04"
	exactLocalTime = "2006-01-02T15:04:05.999"
)

func timeField(name, label string, zone *time.Location) field {
	return field{Name: name, Label: label, Type: dateAndTimeControl, Hint: "In " + strings.ReplaceAll(zone.String(), "_", " ")}
}

func showTime(t time.Time, zone *time.Location) string {
	if t.IsZero() {
		return ""
	}
	return t.In(zone).Format(localTime)
}

// showExactTime keeps any seconds, for a time that is saved again whenever another beside it changes.
func showExactTime(t time.Time, zone *time.Location) string {
	if t.Truncate(time.Minute).Equal(t) {
		return showTime(t, zone)
	}
	return t.In(zone).Format(exactLocalTime)
}

func readTime(name, typed string, zone *time.Location) (time.Time, error) {
	if typed == "" {
		return time.Time{}, nil
	}
	if link.IsNow(typed) {
		return time.Now(), nil
	}
	layout := localTime
	if len(typed) > len(localTime) {
		layout = exactLocalTime
	}
	t, err := time.ParseInLocation(layout, typed, zone)
	if err != nil {
		return t, link.Refuse(link.Invalid, name, "must be a date and a time, such as 2030-12-31T18:00")
	}
	if wall, _ := time.Parse(layout, typed); wall.Format(localTime) != t.Format(localTime) {
		return t, link.Refuse(link.Invalid, name, "is skipped when the clocks go forward in %s; choose a time before or after that", zone)
	}
	return link.GivenTime(t), nil
}
