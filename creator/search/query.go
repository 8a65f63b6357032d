package search

import (
	"cmp"
	"slices"
	"strings"

	"billet/creator/site"
	"billet/internal/folding"
	"billet/internal/link"
	"billet/internal/store"
)

// query is a search text, read in two ways. A link matches if either one holds.
type query struct {
	// words must all be in the link, each as a part of its key, title, tags or target.
	// Finding those links means looking through summaries.
	words []word
	// whole is the text as one whole tag, key, host or URL, or as whole words of a
	// title. The index has lists of those, so they are found however old they are.
	whole wholeTerms
}

// word is one word of a search text, simplified.
type word struct {
	text string
	tag  string // what follows "#" or "tag:", if the word starts so
}

// wholeTerms says where the links are for which any one of the meanings holds.
type wholeTerms struct {
	source
	meanings []condition
}

func (w wholeTerms) match(l link.Link) bool {
	return slices.ContainsFunc(w.meanings, func(holds condition) bool { return holds(l) })
}

func (w *wholeTerms) add(term string, meaning condition) {
	w.terms, w.meanings = append(w.terms, term), append(w.meanings, meaning)
}

func parseQuery(view *site.View, text string) query {
	q := query{whole: parseWholeTerms(view, text)}
	for typed := range strings.FieldsSeq(folding.Simplify(text)) {
		q.words = append(q.words, parseWord(typed))
	}
	return q
}

func parseWord(typed string) word {
	const sentencePunctuation = `.,;:!?'"()[]<>«»、。「」`
	text := strings.Trim(typed, sentencePunctuation)
	// https://github.com/ should find http://www.github.com too.
	if scheme, address, isURL := strings.Cut(text, "://"); isURL && (scheme == "http" || scheme == "https") {
		text = address
	}
	text = cmp.Or(strings.TrimRight(text, "/"), typed)
	return word{text: text, tag: tagNamedBy(text)}
}

// tagNamedBy returns "finance" for "#finance" or "tag:finance", and otherwise nothing.
func tagNamedBy(text string) string {
	for _, prefix := range []string{"#", "tag:"} {
		if len(text) > len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) {
			return strings.TrimSpace(text[len(prefix):])
		}
	}
	return ""
}

func parseWholeTerms(view *site.View, text string) wholeTerms {
	w := wholeTerms{source: source{maxEntries: maxExamined}}
	for _, tag := range []string{text, tagNamedBy(text)} {
		if tag != "" && link.CheckLength("q", tag, link.MaxTagLength) == nil {
			w.add(store.TagTerm(tag), hasTag(tag))
		}
	}
	if key, err := link.CheckKey(strings.TrimPrefix(text, "/")); err == nil {
		w.refs = append(w.refs, link.Ref{Key: key})
		w.add(store.KeyTerm(key), func(l link.Link) bool { return l.Key == key })
	}
	host := text
	if target, err := view.Schemes.Target(text); err == nil && strings.Contains(text, "/") {
		w.add(store.URLTerm(target), hasTarget(target))
		if parts := link.Split(target); parts.Path == "/" {
			host = parts.Host
		}
	}
	if host, err := link.CheckHost("q", host); err == nil {
		w.add(narrowestHostTerm(host), leadsTo(host))
	}
	if wanted := folding.Words(text); len(wanted) > 0 && tagNamedBy(text) == "" {
		// The longest word is likely the rarest.
		longest := slices.MaxFunc(wanted, func(a, b string) int { return len(a) - len(b) })
		w.add(store.WordTerm(longest), func(l link.Link) bool {
			// The first test is much the quicker, and most titles fail it.
			return strings.Contains(folding.Fold(l.Title), longest) && containsAll(store.IndexedWords(l.Title), wanted)
		})
	}
	return w
}

func narrowestHostTerm(host string) string {
	broadestFirst := store.HostTerms(host)
	return broadestFirst[len(broadestFirst)-1]
}

// leadsTo is true of the links to a host and its subdomains. No list has all the
// hosts that end in one label, such as com, so one label must be the whole host.
func leadsTo(host string) condition {
	withSubdomains := strings.Contains(host, ".")
	return func(l link.Link) bool {
		return slices.ContainsFunc(l.Targets(), func(target string) bool {
			own := link.Split(target).Host
			return own == host || withSubdomains && link.Covers(host, own)
		})
	}
}

func (q query) matches(l link.Link) bool {
	text := searchableText(l)
	missing := func(w word) bool { return !strings.Contains(text, w.text) && !w.isPartOfTag(l) }
	return !slices.ContainsFunc(q.words, missing) || q.whole.match(l)
}

func (w word) isPartOfTag(l link.Link) bool {
	return w.tag != "" && slices.ContainsFunc(l.Tags, func(tag string) bool { return strings.Contains(folding.Simplify(tag), w.tag) })
}

func containsAll(have, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(have, word) })
}
