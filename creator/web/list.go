package web

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"billet/creator/search"
	"billet/creator/site"
	"billet/internal/link"
)

const (
	pageSize = 20
	// The index reads only from new to old, so a page's address has the cursors of the
	// pages before it. Past maxPagesBack of them, the way back leads to the newest.
	backField    = "back"
	maxPagesBack = 50
)

type listView struct {
	frame
	Form      form
	Filtered  bool
	Owner     string
	Tags      []choice // the chosen ones are Current, and lead to the list without them
	AllTags   string   // the address of that page
	Report    string   // the address of the report on these links; empty if it cannot choose them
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

func (rq request) listFilters() url.Values {
	return rq.queryValues("q", "tag", "owner", "domain", "state", "external_id", "created_from", "created_to")
}

func (rq request) filterOf(filters url.Values) (search.Filter, error) {
	f := search.Filter{
		Search: filters.Get("q"), Tags: filters["tag"], Owner: filters.Get("owner"), Domain: filters.Get("domain"), State: link.State(filters.Get("state")),
		ExternalID: filters.Get("external_id"),
	}
	err := f.SetCreated(filters.Get("created_from"), filters.Get("created_to"), rq.zone)
	return f, err
}

func (rq request) findLinks(filters url.Values) (search.Page, error) {
	f, err := rq.filterOf(filters)
	if err != nil {
		return search.Page{}, err
	}
	return rq.Index.List(rq.ctx, rq.caller, f, rq.r.Form.Get("cursor"), pageSize)
}

func (rq request) listPage() error {
	filters := rq.listFilters()
	view := listView{
		frame: rq.frame("Links", "Links"), Form: form{fields: rq.listFields(), values: maps.Clone(filters)},
		Filtered: len(filters) > 0, Owner: filters.Get("owner"), AllTags: withQuery(Prefix+"tags", "owner", filters.Get("owner")),
	}
	// The chosen tags stand by themselves, and the field is for one more.
	view.Form.values.Del("tag")
	view.Tags = rq.tagChoices(filters)
	if subject := rq.queryValues("tag", "domain", "owner"); len(subject) == len(filters) && view.Filtered {
		view.Report = withValues(Prefix+"overview", subject)
	}

	page, err := rq.findLinks(filters)
	if err != nil {
		view.Form.refusal = rq.refusal(err)
	}
	view.Links, view.Carried = rq.showAll(page.Links), filters
	for i := range view.Links {
		view.Links[i].Tickable = view.MayWrite
	}
	if view.Filtered {
		view.ChangeAll = withValues(manyPath, filters)
	}
	if !page.SearchedBackTo.IsZero() {
		view.SearchedBackTo = rq.dateAndTime(page.SearchedBackTo)
	}
	view.Newest, view.Newer, view.Older = rq.neighbouringPages(filters, page.Next)
	rq.render(rq.statusOf(view.Form.refusal), "links", view)
	return nil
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
	listWith := func(tags []string) string {
		query := maps.Clone(filters)
		query["tag"] = tags
		return withValues(Prefix+"links", query)
	}
	for i, tag := range chosen {
		choices = append(choices, choice{tag, listWith(slices.Concat(chosen[:i], chosen[i+1:])), true})
	}
	// The list itself reports whatever is wrong, and is of use without its tags.
	recent, _ := rq.Index.RecentTags(rq.ctx, rq.caller, filters.Get("owner"))
	const maxOffered = 20
	for _, tag := range recent.Names[:min(len(recent.Names), maxOffered)] {
		if !slices.ContainsFunc(chosen, func(own string) bool { return strings.EqualFold(own, tag) }) {
			choices = append(choices, choice{tag, listWith(append(slices.Clone(chosen), tag)), false})
		}
	}
	return choices
}

type tagsView struct {
	frame
	Tags           []choice
	SearchedBackTo string // a date, if there are older links
	Older          string
}

func (rq request) tagsPage() error {
	owner := rq.r.Form.Get("owner")
	page, err := rq.Index.Tags(rq.ctx, rq.caller, owner, rq.r.Form.Get("cursor"))
	if err != nil {
		return err
	}
	view := tagsView{frame: rq.frame("Tags", "Links")}
	for _, tag := range page.Names {
		view.Tags = append(view.Tags, choice{Label: tag, Href: withQuery(Prefix+"links", "tag", tag, "owner", owner)})
	}
	if page.Next != "" {
		view.SearchedBackTo, view.Older = rq.dateAndTime(page.SearchedBackTo), withQuery(Prefix+"tags", "owner", owner, "cursor", page.Next)
	}
	rq.render(http.StatusOK, "tags", view)
	return nil
}
