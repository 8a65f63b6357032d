package web

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
)

// settingField is the control for one of a link's settings. Its Name is the setting's JSON name.
type settingField struct {
	field
	onCreate bool // the shorten form has it too, and not only the link's page
	show     func(link.Settings) string
	read     func(typed string, into *link.Settings) error
}

// settingFields has a control for every setting, in the order of the forms. Times are in zone.
func settingFields(zone *time.Location) []settingField {
	return []settingField{
		{
			field: field{Name: "url", group: targetGroup, Label: "Long URL"}, onCreate: true,
			show: func(s link.Settings) string { return s.URL },
			read: func(typed string, s *link.Settings) error {
				s.URL = typed
				return nil
			},
		},
		{
			field: field{Name: "title", group: descriptionGroup, Label: "Title"}, onCreate: true,
			// A browser makes these same changes, which must not look like the person's edit.
			show: func(s link.Settings) string {
				return strings.NewReplacer("\r", "", "\n", "", "\x00", "\ufffd").Replace(s.Title)
			},
			read: func(typed string, s *link.Settings) error {
				s.Title = strings.TrimSpace(typed)
				return nil
			},
		},
		{
			field: field{Name: "tags", group: descriptionGroup, Label: "Tags", Hint: "Separated by commas"}, onCreate: true,
			show: func(s link.Settings) string { return strings.Join(s.Tags, ", ") },
			read: func(typed string, s *link.Settings) error {
				s.Tags = splitList(typed)
				return nil
			},
		},
		{
			field: timeField("starts_at", "Starts", zone).in(lifeGroup),
			show:  func(s link.Settings) string { return showTime(s.StartsAt, zone) },
			read: func(typed string, s *link.Settings) (err error) {
				s.StartsAt, err = readTime("starts_at", typed, zone)
				return err
			},
		},
		{
			field: timeField("expires_at", "Expires", zone).in(lifeGroup), onCreate: true,
			show: func(s link.Settings) string { return showTime(s.ExpiresAt, zone) },
			read: func(typed string, s *link.Settings) (err error) {
				s.ExpiresAt, err = readTime("expires_at", typed, zone)
				return err
			},
		},
		{
			field: field{Name: "redirect_status", group: targetGroup, Label: "Redirect", Options: []option{
				{"302", "302, temporary"}, {"301", "301, permanent"}, {"307", "307, temporary"}, {"308", "308, permanent"},
			}},
			show: func(s link.Settings) string { return strconv.Itoa(s.Status) },
			read: func(typed string, s *link.Settings) error {
				s.Status, _ = strconv.Atoi(typed) // the default, if it is not a number
				return nil
			},
		},
		{
			field: field{Name: "forward_query", group: targetGroup, Label: "A visitor's query", Options: []option{{"false", "Is dropped"}, {"true", "Is added to the long URL"}}},
			show:  func(s link.Settings) string { return strconv.FormatBool(s.ForwardQuery) },
			read: func(typed string, s *link.Settings) error {
				s.ForwardQuery = typed == "true"
				return nil
			},
		},
		{
			field: field{Name: "forward_path", group: targetGroup, Label: "A path after the key", Options: []option{{"false", "Is not found"}, {"true", "Is added to the long URL"}}},
			show:  func(s link.Settings) string { return strconv.FormatBool(s.ForwardPath) },
			read: func(typed string, s *link.Settings) error {
				s.ForwardPath = typed == "true"
				return nil
			},
		},
		{
			field: field{Name: "max_visits", group: lifeGroup, Label: "Visit limit", Hint: "It expires after this many visits by people", Numeric: true}, onCreate: true,
			show: func(s link.Settings) string { return strings.TrimPrefix(strconv.FormatInt(s.MaxVisits, 10), "0") },
			read: func(typed string, s *link.Settings) (err error) {
				typed = strings.TrimSpace(typed)
				if s.MaxVisits, err = strconv.ParseInt(typed, 10, 64); typed != "" && (err != nil || s.MaxVisits < 1) {
					return link.Refuse(link.Invalid, "max_visits", "must be a whole number from 1 up, or empty for no limit")
				}
				return nil
			},
		},
		{
			field: field{Name: "expired_url", group: lifeGroup, Label: "Once it has expired, go to", Hint: "Empty to say that the link is gone"},
			show:  func(s link.Settings) string { return s.ExpiredURL },
			read: func(typed string, s *link.Settings) error {
				s.ExpiredURL = strings.TrimSpace(typed)
				return nil
			},
		},
		{
			field: field{Name: "external_id", group: servicesGroup, Label: "External id", Hint: "Your own name for the link, such as an order's number"},
			show:  func(s link.Settings) string { return s.ExternalID },
			read: func(typed string, s *link.Settings) error {
				s.ExternalID = strings.TrimSpace(typed)
				return nil
			},
		},
		{
			field: field{Name: "click_events", group: servicesGroup, Label: "Each visit", Options: []option{{"false", "Is only counted"}, {"true", "Is also an event"}}},
			show:  func(s link.Settings) string { return strconv.FormatBool(s.ClickEvents) },
			read: func(typed string, s *link.Settings) error {
				s.ClickEvents = typed == "true"
				return nil
			},
		},
		metadataField(),
		rulesField(zone),
		splitField(),
	}
}

// splitList reads names that a person has separated by commas or lines.
func splitList(typed string) []string {
	names := strings.FieldsFunc(typed, func(r rune) bool { return r == ',' || r == '\n' })
	return slices.DeleteFunc(names, func(name string) bool { return strings.TrimSpace(name) == "" })
}

// passwordField is no settingField, since a stored password cannot be shown. It is plain
// text, because a browser would fill a field of type password with the sign-in token.
func passwordField(label, hint string) field {
	return field{Name: "password", group: accessGroup, Label: label, Hint: hint}
}

const longTextControl = "textarea"

// readSetting reads one control of the form that was sent.
func (rq request) readSetting(f settingField, into *link.Settings) error {
	typed, zone := rq.r.PostForm.Get(f.Name), rq.r.PostForm.Get("zone")
	hasTime := f.Type == dateAndTimeControl && typed != "" && !link.IsNow(typed) ||
		f.Type == rulesControl && slices.ContainsFunc(fromText[typedRule](typed), func(r typedRule) bool { return r.After+r.Before != "" })
	if hasTime && zone != "" && zone != rq.zone.String() {
		return link.Refuse(link.Invalid, f.Name, "Billet does not know your time zone, %.50s, so please give this time in UTC", zone)
	}
	return f.read(typed, into)
}
