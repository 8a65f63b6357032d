package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"billet/creator/bulk"
	"billet/creator/links"
	"billet/internal/link"
)

// This page changes many links: those that were ticked in the list, or all that match its filters.
// Its form first makes a preview, and then offers to do just what that showed.

const (
	manyPath = Prefix + "change"
	// tickedField is repeated in the address, with a Ref's String for each link.
	tickedField = "link"
	// confirmedField has a confirmation.
	confirmedField = "confirmed"
)

type manyView struct {
	frame
	Path, List string
	Chosen     []string // the short URLs of the ticked links, or the filters in words
	Ticked     []string // the Strings of their Refs
	Form       form
	Result     *manyResult
}

// confirmation is what a preview's button sends.
type confirmation struct {
	form     string // the fingerprint of the form as it was previewed
	plan     bulk.Plan
	matched  int64
	affected int64 // the links that would change or fail
}

const confirmationFormat = "%s %d %d %d %d"

func (c confirmation) String() string {
	return fmt.Sprintf(confirmationFormat, c.form, c.plan.At.UnixMilli(), c.plan.Checksum, c.matched, c.affected)
}

// confirmation is false if the form was not sent by that button, or was edited after its preview.
func (rq request) confirmation() (c confirmation, isConfirmed bool) {
	var at int64
	_, err := fmt.Sscanf(rq.r.PostForm.Get(confirmedField), confirmationFormat, &c.form, &at, &c.plan.Checksum, &c.matched, &c.affected)
	c.plan.At = link.FromMillis(at)
	return c, err == nil && c.form == rq.manyFingerprint()
}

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
		{Name: "replace.from", Label: "In URLs that start with", Hint: "Those of rules and splits too"},
		{Name: "replace.to", Label: "Replace that start with", Hint: "The rest of each URL is kept"},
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
		frame: rq.frame("Change links", "Links"), Path: rq.onward(withValues(manyPath, choice)), List: rq.listCameFrom(),
		Ticked: ticked[tickedField], Form: form{fields: rq.manyFields(), values: rq.r.PostForm},
	}
	for _, name := range ticked[tickedField] {
		view.Chosen = append(view.Chosen, bare(rq.Site.Base.ShortURL(link.ParseRef(name))))
	}
	if view.Ticked == nil {
		view.Chosen = filtersInWords(filters)
	}
	return view
}

func (rq request) manyPage() error {
	if err := rq.caller.RequireWriter(); err != nil {
		return err
	}
	view := rq.manyView()
	if len(view.Chosen) == 0 {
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
	update.AddTags, update.RemoveTags = splitList(typed.Get("add_tags")), splitList(typed.Get("remove_tags"))
	if from, to := typed.Get("replace.from"), typed.Get("replace.to"); strings.TrimSpace(from+to) != "" {
		update.Replace = &links.Replacement{From: from, To: to}
	}
	update.Delete = typed.Get("switch") == "delete"
	update.Disabled = map[string]*bool{"disable": new(true), "enable": new(false)}[typed.Get("switch")]
	if owner := strings.TrimSpace(typed.Get("owner")); owner != "" {
		update.Owner = &owner
	}
	return update, cmp.Or(rq.askAboutSlips(append(update.Values.Targets(), typed.Get("replace.to"))...), rq.askAboutExpiry(update.Values.ExpiresAt))
}

// manyFingerprint tells whether the form was edited after its dry run.
func (rq request) manyFingerprint() string {
	typed := url.Values{}
	for _, f := range rq.manyFields() {
		typed.Set(f.Name, rq.r.PostForm.Get(f.Name))
	}
	return fingerprint(typed.Encode())
}

func (rq request) changeMany() error {
	view := rq.manyView()
	page := rq.newSlowPage("many", view)
	update, err := rq.typedUpdate()
	if confirmed, isConfirmed := rq.confirmation(); err == nil && isConfirmed {
		view.Result, err = rq.carryOut(page, update, confirmed)
	} else if err == nil {
		view.Result, err = rq.preview(page, update)
	}
	switch result := view.Result; {
	case err != nil && (result == nil || result.Matched == 0):
		view.Result, view.Form = nil, rq.failedForm(rq.manyFields(), err)
	case err != nil:
		result.Stopped = sentence(rq.refusal(err).Error())
	case !result.IsPreview && !result.HasRemarks() && !page.hasBegun():
		return rq.goToWith(result.notice(), view.List)
	}
	page.finish(rq.statusOf(view.Form.refusal), view)
	return nil
}

func (rq request) preview(page *slowPage, update bulk.Update) (result *manyResult, err error) {
	result = &manyResult{IsPreview: true, Deletes: update.Delete}
	confirmed := confirmation{form: rq.manyFingerprint()}
	result.UpdateSummary, confirmed.plan, err = rq.Updater.Preview(rq.ctx, rq.caller, update, bulk.UpdateWatcher{
		Link: rq.collectInto(result),
		Progress: func(sum bulk.UpdateSummary) error {
			return page.report(progress{Doing: "Looking at the links", Done: sum.Matched})
		},
	})
	confirmed.matched, confirmed.affected = result.Matched, result.Changed+result.Failed
	result.Confirmation = confirmed.String()
	slices.SortFunc(result.Rows, func(a, b previewRow) int { return cmp.Compare(a.ShortURL, b.ShortURL) })
	return result, err
}

// carryOut gives a new preview instead if the links have changed since the last.
func (rq request) carryOut(page *slowPage, update bulk.Update, confirmed confirmation) (result *manyResult, err error) {
	result = &manyResult{Deletes: update.Delete}
	result.UpdateSummary, err = rq.Updater.CarryOut(rq.ctx, rq.caller, update, confirmed.plan, bulk.UpdateWatcher{
		Link: rq.collectInto(result),
		Progress: func(sum bulk.UpdateSummary) error {
			if sum.Matched == 0 {
				return page.report(progress{Doing: "Checking that the links are as you saw them"})
			}
			return page.report(progress{Doing: "Changing the links", Done: sum.Matched, Total: confirmed.matched})
		},
	})
	if link.HasCode(err, link.VersionMismatch) {
		result, err = rq.preview(page, update)
		result.IsRenewed = true
	} else if err == nil {
		result.Spared = max(0, confirmed.affected-result.Changed-result.Failed)
	}
	return result, err
}
