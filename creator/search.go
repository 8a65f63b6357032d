package creator

import (
	"cmp"
	"slices"
	"strings"

	"billet/internal/link"
)

// Filter says which links to list. A link must match every field that is set.
type Filter struct {
	Owner  string // an admin's choice; for others, their own or empty
	Tag    string
	URL    string // the target
	Search string // a key, a short or long URL, a target's host, or words of the title
}

// plan is a Filter as the index can serve it.
type plan struct {
	scope string
	// terms and direct together hold every link that matches, among others.
	terms  []string
	direct []link.Ref
	tests  []func(link.Link) bool
}

func (p plan) matches(l link.Link) bool {
	return !l.Deleted && (p.scope == "" || l.Owner == p.scope) &&
		!slices.ContainsFunc(p.tests, func(test func(link.Link) bool) bool { return !test(l) })
}

// plan reads the narrowest list that the filter names, and tests the rest.
func (s *Service) plan(caller link.Token, f Filter) (plan, error) {
	scope, err := scopeOf(caller, f.Owner)
	p := plan{scope: scope, terms: []string{termAll}}
	if err := cmp.Or(err, link.CheckLength("tag", f.Tag, link.MaxTagLength),
		link.CheckLength("q", f.Search, link.MaxTargetBytes)); err != nil {
		return p, err
	}
	if tag := strings.TrimSpace(f.Tag); tag != "" {
		p.terms = []string{tagTerm(tag)}
		p.tests = append(p.tests, func(l link.Link) bool {
			return slices.ContainsFunc(l.Tags, func(own string) bool { return fold(own) == fold(tag) })
		})
	}
	if text := strings.TrimSpace(f.Search); text != "" {
		s.planSearch(&p, text)
	}
	if f.URL != "" {
		target, err := s.schemes.Target(f.URL)
		if err != nil {
			return p, err
		}
		p.terms, p.direct = []string{urlTerm(target)}, nil
		p.tests = append(p.tests, func(l link.Link) bool { return l.URL == target })
	}
	return p, nil
}

// planSearch finds the links that match text in any of the ways that it can be read.
func (s *Service) planSearch(p *plan, text string) {
	p.terms = nil
	var ways []func(link.Link) bool
	p.tests = append(p.tests, func(l link.Link) bool {
		return slices.ContainsFunc(ways, func(way func(link.Link) bool) bool { return way(l) })
	})

	if target, err := s.schemes.Target(text); err == nil && strings.Contains(text, "/") {
		if ref, ours := s.base.LinkAt(target, s.rules()); ours {
			p.direct = append(p.direct, ref)
			ways = append(ways, func(l link.Link) bool { return l.Ref == ref })
			return
		}
		p.terms = append(p.terms, urlTerm(target))
		ways = append(ways, func(l link.Link) bool { return l.URL == target })
	}
	if key, err := link.CheckKey(text); err == nil {
		p.direct, p.terms = append(p.direct, link.Ref{Key: key}), append(p.terms, keyTerm(key))
		ways = append(ways, func(l link.Link) bool { return l.Key == key })
	}
	if host, err := link.CheckHost("q", text); err == nil {
		terms := hostTerms(host)
		p.terms = append(p.terms, terms[len(terms)-1])
		ways = append(ways, func(l link.Link) bool { return link.Covers(host, link.Split(l.URL).Host) })
	}
	if wanted := words(text); len(wanted) > 0 {
		// The longest word is likely the rarest.
		p.terms = append(p.terms, wordTerm(slices.MaxFunc(wanted, func(a, b string) int { return len(a) - len(b) })))
		ways = append(ways, func(l link.Link) bool {
			title := titleWords(l.Title)
			return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(title, word) })
		})
	}
}
