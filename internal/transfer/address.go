package transfer

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"billet/internal/link"
)

// address is a key, and the host and short URL that it had, as far as they are known.
type address struct {
	link.Ref
	url string
}

// addresses has one with no key if the row names none.
func (r *reader) addresses(row *row) []address {
	host := row.text(domain)
	if host == "DEFAULT" { // Shlink's word
		host = ""
	}
	given, short := r.address(row, key, row.text(key), ""), address{}
	if text := row.text(shortURL); text != "" {
		short = r.address(row, shortURL, text, given.Key)
	}
	first := address{link.Ref{Domain: cmp.Or(hostOf(host), short.Domain, given.Domain), Key: cmp.Or(given.Key, short.Key)}, cmp.Or(short.url, given.url)}
	all := []address{first}
	for _, text := range parseList(row.text(moreShortURLs), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(separators, r) }) {
		if a := r.address(row, moreShortURLs, text, ""); !meansNone(text) && !slices.ContainsFunc(all, func(b address) bool { return a.Ref == b.Ref }) {
			all = append(all, a)
		}
	}
	if first.Key == "" && len(all) > 1 {
		return all[1:]
	}
	return all
}

func hostOf(text string) string {
	if _, rest, ok := strings.Cut(text, "://"); ok {
		text = rest
	}
	text, _, _ = strings.Cut(text, "/")
	host, _ := link.SplitHost(text)
	return host
}

// address reads a key, a path or a short URL. If the row's key is known, a short
// URL must end in it, and may have any path before.
func (r *reader) address(row *row, f field, text, known string) (a address) {
	path := text
	_, rest, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		rest = text
	}
	if host, after, hasPath := strings.Cut(rest, "/"); hasScheme || strings.Contains(host, ".") && (hasPath && after != "" || f != key) {
		path, _, _ = strings.Cut(after, "?")
		path, _, _ = strings.Cut(path, "#")
		if a.Domain, a.url, path = hostOf(host), text, strings.TrimPrefix("/"+path, r.prefix); strings.Trim(path, "/") == "" {
			row.fail(f, errors.New(strconv.Quote(text)+" has no key after its host"))
		}
	}
	// No key holds a percent sign, so one that will not decode is refused as it stands.
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	a.Key = strings.TrimSuffix(strings.TrimPrefix(path, "/"), "/")
	if a.Key == "" && text != "" {
		row.fail(f, errors.New(strconv.Quote(text)+" is no key"))
	}
	if known != "" && !endsIn(a.Key, known) {
		row.fail(key, errors.New(strconv.Quote(known)+" is not the end of "+strconv.Quote(text)+"; a spreadsheet may have changed it"))
	}
	return a
}

// endsIn reports whether a path ends in the whole of a key, as /007 does not in 7.
func endsIn(path, key string) bool {
	before, ok := strings.CutSuffix(path, key)
	return ok && strings.TrimRightFunc(before, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) == before
}
