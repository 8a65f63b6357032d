package links

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"billet/creator/auth"
	"billet/creator/search"
	"billet/creator/site"
	"billet/internal/link"
)

// Patch is an edit.
type Patch struct {
	// Fields names the settings to change, as in JSON, and Values has what they
	// become. A zero value clears a setting.
	Fields []string
	Values link.Settings
	// Password is in plain text, and empty to remove it. It and Disabled are nil to leave the link as it is.
	Password *string
	Disabled *bool
	// Owner, unless it is nil, is who gets the link, with its clicks and its history.
	Owner *string
	// These apply after Values. Tags that differ only by case are one tag.
	AddTags, RemoveTags []string
}

func (p Patch) changesNothing() bool {
	return len(p.Fields)+len(p.AddTags)+len(p.RemoveTags) == 0 && p.Password == nil && p.Disabled == nil && p.Owner == nil
}

func (p Patch) newOwner(caller auth.Principal) (string, error) {
	owner, err := auth.CheckOwner(*p.Owner)
	if err != nil {
		return "", err
	}
	return caller.OwnerFor(owner)
}

// retagged returns tags with the patch's removed and added. One that is in both lists gets the new spelling.
func (p Patch) retagged(tags []string) []string {
	isIn := func(list []string, tag string) bool {
		return slices.ContainsFunc(list, func(other string) bool { return search.SameTag(strings.TrimSpace(other), strings.TrimSpace(tag)) })
	}
	tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return isIn(p.RemoveTags, tag) && !slices.Contains(p.AddTags, tag) })
	for _, tag := range p.AddTags {
		if !isIn(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// apply returns l with the edit made and checked.
func (p Patch) apply(view *site.View, caller auth.Principal, l link.Link) (_ link.Link, err error) {
	if caller.LockedOutOf(l) {
		return l, errLockedByAdmin()
	}
	oldTargets := l.Targets()
	l.Settings, err = l.With(p.Values, p.Fields).MapTargets(func(typed string) (string, error) {
		// A link whose target has since been blocked can still have its other settings edited.
		if slices.Contains(oldTargets, typed) {
			return typed, nil
		}
		target, err := view.Schemes.Target(typed)
		if err != nil || slices.Contains(oldTargets, target) {
			return target, err
		}
		return target, view.AllowTarget(target)
	})
	if err != nil {
		return l, err
	}
	switch {
	case p.Disabled == nil:
	case !*p.Disabled:
		l.Disabled = link.Enabled
	case caller.IsAdmin():
		l.Disabled = link.DisabledByAdmin
	default:
		l.Disabled = link.DisabledByOwner
	}
	if p.Owner != nil && *p.Owner != l.Owner {
		if l.Owner, err = p.newOwner(caller); err != nil {
			return l, err
		}
		if err := view.AllowOwner(caller, l.Owner, l.Domain); err != nil {
			return l, err
		}
	}
	l.Tags = p.retagged(l.Tags)
	l.Settings, err = l.Checked()
	return l, err
}

// describe is the text by which the retry of an edit is recognised. It goes into
// a stored WriteID, and the retry may reach a creator of another version, so the
// text of an edit that the first release could make must never change.
func (p Patch) describe() (string, error) {
	described := struct {
		URL, Title          *string
		Tags                *[]string
		Status              *int
		ForwardQuery        *bool
		StartsAt, ExpiresAt *time.Time
		Disabled            *bool
		OptionNames         []string `json:",omitempty"`
		Options             string   `json:",omitempty"`
		Owner               *string  `json:",omitempty"`
		AddTags, RemoveTags []string `json:",omitempty"`
	}{Disabled: p.Disabled, Owner: p.Owner, AddTags: p.AddTags, RemoveTags: p.RemoveTags}
	v := link.Settings{}.With(p.Values, p.Fields)
	for _, name := range slices.Sorted(slices.Values(p.Fields)) {
		switch name {
		case "url":
			described.URL = &v.URL
		case "title":
			described.Title = &v.Title
		case "tags":
			described.Tags = &v.Tags
		case "redirect_status":
			described.Status = &v.Status
		case "forward_query":
			described.ForwardQuery = &v.ForwardQuery
		case "starts_at":
			described.StartsAt = &v.StartsAt
		case "expires_at":
			described.ExpiresAt = &v.ExpiresAt
		default:
			described.OptionNames = append(described.OptionNames, name)
			described.Options = link.EncodeOptions(v.Options)
		}
	}
	text, err := json.Marshal(described)
	if err != nil {
		return "", link.Refuse(link.Invalid, "", "starts_at or expires_at has a year or an offset that RFC 3339 does not allow")
	}
	return string(text), nil
}
