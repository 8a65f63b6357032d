package web

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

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

// Field returns a control with its value, and its error if the refusal is about it.
func (f form) Field(name string) field {
	own := f.fields[slices.IndexFunc(f.fields, func(own field) bool { return own.Name == name })]
	own.Value = f.Value(name)
	if f.Failed() && f.refusal.Field == name {
		own.Error = fieldError(f.refusal.Message)
	}
	return own
}

// fieldError makes a sentence of a refusal's message. Many are written to follow
// their field's name, as in "url: has no host", and so need a subject.
func fieldError(message string) string {
	message = strings.ReplaceAll(message, "starts_at", "the start")
	firstWord, _, _ := strings.Cut(message, " ")
	if slices.Contains([]string{"is", "has", "must", "may", "lies", "cannot", "reads"}, firstWord) {
		message = "this " + message
	}
	return sentence(message)
}

// Except returns every control but one, which the template lays out by itself.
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

// failedForm is the form that was sent, with the reason why it failed.
func (v visit) failedForm(fields []field, err error) form {
	return form{fields, v.r.PostForm, v.refusal(err)}
}
