package search

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"billet/creator/admission"
	"billet/creator/site"
	"billet/internal/folding"
	"billet/internal/link"
	"billet/internal/store"
)

// maxWords is more than the longest title has.
const maxWords = 300

// addSearch narrows a query by a search text.
func (x *Index) addSearch(ctx context.Context, q *store.Query, text string) (err error) {
	// Whoever acts on every link to x.com must be able to leave out dropbox.com.
	if typed, onlyHost := strings.CutPrefix(text, "host:"); onlyHost {
		q.Host, err = link.CheckHost("q", typed)
		return err
	}
	// A short URL means that one link, and not every link whose key starts the same way.
	if target := targetIn(x.site, text); target != "" {
		if ref, isShortURL, err := x.linkAt(ctx, target); err != nil || isShortURL {
			// A path with slashes may instead be a page of a site that shares the host.
			q.ShortURL = store.ShortURL{Ref: ref, URL: target}
			return err
		}
	}
	simplified := strings.ReplaceAll(folding.Simplify(text), "tag: ", "tag:")
	for typed := range strings.FieldsSeq(simplified) {
		for part := range strings.FieldsFuncSeq(typed, func(r rune) bool { return strings.ContainsRune(",;、", r) }) {
			q.Words = append(q.Words, parseWord(part))
		}
	}
	if len(q.Words) == 0 && strings.TrimSpace(simplified) != "" {
		q.Words = []store.Word{{Text: strings.Fields(simplified)[0]}} // a search for a comma must not match every link
	}
	if len(q.Words) > maxWords {
		return link.Refuse(link.OverLimit, "q", "has %d words; the limit is %d", len(q.Words), maxWords)
	}
	return nil
}

// linkAt names the link that a visitor reaches at a URL, or else the one that could be made there.
func (x *Index) linkAt(ctx context.Context, url string) (ref link.Ref, isShortURL bool, err error) {
	site := x.site.Snapshot()
	domain, path, ours := x.site.Base.PathOf(url, site)
	if !ours {
		return ref, false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	if reached, err := Reach(ctx, x.store, domain, path); err != nil || reached.Exists() {
		return reached.Ref, true, err
	}
	ref, isShortURL = x.site.Base.LinkAt(url, site)
	return ref, isShortURL, nil
}

// targetIn returns the text as a stored target, or nothing if it is no URL.
func targetIn(view *site.View, text string) string {
	if target, err := view.Schemes.Target(text); err == nil && strings.Contains(text, "/") {
		return link.WithTypedBraces(target, text)
	}
	return ""
}

func parseWord(typed string) store.Word {
	const sentencePunctuation = `.:!?'"()[]<>«»。「」`
	text := strings.Trim(typed, sentencePunctuation)
	// https://github.com/ should find http://www.github.com too.
	if scheme, address, isURL := strings.Cut(text, "://"); isURL && (scheme == "http" || scheme == "https") {
		text = address
	}
	text = cmp.Or(strings.TrimRight(text, "/"), typed)
	return store.Word{Text: text, Tag: tagNamedBy(text)}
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

// guessesOf says what a search text may be as a whole.
func guessesOf(view *site.View, text string) (g store.Guesses) {
	if tag := cmp.Or(tagNamedBy(text), text); link.CheckLength("q", tag, link.MaxTagLength) == nil {
		g.Tag = tag
	}
	if key, err := link.CheckKey(strings.TrimPrefix(text, "/")); err == nil {
		g.Key = key
	}
	host := text
	if g.Target = targetIn(view, text); link.Split(g.Target).Path == "/" {
		host = link.Split(g.Target).Host
	}
	if host, err := link.CheckHost("q", host); err == nil {
		g.Host = host
	}
	if words := folding.Words(text); len(words) > 0 {
		// The longest word is likely the rarest.
		g.TitleWord = slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
	}
	return g
}
