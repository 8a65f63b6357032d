package endpoint

import (
	"strings"

	"billet/internal/link"
)

// RefOfShortURL names the link at a short URL, which need not have its scheme.
func RefOfShortURL(base link.Base, shortURL string) link.Ref {
	if _, address, hasScheme := strings.Cut(shortURL, "://"); hasScheme {
		shortURL = address
	}
	authority, path, _ := strings.Cut(shortURL, "/")
	host, _ := link.SplitHost(authority)
	if host == base.Host() {
		return link.Ref{Key: strings.TrimPrefix(link.Unescape(path), base.Prefix("")[1:])}
	}
	return link.Ref{Domain: host, Key: link.Unescape(path)}
}

// NeverReplace is for links.Request.MayReplace. In other shorteners, an expired link keeps its key and its clicks, and a deleted one is gone.
func NeverReplace(old link.Link) bool { return old.Deleted }
