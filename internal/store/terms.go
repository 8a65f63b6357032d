package store

import (
	"encoding/base64"
	"slices"
	"strings"

	"billet/internal/folding"
	"billet/internal/link"
)

// A term names one list in the index, such as that of a tag. Terms are stored, so
// the way that an existing kind is made must never change.

// indexedWords is how many of a title's words have lists.
const indexedWords = 8

// TermsOf returns the lists that a link belongs in. Each term has one list for
// the link's owner and one for the whole site.
func TermsOf(l link.Link) []Term {
	texts := []string{AllLinks}
	for _, target := range l.Targets() {
		texts = append(append(texts, URLTerm(target)), HostTerms(link.Split(target).Host)...)
	}
	if l.Domain != "" {
		// A key on the default domain needs no term, since its row can be read directly.
		texts = append(texts, KeyTerm(l.Key))
	}
	if l.ExternalID != "" {
		texts = append(texts, ExternalIDTerm(l.ExternalID))
	}
	for _, tag := range l.Tags {
		texts = append(texts, TagTerm(tag))
	}
	for _, word := range IndexedWords(l.Title) {
		texts = append(texts, WordTerm(word))
	}
	slices.Sort(texts)
	var terms []Term
	for _, text := range slices.Compact(texts) {
		kind, _, _ := strings.Cut(text, ":")
		rare := slices.Contains([]string{"url", "word", "key", "external"}, kind)
		terms = append(terms, Term{Scope: l.Owner, Text: text, Rare: rare}, Term{Text: text, Rare: rare})
	}
	return terms
}

// KeyTerm lists the links on added domains that have a key.
func KeyTerm(key string) string { return "key:" + key }

// TagTerm lists the links that have a tag, in any case.
func TagTerm(tag string) string { return "tag:" + folding.Fold(tag) }

// WordTerm lists the links that have a word among their IndexedWords.
func WordTerm(word string) string { return "word:" + word }

// URLTerm lists the links that have a target.
func URLTerm(target string) string { return "url:" + digestText(target) }

// ExternalIDTerm lists the links that have an external id.
func ExternalIDTerm(id string) string { return "external:" + digestText(id) }

// IndexedWords returns those words of a title that have lists.
func IndexedWords(title string) []string {
	all := folding.Words(title)
	return all[:min(len(all), indexedWords)]
}

func digestText(text string) string {
	digest := link.DigestOf(text)
	return base64.RawURLEncoding.EncodeToString(digest[:])
}

// HostTerms lists a host under its last two labels, so that a search finds
// subdomains, and under its last three, so that example.co.uk is not lost among
// all of co.uk. The narrower term comes last.
func HostTerms(host string) []string {
	const maxLabel = 63 // DNS's limit, which the URL standard does not enforce
	if host == "" {
		return nil
	}
	labels := strings.Split(host, ".")
	term := func(n int) string {
		suffix := strings.Join(labels[max(0, len(labels)-n):], ".")
		return "host:" + suffix[:min(len(suffix), n*(maxLabel+1))]
	}
	if len(labels) < 3 || labels[len(labels)-3] == "www" {
		return []string{term(2)}
	}
	return []string{term(2), term(3)}
}
