package web

import (
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"billet/creator/bulk"
	"billet/creator/httpx"
	"billet/creator/links"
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
	// expectField has the number of links that the dry run matched.
	expectField = "expect"
	// maxNamed is how many links of each kind the page names.
	maxNamed = 200
	// maxWarned is lower, because one warning often holds for all the links.
	maxWarned = 10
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
	DryRun, Deletes            bool
	Stopped                    string
	Fingerprint                string
	Examples, Warned, Failures []namedLink
}

type namedLink struct {
	ShortURL, Page, Text string
	Differences          []fieldChange // of an example in a dry run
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
	if from, to := typed.Get("replace.from"), typed.Get("replace.to"); strings.TrimSpace(from+to) != "" {
		update.Replace = &links.Replacement{From: from, To: to}
	}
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
	matched, matchedErr := strconv.ParseInt(rq.r.PostForm.Get(expectField), 10, 64)
	result.DryRun = rq.r.PostForm.Get(confirmedField) != result.Fingerprint || matchedErr != nil
	if !result.DryRun {
		update.Expect = &matched
	}
	stream := httpx.NewStream(rq.w, rq.r.Body, nil) // which lifts the time limit of a request
	if err == nil {
		update.DryRun = result.DryRun
		result.UpdateSummary, err = rq.Updater.Update(rq.ctx, rq.caller, update, bulk.UpdateWatcher{Link: func(l bulk.UpdatedLink) error {
			rq.addToResult(result, l)
			return nil
		}})
	}
	switch {
	case link.HasCode(err, link.CountMismatch):
		view.Form.refusal = link.Refuse(link.CountMismatch, "", "%s. Please see again what would change", rq.refusal(err).Message)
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

func (rq request) addToResult(result *manyResult, l bulk.UpdatedLink) {
	named := func(text string) namedLink {
		return namedLink{ShortURL: bare(rq.Site.Base.ShortURL(l.Ref)), Page: linkPath(l.Ref, ""), Text: text}
	}
	if l.Refusal != nil && len(result.Failures) < maxNamed {
		result.Failures = append(result.Failures, named(sentence(rq.wording.Apply(l.Refusal).Error())))
	}
	if l.Warning != "" && len(result.Warned) < maxWarned {
		result.Warned = append(result.Warned, named(sentence(l.Warning)))
	}
	if l.Changed && len(result.Examples) < maxNamed {
		example := named("")
		if l.Preview != nil {
			example.Differences = rq.showChange(*l.Preview).Differences
		}
		result.Examples = append(result.Examples, example)
	}
}
