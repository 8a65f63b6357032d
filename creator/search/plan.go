package search

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"billet/creator/auth"
	"billet/creator/site"
	"billet/internal/folding"
	"billet/internal/link"
	"billet/internal/store"
)

// Filter says which links to list. A link must match every field that is set.
type Filter struct {
	Owner      string // an admin's choice; for others, their own or empty
	Tags       []string
	URL        string // the target
	Search     string // parts of the key, title, tags or target; a short URL; or host:HOST
	Domain     string // a host, or site.DefaultDomain
	State      link.State
	ExternalID string
	// A link is listed if it was created at CreatedFrom or later, and before CreatedTo.
	CreatedFrom, CreatedTo time.Time
}

// SetCreated reads the two ends of the time of creation. Each is a date in zone, a time, or empty.
func (f *Filter) SetCreated(from, to string, zone *time.Location) (err error) {
	if f.CreatedFrom, err = link.ParseBound("created_from", from, zone, false); err != nil {
		return err
	}
	f.CreatedTo, err = link.ParseBound("created_to", to, zone, true)
	return err
}

// IsEmpty reports whether the filter would let every link through.
func (f Filter) IsEmpty() bool {
	texts := slices.Concat(f.Tags, []string{f.Owner, f.URL, folding.Simplify(f.Search), f.Domain, string(f.State), f.ExternalID})
	return strings.TrimSpace(strings.Join(texts, "")) == "" && f.CreatedFrom.IsZero() && f.CreatedTo.IsZero()
}

// top is the place at which a list of the filter's links starts.
func (f Filter) top() store.Position {
	if f.CreatedTo.IsZero() {
		return topOfList()
	}
	// Stored times are whole milliseconds, so a finer one is rounded up.
	return store.Position{At: f.CreatedTo.Add(time.Millisecond - 1).Truncate(time.Millisecond)}
}

// States lists those that a Filter can ask for.
func States() []link.State {
	return []link.State{link.Active, link.Scheduled, link.Expired, link.Disabled, link.Blocked}
}

// condition is a test of a link. It may look only at what a store.Summary has.
type condition func(link.Link) bool

func hasTarget(target string) condition {
	return func(l link.Link) bool { return slices.Contains(l.Targets(), target) }
}

func hasTag(tag string) condition {
	folded := folding.Fold(tag)
	return func(l link.Link) bool {
		return slices.ContainsFunc(l.Tags, func(own string) bool { return folding.Fold(own) == folded })
	}
}

// source is where candidates come from: the lists of some terms, and the rows at some refs.
type source struct {
	terms      []string
	refs       []link.Ref
	maxEntries int // for one request
}

func allLinks(maxEntries int) source {
	return source{terms: []string{store.AllLinks}, maxEntries: maxEntries}
}

func (s source) hasSummaries() bool { return slices.Contains(s.terms, store.AllLinks) }

// plan says how to answer a Filter.
type plan struct {
	scope     string // an owner, or empty for the whole site
	domain    string
	hasDomain bool
	// Each source has every match, among other links. A request goes back through
	// them in turn, each taking over where the last reached its bound. So whichever
	// of them is the shortest soon comes to its end, without anyone knowing their sizes.
	sources    []source
	conditions []condition
	// whole finds the older matches of a search text that the sources do not reach.
	whole wholeTerms
}

func (p plan) matches(l link.Link) bool {
	return !slices.ContainsFunc(p.conditions, func(holds condition) bool { return !holds(l) })
}

// completeSources returns each source once. The list of all links is left out if there is a narrower one.
func (p plan) completeSources() []source {
	return p.sources[:max(1, slices.IndexFunc(p.sources, source.hasSummaries))]
}

// require adds a condition, and the source that has every link which meets it.
func (p *plan) require(holds condition, in source) {
	p.conditions, p.sources = append(p.conditions, holds), append(p.sources, in)
}

func (x *Index) newPlan(caller auth.Principal, f Filter, pageSize int) (p plan, err error) {
	if p.scope, err = caller.Scope(f.Owner); err != nil {
		return plan{}, err
	}
	if err := f.check(); err != nil {
		return plan{}, err
	}
	if f.ExternalID != "" {
		// No summary has the id. But its list comes first, and is so short that it always ends the search.
		id := strings.TrimSpace(f.ExternalID)
		p.require(func(l link.Link) bool { return id != "" && l.ExternalID == id }, source{terms: []string{store.ExternalIDTerm(id)}, maxEntries: maxExamined})
	}
	if f.URL != "" {
		target, err := x.site.Schemes.Target(f.URL)
		if err != nil {
			return plan{}, err
		}
		p.require(hasTarget(target), source{terms: []string{store.URLTerm(target)}, maxEntries: maxExamined})
	}
	if f.Domain != "" {
		domain, err := x.storedDomain(f.Domain)
		if err != nil {
			return plan{}, err
		}
		p.domain, p.hasDomain = domain, true
		p.conditions = append(p.conditions, func(l link.Link) bool { return l.Domain == domain })
	}
	if f.State != "" {
		snapshot, now := x.site.Snapshot(), time.Now()
		p.conditions = append(p.conditions, func(l link.Link) bool { return snapshot.State(l, now) == f.State })
	}
	if err := x.planSearch(&p, strings.TrimSpace(f.Search)); err != nil {
		return plan{}, err
	}
	var tagLists []source
	for _, tag := range f.Tags {
		if tag = strings.TrimSpace(tag); tag != "" {
			list := source{terms: []string{store.TagTerm(tag)}, maxEntries: maxExamined / len(f.Tags)}
			tagLists = append(tagLists, list)
			// A summary costs a tenth of a link's row. So a tag's list is first given only
			// enough to fill the page or to prove short, and the rest after the summaries.
			list.maxEntries = min(list.maxEntries, 100+pageSize)
			p.require(hasTag(tag), list)
		}
	}
	p.sources = slices.Concat(p.sources, []source{allLinks(x.maxScanned)}, tagLists)
	return p, nil
}

func (x *Index) planSearch(p *plan, text string) error {
	if text == "" {
		return nil
	}
	// Whoever acts on every link to x.com must be able to leave out dropbox.com.
	if typed, onlyHost := strings.CutPrefix(text, "host:"); onlyHost {
		host, err := link.CheckHost("q", typed)
		if err == nil {
			p.require(leadsTo(host), source{terms: []string{narrowestHostTerm(host)}, maxEntries: maxExamined})
		}
		return err
	}
	// A short URL means that one link, and not every link whose key starts the same way.
	if target, err := x.site.Schemes.Target(text); err == nil && strings.Contains(text, "/") {
		if ref, ours := x.site.Base.LinkAt(target, x.site.Snapshot()); ours {
			// A path with slashes may instead be a page of a site that shares the host.
			isMeant := func(l link.Link) bool { return l.Ref == ref || hasTarget(target)(l) }
			p.require(isMeant, source{refs: []link.Ref{ref}, terms: []string{store.URLTerm(target)}, maxEntries: maxExamined})
			return nil
		}
	}
	q := parseQuery(x.site, text)
	p.conditions, p.whole = append(p.conditions, q.matches), q.whole
	return nil
}

func (x *Index) storedDomain(name string) (string, error) {
	if strings.EqualFold(strings.TrimSpace(name), site.DefaultDomain) {
		return "", nil
	}
	domain, err := x.site.StoredDomain(name)
	if err != nil || domain == "" {
		return "", err
	}
	// A removed domain still has its links.
	if _, added := x.site.Snapshot().Domain(domain); !added {
		return "", link.Refuse(link.Invalid, "domain", "%s is not one of this Billet's domains", domain)
	}
	return domain, nil
}

func (f Filter) check() error {
	if len(f.Tags) > link.MaxTags {
		return link.Refuse(link.OverLimit, "tag", "is given %d times; the limit is %d", len(f.Tags), link.MaxTags)
	}
	if f.State != "" && !slices.Contains(States(), f.State) {
		return link.Refuse(link.Invalid, "state", "must be active, scheduled, expired, disabled or blocked")
	}
	if !f.CreatedTo.IsZero() && !f.CreatedTo.After(f.CreatedFrom) {
		return link.Refuse(link.Invalid, "created_to", "must be after created_from")
	}
	err := link.CheckLength("q", f.Search, link.MaxTargetBytes)
	for _, tag := range f.Tags {
		err = cmp.Or(err, link.CheckLength("tag", tag, link.MaxTagLength))
	}
	return err
}
