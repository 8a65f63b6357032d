package link

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The limits on a link. Lengths are in characters unless named otherwise.
const (
	MaxTargetBytes = 8192
	MaxTitleLength = 500
	MaxTags        = 20
	MaxTagLength   = 50
	MaxKeyLength   = 100
)

// DefaultStatus is the redirect status of a link that names none.
const DefaultStatus = 302

// Checked returns s as it is stored. It leaves the URL to Schemes.Target.
func (s Settings) Checked() (Settings, error) {
	if err := CheckLength("title", s.Title, MaxTitleLength); err != nil {
		return s, err
	}
	switch s.Status {
	case 0:
		s.Status = DefaultStatus
	case 301, 302, 307, 308:
	default:
		return s, Refuse(Invalid, "redirect_status", "must be 301, 302, 307 or 308, not %d", s.Status)
	}
	var err error
	if s.Tags, err = checkTags(s.Tags); err != nil {
		return s, err
	}
	if s.StartsAt, err = CheckTime("starts_at", s.StartsAt); err != nil {
		return s, err
	}
	if s.ExpiresAt, err = CheckTime("expires_at", s.ExpiresAt); err != nil {
		return s, err
	}
	if !s.ExpiresAt.IsZero() && !s.ExpiresAt.After(s.StartsAt) {
		return s, Refuse(Invalid, "expires_at", "must be after starts_at")
	}
	return s, nil
}

// Equal reports whether two checked Settings are the same.
func (s Settings) Equal(o Settings) bool {
	return s.URL == o.URL && s.Title == o.Title && slices.Equal(s.Tags, o.Tags) &&
		s.Status == o.Status && s.ForwardQuery == o.ForwardQuery && s.Window() == o.Window()
}

// CheckLength refuses text of more than limit characters.
func CheckLength(field, text string, limit int) error {
	if n := utf8.RuneCountInString(text); n > limit {
		return Refuse(OverLimit, field, "is %d characters long; the limit is %d", n, limit)
	}
	return nil
}

// CheckName trims a short label, such as a tag or an owner, and refuses one
// that is empty, too long or not printable.
func CheckName(field, name string, limit int) (string, error) {
	name = strings.TrimSpace(name)
	if name == "" {
		return "", Refuse(Invalid, field, "must not be empty")
	}
	if strings.ContainsFunc(name, unicode.IsControl) {
		return "", Refuse(Invalid, field, "must not hold control characters")
	}
	return name, CheckLength(field, name, limit)
}

func checkTags(tags []string) ([]string, error) {
	if len(tags) > MaxTags {
		return nil, Refuse(OverLimit, "tags", "there are %d; the limit is %d", len(tags), MaxTags)
	}
	var kept []string
	for _, tag := range tags {
		tag, err := CheckName("tags", tag, MaxTagLength)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(kept, tag) {
			kept = append(kept, tag)
		}
	}
	return kept, nil
}

// CheckTime returns a time as it is stored.
func CheckTime(field string, t time.Time) (time.Time, error) {
	if !t.IsZero() && (t.UnixMilli() <= 0 || t.UTC().Year() > 9999) {
		return t, Refuse(Invalid, field, "must lie between the years 1970 and 9999")
	}
	return FromMillis(Millis(t)), nil
}
