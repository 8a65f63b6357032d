package web

import (
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"billet/creator/bulk"
	"billet/creator/httpx"
	"billet/internal/link"
)

// This page changes many links: those that were ticked in the list, or all that match its filters.
// Its form first makes a dry run, and then offers to do just what that showed.

const (
	manyPath = Prefix + "change"
	// tickedField is repeated in the address, with a Ref's String for each link.
	tickedField = "link"
	// confirmedField has the fingerprint of the form as the dry run saw it.
	confirmedField = "confirmed"
	// maxNamed is how many links of each kind the page names.
	maxNamed = 200
)

type manyView struct {
	frame
	Path, List string
	Chosen     []string // the short URLs of the ticked links, or the filters in words
	Ticked     bool
	Form       form
	Result     *manyResult
}

type manyResult struct {
	bulk.UpdateSummary
	DryRun, Deletes    bool
	Stopped            string
	Fingerprint        string
	Examples, Failures []namedLink
}

type namedLink struct{ ShortURL, Page, Text string }

// manySettings are the settings that it makes sense to give many links.
func (rq request) manySettings() []settingField {
	fields := slices.DeleteFunc(settingFields(rq.zone), func(f settingField) bool {
		return !slices.Contains([]string{"url", "starts_at", "expires_at", "expired_url"}, f.Name)
	})
	for i := range fields {
		if fields[i].Type != dateAndTimeControl {
			fields[i].Hint = ""
		}
	}
	return fields
}

func (rq request) manyFields() []field {
	fields := []field{
		{Name: "add_tags", Label: "Add tags", Hint: "Separated by commas"},
		{Name: "remove_tags", Label: "Remove tags", Hint: "Separated by commas"},
	}
	for _, f := range rq.manySettings() {
		fields = append(fields, f.field)
	}
	fields = append(fields, field{Name: "switch", Label: "State", Options: []option{{"", "Stays as it is"}, {"disable", "Disable"}, {"enable", "Enable"}, {"delete", "Delete"}}})
	if rq.caller.IsAdmin() {
		fields = append(fields, field{Name: "owner", Label: "Hand over to", Hint: "Another owner, who gets their clicks too"})
	}
	return fields
}

func (rq request) manyView() manyView {
	filters, ticked := rq.listFilters(), rq.queryValues(tickedField)
	choice := maps.Clone(filters)
	maps.Copy(choice, ticked)
	view := manyView{
		frame: rq.frame("Change links", "Links"), Path: withValues(manyPath, choice), List: withValues(Prefix+"links", filters),
		Ticked: len(ticked) > 0, Form: form{fields: rq.manyFields(), values: rq.r.PostForm},
	}
	for _, name := range ticked[tickedField] {
		view.Chosen = append(view.Chosen, bare(rq.Site.Base.ShortURL(link.ParseRef(name))))
	}
	if !view.Ticked {
		view.Chosen = filtersInWords(filters)
	}
	return view
}

func (rq request) manyPage() error {
	if err := rq.caller.RequireWriter(); err != nil {
		return err
	}
	// The list's button for ticked links sends its filters along, which must not stand in for no ticks.
	view := rq.manyView()
	if len(view.Chosen) == 0 || rq.r.URL.Query().Has("ticked") && !view.Ticked {
		return rq.goToWith(noticeNoneTicked, view.List)
	}
	rq.render(http.StatusOK, "many", view)
	return nil
}

func (rq request) typedUpdate() (update bulk.Update, err error) {
	typed := rq.r.PostForm
	for _, name := range rq.queryValues(tickedField)[tickedField] {
		update.Refs = append(update.Refs, link.ParseRef(name))
	}
	if update.Filter, err = rq.filterOf(rq.listFilters()); err != nil {
		return update, err
	}
	for _, f := range rq.manySettings() {
		if strings.TrimSpace(typed.Get(f.Name)) == "" {
			continue
		}
		if err := rq.readSetting(f, &update.Values); err != nil {
			return update, err
		}
		update.Fields = append(update.Fields, f.Name)
	}
	update.AddTags, update.RemoveTags = splitTags(typed.Get("add_tags")), splitTags(typed.Get("remove_tags"))
	update.Delete = typed.Get("switch") == "delete"
	update.Disabled = map[string]*bool{"disable": new(true), "enable": new(false)}[typed.Get("switch")]
	if owner := strings.TrimSpace(typed.Get("owner")); owner != "" {
		update.Owner = &owner
	}
	return update, nil
}

// manyFingerprint tells whether the form was edited after its dry run.
func (rq request) manyFingerprint() string {
	typed := url.Values{}
	for _, f := range rq.manyFields() {
		typed.Set(f.Name, rq.r.PostForm.Get(f.Name))
	}
	digest := link.DigestOf(typed.Encode())
	return hex.EncodeToString(digest[:8])
}

func (rq request) changeMany() error {
	view := rq.manyView()
	update, err := rq.typedUpdate()
	result := &manyResult{Fingerprint: rq.manyFingerprint(), Deletes: update.Delete}
	result.DryRun = rq.r.PostForm.Get(confirmedField) != result.Fingerprint
	stream := httpx.NewStream(rq.w, rq.r.Body, nil) // which lifts the time limit of a request
	if err == nil {
		update.DryRun = result.DryRun
		result.UpdateSummary, err = rq.Updater.Update(rq.ctx, rq.caller, update, bulk.UpdateWatcher{Link: func(ref link.Ref, refusal *link.Error) error {
			named := namedLink{ShortURL: bare(rq.Site.Base.ShortURL(ref)), Page: linkPath(ref, "")}
			if refusal != nil && len(result.Failures) < maxNamed {
				named.Text = sentence(rq.wording.Apply(refusal).Error())
				result.Failures = append(result.Failures, named)
			} else if refusal == nil && len(result.Examples) < maxNamed {
				result.Examples = append(result.Examples, named)
			}
			return nil
		}})
	}
	switch {
	case err != nil && result.Matched == 0:
		view.Form.refusal = rq.refusal(err)
	case err != nil:
		result.Stopped = sentence(rq.refusal(err).Error())
		fallthrough
	default:
		view.Result = result
	}
	stream.ExtendWriteDeadline()
	rq.render(rq.statusOf(view.Form.refusal), "many", view)
	return nil
}
