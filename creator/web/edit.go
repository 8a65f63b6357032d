package web

import (
	"net/url"
	"strconv"

	"billet/creator/links"
	"billet/internal/link"
)

func (v visit) editFields() (fields []field) {
	for _, f := range settingFields(v.zone) {
		fields = append(fields, f.field)
	}
	return fields
}

// editValues is a link as its form shows it.
func (v visit) editValues(l link.Link) url.Values {
	values := url.Values{"version": {strconv.FormatInt(l.Version, 10)}}
	for _, f := range settingFields(v.zone) {
		values.Set(f.Name, f.show(l.Settings))
	}
	return values
}

// patch holds only the fields that were changed, because the form cannot show
// all that the API can store: seconds, line breaks, or a comma in a tag.
func (v visit) patch(l link.Link) (p links.Patch, err error) {
	for _, f := range settingFields(v.zone) {
		typed := v.r.PostForm.Get(f.Name)
		if !v.r.PostForm.Has(f.Name) || typed == f.show(l.Settings) {
			continue
		}
		if err := f.read(typed, &p.Values); err != nil {
			return p, err
		}
		p.Fields = append(p.Fields, f.Name)
	}
	return p, nil
}

func (v visit) edit() error {
	l, err := v.Editor.Get(v.ctx, v.caller, v.ref())
	if err != nil {
		return err
	}
	version, _ := strconv.ParseInt(v.r.PostForm.Get("version"), 10, 64) // 0 matches none
	p, err := v.patch(l.Link)
	if err == nil {
		_, err = v.Editor.Edit(v.ctx, v.caller, l.Ref, p, links.Guard{Versions: []int64{version}})
	}
	switch {
	case err == nil:
		return v.goTo(linkPath(l.Ref, "", "done", "saved"))
	case !v.caller.MayEdit(l.Link):
		return err
	}
	f := v.failedForm(v.editFields(), err)
	if f.refusal.Code == link.VersionMismatch {
		// Only a person who has been told of the other edit may save over it.
		f.values.Set("version", strconv.FormatInt(l.Version, 10))
	}
	return v.showLink(l, f)
}

func (v visit) setDisabled(disabled bool) error {
	l, err := v.Editor.Edit(v.ctx, v.caller, v.ref(), links.Patch{Disabled: &disabled}, links.Guard{})
	if err != nil {
		return err
	}
	done := "enabled"
	if disabled {
		done = "disabled"
	}
	return v.goTo(linkPath(l.Ref, "", "done", done))
}
