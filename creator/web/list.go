package web

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"billet/creator/search"
	"billet/creator/site"
	"billet/internal/folding"
	"billet/internal/link"
)

const (
	pageSize = 20
	// A cursor leads only onwards, so a page's address has the cursors of the
	// pages before it. Past maxPagesBack of them, the way back leads to the newest.
	backField    = "back"
	maxPagesBack = 50
	// maxCountingTime is how long a list waits for its total, unless that was asked for.
	maxCountingTime = 400 * time.Millisecond
)

type listView struct {
	frame
	Form      form
	Filtered  bool
	MayChange bool
	Owner     string
	Tags      []choice // the chosen ones are Current, and lead to the list without them
	AllTags   string   // the address of that page
	Report    string   // the address of the report on these links
	Export    string
	ByClicks  bool
	Total     *int64 // nil if counting takes long
	CountAll  string // the address of this list with its total
	Links     []shownLink
	Carried   url.Values // the filters, which the form of ticked links sends along for the way back
	ChangeAll string     // the address at which all that match are changed; empty without filters
	// SearchedBackTo is a date, if the search stopped before its page was full.
	SearchedBackTo       string
	Newest, Newer, Older string // addresses; empty for none
}

// Filters are the fields beside the search text.
func (l listView) Filters() fieldGroup { return l.Form.Except("q") }

func (rq request) listFields() []field {
	states := []option{{"", "Any"}}
	for _, state := range search.States() {
		states = append(states, option{string(state), capitalized(string(state))})
	}
	fields := []field{{Name: "q"}, {Name: "tag", Label: "Tag"}}
	if domains := rq.domainOptions(site.DefaultDomain); len(domains) > 1 {
		fields = append(fields, field{Name: "domain", Label: "Domain", Options: append([]option{{"", "Any"}}, domains...)})
	}
	return append(fields,
		field{Name: "state", Label: "State", Options: states},
		field{Name: "clicked", Label: "Clicked", Options: []option{{"", "Any"}, {"true", "Yes"}, {"false", "Never"}}},
		field{Name: "sort", Label: "Order", Options: []option{{"", "Newest"}, {"clicks", "Most clicked"}}},
		field{Name: "url", Label: "Long URL"},
		field{Name: "created_by", Label: "Made by"},
		field{Name: "external_id", Label: "External id"},
		field{Name: "created_from", Label: "Created from", Type: "date"},
		field{Name: "created_to", Label: "Created up to", Type: "date"})
}

// queryValues returns those of the address's parameters with these names that are not empty.
func (rq request) queryValues(names ...string) url.Values {
	values, all := url.Values{}, rq.r.URL.Query()
	for _, name := range names {
		for _, value := range all[name] {
			if value = strings.TrimSpace(value); value != "" && !slices.Contains(values[name], value) {
				values.Add(name, value)
			}
		}
	}
	return values
}

func (rq request) listFilters() url.Values { return rq.queryValues(search.Parameters()...) }

func (rq request) filterOf(filters url.Values) (search.Filter, error) {
	return search.ParseFilter(filters, rq.zone)
}

// findLinks also returns the total, unless that is slow to count or too large.
func (rq request) findLinks(filters url.Values) (page search.Page, total *int64, err error) {
	f, err := rq.filterOf(filters)
	if err != nil {
		return page, nil, err
	}
	selection, err := rq.Index.Select(rq.caller, f)
	if err != nil {
		return page, nil, err
	}
	if page, err = selection.Page(rq.ctx, rq.r.Form.Get("sort"), rq.r.Form.Get("cursor"), pageSize); err != nil {
		return page, nil, err
	}
	if rq.r.Form.Has("total") {
		count, err := selection.Count(rq.ctx)
		return page, &count, err
	}
	briefly, cancel := context.WithTimeout(rq.ctx, maxCountingTime)
	defer cancel()
	if count, err := selection.Count(briefly); err == nil {
		total = &count
	}
	return page, total, nil
}

func (rq request) listPage() error {
	filters, choices := rq.listFilters(), rq.queryValues(append(search.Parameters(), "sort")...)
	view := listView{
		frame: rq.frame("Links", "Links"), Form: form{fields: rq.listFields(), values: maps.Clone(choices)}, ByClicks: choices.Get("sort") == "clicks",
		Filtered: len(filters) > 0, Owner: filters.Get("owner"), AllTags: withQuery(Prefix+"tags", "owner", filters.Get("owner")),
	}
	// The chosen tags stand by themselves, and the field is for one more.
	view.Form.values.Del("tag")
	page, total, err := rq.findLinks(filters)
	if err != nil {
		view.Form.refusal = rq.refusal(err)
	} else {
		view.Total, view.CountAll = total, withValues(Prefix+"links", with(choices, "total", "true"))
	}
	view.Tags, view.Links, view.Carried = rq.tagChoices(choices), rq.showAll(page.Links), filters
	// A deleted link must be restored before it is changed.
	view.MayChange = view.MayWrite && filters.Get("state") != string(link.Deleted)
	for i := range view.Links {
		view.Links[i].Tickable = view.MayChange
	}
	if view.Filtered {
		view.ChangeAll, view.Report = withValues(manyPath, filters), withValues(Prefix+"overview", filters)
		view.Export = withValues(Prefix+"export", with(filters, "format", "csv"))
	}
	if !page.SearchedBackTo.IsZero() {
		view.SearchedBackTo = rq.dateAndTime(page.SearchedBackTo)
	}
	view.Newest, view.Newer, view.Older = rq.neighbouringPages(choices, page.Next)
	rq.render(rq.statusOf(view.Form.refusal), "links", view)
	return nil
}

// with returns a copy of values in which a name has other values.
func with(values url.Values, name string, others ...string) url.Values {
	values = maps.Clone(values)
	values[name] = others
	return values
}

func (rq request) neighbouringPages(filters url.Values, next string) (newest, newer, older string) {
	pageAt := func(cursor string, back []string) string {
		if cursor == "" {
			return withValues(Prefix+"links", filters)
		}
		query := maps.Clone(filters)
		query["cursor"], query[backField] = []string{cursor}, back[max(0, len(back)-maxPagesBack):]
		return withValues(Prefix+"links", query)
	}
	cursor, back := rq.r.Form.Get("cursor"), rq.r.Form[backField]
	if len(back) > 0 {
		newer = pageAt(back[len(back)-1], back[:len(back)-1])
	}
	if first := pageAt("", nil); cursor != "" && newer != first {
		newest = first
	}
	if next != "" {
		older = pageAt(next, append(back, cursor))
	}
	return newest, newer, older
}

// tagChoices returns the chosen tags, and then those of the newest links.
func (rq request) tagChoices(filters url.Values) (choices []choice) {
	chosen := filters["tag"]
	listWith := func(tags []string) string { return withValues(Prefix+"links", with(filters, "tag", tags...)) }
	for i, tag := range chosen {
		choices = append(choices, choice{tag, listWith(slices.Concat(chosen[:i], chosen[i+1:])), true})
	}
	// The list itself reports whatever is wrong, and is of use without its tags.
	const linksLookedAt, maxOffered = 100, 20
	recent, _ := rq.Index.List(rq.ctx, rq.caller, search.Filter{Owner: filters.Get("owner")}, "", linksLookedAt)
	var tags []string
	for _, l := range recent.Links {
		tags = append(tags, l.Tags...)
	}
	slices.SortStableFunc(tags, func(a, b string) int { return strings.Compare(folding.Fold(a), folding.Fold(b)) })
	tags = slices.CompactFunc(tags, folding.Same)
	for _, tag := range tags[:min(len(tags), maxOffered)] {
		if !slices.ContainsFunc(chosen, func(own string) bool { return strings.EqualFold(own, tag) }) {
			choices = append(choices, choice{tag, listWith(append(slices.Clone(chosen), tag)), false})
		}
	}
	return choices
}

// filtersInWords gives "Created from: 2030-01-31" and the like.
func filtersInWords(filters url.Values) (phrases []string) {
	for _, name := range slices.Sorted(maps.Keys(filters)) {
		phrases = append(phrases, strings.Replace(inWords(name), "Q", "Search", 1)+": "+strings.Join(filters[name], ", "))
	}
	return phrases
}
