package search

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"billet/internal/link"
	"billet/internal/store"
)

// A term names one list in the index, such as that of a tag. Terms are stored, so
// the way that an existing kind is made must never change.

// indexedWords is how many of a title's words have lists.
const indexedWords = 8

// termsOf returns the lists that a link belongs in. Each term has one list for
// the link's owner and one for the whole site.
func termsOf(l link.Link) []store.Term {
	texts := []string{store.AllLinks}
	for _, target := range l.Targets() {
		texts = append(append(texts, urlTerm(target)), hostTerms(link.Split(target).Host)...)
	}
	if l.Domain != "" {
		// A key on the default domain needs no term, since its row can be read directly.
		texts = append(texts, keyTerm(l.Key))
	}
	if l.ExternalID != "" {
		texts = append(texts, externalIDTerm(l.ExternalID))
	}
	for _, tag := range l.Tags {
		texts = append(texts, tagTerm(tag))
	}
	for _, word := range titleWords(l.Title) {
		texts = append(texts, wordTerm(word))
	}
	slices.Sort(texts)
	var terms []store.Term
	for _, text := range slices.Compact(texts) {
		kind, _, _ := strings.Cut(text, ":")
		rare := slices.Contains([]string{"url", "word", "key", "external"}, kind)
		terms = append(terms, store.Term{Scope: l.Owner, Text: text, Rare: rare}, store.Term{Text: text, Rare: rare})
	}
	return terms
}

// SameTag reports whether two tags are one, as they are if they differ only by case.
func SameTag(a, b string) bool { return fold(a) == fold(b) }

func keyTerm(key string) string   { return "key:" + key }
func tagTerm(tag string) string   { return "tag:" + fold(tag) }
func wordTerm(word string) string { return "word:" + word }

func urlTerm(target string) string    { return "url:" + digestText(target) }
func externalIDTerm(id string) string { return "external:" + digestText(id) }

func digestText(text string) string {
	digest := link.DigestOf(text)
	return base64.RawURLEncoding.EncodeToString(digest[:])
}

// hostTerms lists a host under its last two labels, so that a search finds
// subdomains, and under its last three, so that example.co.uk is not lost among
// all of co.uk. The narrower term comes last.
func hostTerms(host string) []string {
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

// fold makes text compare equal whatever its case.
func fold(text string) string {
	return lowerOr(text, func(word string) string { return cases.Fold().String(norm.NFC.String(word)) })
}

func titleWords(title string) []string {
	all := words(title)
	return all[:min(len(all), indexedWords)]
}

func words(text string) []string {
	const maxWord = 50
	found := strings.FieldsFunc(fold(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) })
	for i, word := range found {
		if runes := []rune(word); len(runes) > maxWord {
			found[i] = string(runes[:maxWord])
		}
	}
	return found
}
