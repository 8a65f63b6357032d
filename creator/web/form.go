package web

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"billet/internal/link"
)

// field is one control. Its Name is the API's, so that a refusal finds it.
type field struct {
	Name, Label, Hint, Type string
	Options                 []option
	Value, Error            string
}

type option struct{ Value, Label string }

// Shown is the value as a person who cannot edit it reads it.
func (f field) Shown() string {
	if i := slices.IndexFunc(f.Options, func(o option) bool { return o.Value == f.Value }); i >= 0 {
		return f.Options[i].Label
	}
	return f.Value
}

// form is fields with what was typed into them, and what was wrong with it.
type form struct {
	fields  []field
	values  url.Values
	refusal *link.Error
}

func (f form) Value(name string) string { return f.values.Get(name) }
func (f form) Failed() bool             { return f.refusal != nil }

func (f form) Has(name string) bool {
	return slices.ContainsFunc(f.fields, func(own field) bool { return own.Name == name })
}

func (f form) Field(name string) field {
	own := f.fields[slices.IndexFunc(f.fields, func(own field) bool { return own.Name == name })]
	if own.Value = f.Value(name); f.Failed() && f.refusal.Field == name {
		// The service words a cause to follow its field's name, as in "url: has no host".
		own.Error = sentence(strings.ReplaceAll(f.refusal.Message, "starts_at", "the start"))
		if word, _, _ := strings.Cut(f.refusal.Message, " "); slices.Contains([]string{"is", "has", "must", "may", "lies", "cannot", "reads"}, word) {
			own.Error = "This " + strings.ToLower(own.Error[:1]) + own.Error[1:]
		}
	}
	return own
}

func (f form) Except(name string) (fields []field) {
	for _, own := range f.fields {
		if own.Name != name {
			fields = append(fields, f.Field(own.Name))
		}
	}
	return fields
}

// Problem is a refusal that belongs to no field.
func (f form) Problem() string {
	switch {
	case !f.Failed() || f.Has(f.refusal.Field):
		return ""
	case f.refusal.Code == link.VersionMismatch:
		return "Somebody changed this link after you opened it, and nothing was saved. Saving again puts your values in place of theirs."
	case f.refusal.Code == link.RateLimited:
		return fmt.Sprintf("%s Try again in %s.", sentence(f.refusal.Message), f.refusal.RetryAfter)
	}
	return sentence(f.refusal.Error())
}

// typed is the form that was sent, with the reason why it failed.
func (v visit) typed(fields []field, err error) form {
	return form{fields, v.r.PostForm, v.refusal(err)}
}

const localTime = "2006-01-02T15:04"

func (v visit) timeField(name, label string) field {
	return field{Name: name, Label: label, Type: "datetime-local", Hint: "In " + strings.ReplaceAll(v.zone.String(), "_", " ")}
}

func (v visit) showTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(v.zone).Format(localTime)
}

func (v visit) readTime(name string) (time.Time, error) {
	text := v.r.PostForm.Get(name)
	t, err := time.ParseInLocation(localTime, text, v.zone)
	if err != nil && text != "" {
		return t, link.Refuse(link.Invalid, name, "must be a date and a time, such as 2030-12-31T18:00")
	}
	return t, nil
}

func tagsField() field { return field{Name: "tags", Label: "Tags", Hint: "Separated by commas"} }

func (v visit) readTags() []string {
	return slices.DeleteFunc(strings.Split(v.r.PostForm.Get("tags"), ","), func(tag string) bool { return strings.TrimSpace(tag) == "" })
}
