package web

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"billet/creator"
	"billet/internal/link"
)

func (v visit) editFields() []field {
	return []field{
		{Name: "url", Label: "Long URL"}, {Name: "title", Label: "Title"}, tagsField(),
		v.timeField("starts_at", "Starts"), v.timeField("expires_at", "Expires"),
		{Name: "redirect_status", Label: "Redirect", Options: []option{
			{"302", "302, temporary"}, {"301", "301, permanent"}, {"307", "307, temporary"}, {"308", "308, permanent"},
		}},
		{Name: "forward_query", Label: "A visitor's query", Options: []option{{"false", "Is dropped"}, {"true", "Is added to the long URL"}}},
	}
}

// editValues is a link as its form shows it.
func (v visit) editValues(l link.Link) url.Values {
	return url.Values{
		// A browser drops the line breaks from a field.
		"url": {l.URL}, "title": {strings.NewReplacer("\r", "", "\n", "", "\x00", "\ufffd").Replace(l.Title)}, "tags": {strings.Join(l.Tags, ", ")},
		"starts_at": {v.showTime(l.StartsAt)}, "expires_at": {v.showTime(l.ExpiresAt)},
		"version":         {strconv.FormatInt(l.Version, 10)},
		"redirect_status": {strconv.Itoa(l.Status)}, "forward_query": {strconv.FormatBool(l.ForwardQuery)},
	}
}

// patch holds only the fields that were changed, because the form cannot show
// all that the API can store: seconds, line breaks, or a comma in a tag.
func (v visit) patch(l link.Link) (p creator.Patch, err error) {
	typed, shown := v.r.PostForm, v.editValues(l)
	changed := func(name string) bool { return typed.Has(name) && typed.Get(name) != shown.Get(name) }
	starts, startsErr := v.readTime("starts_at")
	expires, expiresErr := v.readTime("expires_at")
	status, _ := strconv.Atoi(typed.Get("redirect_status")) // the default, if it is no number
	if changed("url") {
		p.URL = new(typed.Get("url"))
	}
	if changed("title") {
		p.Title = new(strings.TrimSpace(typed.Get("title")))
	}
	if changed("tags") {
		p.Tags = new(v.readTags())
	}
	if changed("starts_at") {
		p.StartsAt = &starts
	}
	if changed("expires_at") {
		p.ExpiresAt = &expires
	}
	if changed("redirect_status") {
		p.Status = &status
	}
	if changed("forward_query") {
		p.ForwardQuery = new(typed.Get("forward_query") == "true")
	}
	return p, cmp.Or(startsErr, expiresErr)
}

func (v visit) edit() error {
	l, err := v.service.Get(v.ctx, v.caller, v.ref())
	if err != nil {
		return err
	}
	version, _ := strconv.ParseInt(v.r.PostForm.Get("version"), 10, 64) // 0 matches none
	p, err := v.patch(l.Link)
	if err == nil {
		_, err = v.service.Edit(v.ctx, v.caller, l.Ref, p, creator.Guard{Versions: []int64{version}})
	}
	switch {
	case err == nil:
		return v.goTo(linkPath(l.Ref, "", "done", "saved"))
	case !creator.MayEdit(v.caller, l.Link):
		return err
	}
	f := v.typed(v.editFields(), err)
	if f.refusal.Code == link.VersionMismatch {
		// Only a person who has been told of the other edit may save over it.
		f.values.Set("version", strconv.FormatInt(l.Version, 10))
	}
	return v.showLink(l, f)
}

func (v visit) setDisabled(disabled bool) error {
	l, err := v.service.Edit(v.ctx, v.caller, v.ref(), creator.Patch{Disabled: &disabled}, creator.Guard{})
	if err != nil {
		return err
	}
	done := "enabled"
	if disabled {
		done = "disabled"
	}
	return v.goTo(linkPath(l.Ref, "", "done", done))
}
