package search

import (
	"strings"

	"golang.org/x/net/idna"

	"billet/internal/folding"
	"billet/internal/link"
)

// searchableText is everything of a link in which a part of a word is looked for,
// simplified. No word of a query has a space, so none matches across two fields.
func searchableText(l link.Link) string {
	fields := append([]string{l.Domain + "/" + l.Key, l.Title}, l.Tags...)
	for _, target := range l.Targets() {
		fields = append(fields, target)
		// A target is stored in ASCII, but people type what their browser shows.
		if strings.Contains(target, "%") {
			fields = append(fields, link.Unescape(target))
		}
		if strings.Contains(target, "xn--") {
			parts := link.Split(target)
			host, _ := idna.ToUnicode(parts.Host) // a label that cannot be decoded stays as it is
			fields = append(fields, host+link.Unescape(parts.Path))
		}
	}
	return folding.Simplify(strings.Join(fields, " "))
}
