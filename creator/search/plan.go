package search

import (
	"cmp"
	"slices"
	"strings"

	"billet/creator/auth"
	"billet/creator/site"
	"billet/internal/link"
)

// Filter says which links to list. A link must match every field that is set.
type Filter struct {
	Owner  string // an admin's choice; for others, their own or empty
	Tag    string
	URL    string // the target
	Search string // a key, a short or long URL, a target's host, or words of the title
}

type condition func(link.Link) bool

// plan says how to answer a Filter: where to find candidates, and what each must satisfy.
type plan struct {
	scope string // an owner, or empty for the whole site
	// The lists of these terms and the rows at these refs hold every match, among other links.
	terms      []string
	refs       []link.Ref
	conditions []condition
}

func (p plan) matches(l link.Link) bool {
	if l.Deleted || p.scope != "" && l.Owner != p.scope {
		return false
	}
	for _, holds := range p.conditions {
		if !holds(l) {
			return false
		}
	}
	return true
}

// newPlan takes its candidates from one of the filter's fields, and checks them
// against all. A URL is likely to have the fewest, then a search, then a tag.
func newPlan(view *site.View, caller auth.Principal, f Filter) (plan, error) {
	scope, scopeErr := caller.Scope(f.Owner)
	err := cmp.Or(scopeErr, link.CheckLength("tag", f.Tag, link.MaxTagLength), link.CheckLength("q", f.Search, link.MaxTargetBytes))
	if err != nil {
		return plan{}, err
	}
	p := plan{scope: scope, terms: []string{termAll}}
	if tag := strings.TrimSpace(f.Tag); tag != "" {
		p.terms = []string{tagTerm(tag)}
		p.conditions = append(p.conditions, func(l link.Link) bool {
			return slices.ContainsFunc(l.Tags, func(own string) bool { return fold(own) == fold(tag) })
		})
	}
	if text := strings.TrimSpace(f.Search); text != "" {
		var meanings []condition
		p.terms, p.refs, meanings = interpret(view, text)
		p.conditions = append(p.conditions, func(l link.Link) bool {
			return slices.ContainsFunc(meanings, func(holds condition) bool { return holds(l) })
		})
	}
	if f.URL != "" {
		target, err := view.Schemes.Target(f.URL)
		if err != nil {
			return plan{}, err
		}
		p.terms, p.refs = []string{urlTerm(target)}, nil
		p.conditions = append(p.conditions, func(l link.Link) bool { return l.URL == target })
	}
	return p, nil
}

// interpret lists what a search text could mean: a short URL, a target, a key, a
// host, or words of a title. A link matches if any one of the meanings holds.
func interpret(view *site.View, text string) (terms []string, refs []link.Ref, meanings []condition) {
	target, err := view.Schemes.Target(text)
	if err == nil && strings.Contains(text, "/") {
		if ref, ours := view.Base.LinkAt(target, view.Snapshot()); ours {
			return nil, []link.Ref{ref}, []condition{func(l link.Link) bool { return l.Ref == ref }}
		}
		terms = append(terms, urlTerm(target))
		meanings = append(meanings, func(l link.Link) bool { return l.URL == target })
	}
	if key, err := link.CheckKey(text); err == nil {
		refs = append(refs, link.Ref{Key: key})
		terms = append(terms, keyTerm(key))
		meanings = append(meanings, func(l link.Link) bool { return l.Key == key })
	}
	if host, err := link.CheckHost("q", text); err == nil {
		broadestFirst := hostTerms(host)
		terms = append(terms, broadestFirst[len(broadestFirst)-1])
		meanings = append(meanings, func(l link.Link) bool { return link.Covers(host, link.Split(l.URL).Host) })
	}
	if wanted := words(text); len(wanted) > 0 {
		// The longest word is likely the rarest.
		longest := slices.MaxFunc(wanted, func(a, b string) int { return len(a) - len(b) })
		terms = append(terms, wordTerm(longest))
		meanings = append(meanings, func(l link.Link) bool { return containsAll(titleWords(l.Title), wanted) })
	}
	return terms, refs, meanings
}

func containsAll(have, wanted []string) bool {
	for _, word := range wanted {
		if !slices.Contains(have, word) {
			return false
		}
	}
	return true
}
